/* A multigrid cycle as a linear operator: z = M r, with M Hermitian and positive definite. Each level is an operator
 * too, which approximates the inverse of its matrix by calling the level below. */
#ifndef STARCG_PRECOND_AMG_CYCLE_H
#define STARCG_PRECOND_AMG_CYCLE_H

#include "precond/amg/smoother.h"

struct level_operator {
    struct linop op;
    const struct level *level;
    struct smoother smoother;
    struct stored_operator a, r, p;
    block_vector b, x; /* that the level above applies it to */
    block_vector scratch;
    struct level_operator *below; /* or NULL */
    int32_t visits;               /* for each one to the level above */
};

struct multigrid {
    struct linop op;
    struct hierarchy hierarchy;
    struct smoother smoothers[MAX_LEVELS]; /* for the setup's caller to choose */
    bool twice[MAX_LEVELS];                /* likewise: the level is visited twice, as in a W-cycle */
    struct level_operator levels[MAX_LEVELS];
};

/* Builds the hierarchy, unless it was kept. It has one level unless it is `coarsened`. */
starcg_status multigrid_setup(struct multigrid *multigrid, const struct linop_source *source, bool coarsened);

/* The other functions of linop.h. */
starcg_status multigrid_reserve(struct linop *op);
void multigrid_apply(struct linop *op, const struct operands *operands);
void multigrid_update(struct linop *op, starcg_keep keep);
starcg_status multigrid_bind(struct linop *op, const struct linop *product);

#endif
