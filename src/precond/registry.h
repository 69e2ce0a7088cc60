/* The built-in preconditioners. A new one is a file that defines its precond_type, and a name in the list below. */
#ifndef STARCG_PRECOND_REGISTRY_H
#define STARCG_PRECOND_REGISTRY_H

#include "linop/linop.h"

#define PRECONDITIONERS(X) X(none) X(jacobi) X(chebyshev) X(ic) X(amg) X(cholesky)

/* Of the matrix that it is built from. */
enum precond_needs { NEEDS_NOTHING, NEEDS_DIAGONAL, NEEDS_ENTRIES };

/* Each is linear, Hermitian and positive definite, and real if that matrix is. */
struct precond_type {
    const char *name;
    const struct linop_functions *does;
    enum precond_needs needs; /* entries must be those of a Hermitian definite matrix */

    /* About what it keeps for each entry of the matrix. */
    struct {
        int32_t values, single_values, indices;
    } storage;

    bool multilevel;  /* it keeps nodes together, and its coarse levels make an iteration many short steps */
    bool block_local; /* it sees each block alone, so it depends on the cut and exchanges no halo */
    bool direct;      /* it factors the whole matrix, on one rank, and its bits depend on the BLAS */
};

#define DECLARE_PRECONDITIONER(name) extern const struct precond_type precond_##name;
PRECONDITIONERS(DECLARE_PRECONDITIONER)

/* Stands for any starcg_operation, and is not in the list. */
extern const struct precond_type precond_user;

/* In the order of the list, from 0; NULL past the last. */
const struct precond_type *precond_at(int32_t index);
int32_t precond_index(const struct precond_type *type);

/* The most vectors that a preconditioner adds to a solve, for each column. */
enum { PRECOND_VECTORS = 3 };

/* About the bytes that it holds on a device. */
double precond_bytes(const struct precond_type *type, const struct csr *matrix, starcg_type element, int32_t columns);

#endif
