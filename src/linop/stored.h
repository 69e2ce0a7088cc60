/* A matrix in blocks of sliced ELL as a linear operator, with the halo exchange that its products need. */
#ifndef STARCG_LINOP_STORED_H
#define STARCG_LINOP_STORED_H

#include "linop/linop.h"

/* A packed matrix that a preconditioner may keep after the solver has moved on to new values. */
struct shared_matrix {
    struct block_matrix matrix;
    int32_t holders;
};

struct shared_matrix *shared_matrix_hold(struct shared_matrix *shared);

/* NULL is allowed. */
void shared_matrix_release(struct shared_matrix *shared);

struct stored_operator {
    struct linop op;
    const struct block_matrix *matrix;
    struct shared_matrix *shared; /* that holds it, if the operator packed it; else NULL */
    block_vector values;          /* in place of the matrix's own, in the layout's precision; or NULL */

    /* Two halos take turns where one product follows another with no reduction between them, since a block may pack
     * the next boundary while another still gathers the last. */
    struct halo halos[2];
    int32_t halo_count, turn;
};

/* Its setup packs the source's matrix. */
extern const struct linop_functions stored_functions;

/* An operator for a matrix that is packed already, and stays the caller's. Its halos belong to the pool. */
void stored_view(struct pool *pool, const struct block_matrix *matrix, block_vector values, int32_t halo_count,
                 struct vector_layout layout, struct stored_operator *stored);

/* y = own x + previous y + step w (b - A x), with x and y from the operands. Without b or w, b = 0 and w = 1. */
void stored_relax(struct stored_operator *stored, const struct operands *operands, struct relaxation by, block_vector b,
                  block_vector weights);

/* out = alpha A in + beta addend. The addend may be out, or NULL if beta is 0. */
void stored_multiply(struct stored_operator *stored, const struct operands *operands, struct linear factors,
                     block_vector addend);

#endif
