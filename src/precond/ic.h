/* Incomplete Cholesky with no fill, of each block's own rows and columns: L D L'. */
#ifndef STARCG_PRECOND_IC_H
#define STARCG_PRECOND_IC_H

#include "linop/source.h"

struct ic_block {
    struct triangle_handles forward, backward;
};

struct ic {
    struct ic_block *blocks;
    double shift; /* the largest share of its diagonal that a block was given to get positive pivots */
    struct pool pool;
    struct vector_layout layout;
    block_vector work[2];
};

/* Free it after a failure too. */
starcg_status ic_create(const struct precond_source *source, struct ic *ic);

/* The vectors belong to the pool, whose status tells whether it succeeded. */
void ic_make_vectors(struct pool *pool, struct vector_layout layout, struct ic *ic);

void ic_apply(const struct ic *ic, starpu_data_handle_t state, block_vector r, block_vector z);

/* Only once the plan has been waited for. */
void ic_free(struct ic *ic);

#endif
