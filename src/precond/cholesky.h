/* The inverse of the matrix as the preconditioner, through a sparse Cholesky factorisation on the cores. */
#ifndef STARCG_PRECOND_CHOLESKY_H
#define STARCG_PRECOND_CHOLESKY_H

#include "precond/cholesky/factorisation.h"

/* STARCG_KEEP_AGGREGATES keeps its symbolic analysis. */
struct cholesky {
    struct linop op;
    struct elimination_order order; /* in the caller's numbering, if it was given one */
    struct factorisation factorisation;
    bool factored;
    bool on_caller; /* a block may run on a GPU, so the calling thread does the solves */

    starpu_data_handle_t work;
    starpu_data_handle_t whole_in, whole_out; /* with several blocks */
    block_vector block_rows;                  /* likewise: the indices of each block's rows */
};

/* Makes an operator for linop_setup that need not order the rows itself. It takes the order over. */
starcg_status cholesky_with_order(struct elimination_order *order, struct linop **op);

#endif
