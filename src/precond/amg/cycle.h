/* A multigrid cycle as steps: z = M r, with M symmetric and positive definite. */
#ifndef STARCG_PRECOND_AMG_CYCLE_H
#define STARCG_PRECOND_AMG_CYCLE_H

#include "blocks/halo.h"
#include "precond/amg/hierarchy.h"

/* A Chebyshev polynomial in D^-1 A that is least from bound / reach to the bound. */
struct smoother {
    int32_t degree;
    double reach;
};

/* A level's vectors. */
struct stage {
    const struct level *level;
    struct vector_layout layout;
    struct smoother smoother;
    int32_t visits; /* for each one to the level above */
    block_vector b, x[2];
    struct halo halos[2], r_halo, p_halo;
    int32_t current, turn; /* the x that holds the iterate, and the next of the halos */
};

struct cycle {
    const struct hierarchy *hierarchy;
    struct vector_layout layout; /* of r and z */
    struct stage stages[MAX_LEVELS];
    starpu_data_handle_t state;
};

/* The vectors belong to the pool, whose status tells whether it succeeded. Unless the hierarchy is `coarsened`, the
 * cycle is the Chebyshev preconditioner. */
void cycle_create(struct pool *pool, const struct hierarchy *hierarchy, bool coarsened, struct vector_layout layout,
                  struct cycle *cycle);

/* Skips the columns that CG's state says have stopped, and takes the size of the others' r from it. */
void cycle_apply(struct cycle *cycle, starpu_data_handle_t state, block_vector r, block_vector z);

#endif
