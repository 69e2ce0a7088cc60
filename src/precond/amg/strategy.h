/* Chooses how to coarsen, from the properties of the first level's matrix. */
#ifndef STARCG_PRECOND_AMG_STRATEGY_H
#define STARCG_PRECOND_AMG_STRATEGY_H

#include "precond/amg/aggregate.h"

/* As those of triangles and of the 5-point and 7-point stencils are. */
static inline bool has_short_rows(double entries, int64_t rows)
{
    return entries < 10 * (double)rows;
}

/* Collective. Never gives COARSENING_AUTO. */
enum amg_coarsening choose_coarsening(struct engine *engine, const struct draft_level *level);

/* The strength threshold that suits the level and its coarsening. */
double choose_threshold(const struct draft_level *level);

#endif
