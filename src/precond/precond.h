/* The built-in preconditioners that take steps of their own: chebyshev, ic and amg. */
#ifndef STARCG_PRECOND_PRECOND_H
#define STARCG_PRECOND_PRECOND_H

#include "precond/amg/cycle.h"
#include "precond/ic.h"
#include "solver/options.h"

struct precond {
    enum precond_choice kind; /* PRECOND_AUTO while there is none */
    struct hierarchy hierarchy;
    struct cycle cycle;
    struct ic ic;
    struct pool vectors;
};

static inline bool takes_steps(enum precond_choice kind)
{
    return kind >= PRECOND_CHEBYSHEV && kind < PRECOND_USERS;
}

/* About the bytes that it holds on a device. */
double precond_bytes(enum precond_choice kind, const struct csr *matrix, starcg_type type, int32_t columns);

/* On a zeroed or freed one. Free it after a failure too. */
starcg_status precond_create(enum precond_choice kind, const struct precond_source *source, struct precond *precond);

/* Appends a few words on how it was built. */
void precond_describe(const struct precond *precond, char *text, size_t size);

/* Makes its vectors anew, for those of this space. The plan must have been waited for, here and below. */
starcg_status precond_fit(struct precond *precond, struct vector_layout layout);

/* Adds the steps of z = M r for the columns that CG's state has running. */
void precond_apply(struct precond *precond, starpu_data_handle_t state, block_vector r, block_vector z);

/* For a preconditioner that is to outlast the solver's matrix: takes that over, and zeroes it, if it needs it. */
void precond_keep_matrix(struct precond *precond, struct block_matrix *matrix);

void precond_free(struct precond *precond, bool keep_aggregates);

#endif
