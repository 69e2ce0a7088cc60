/* Classical coarsening of a real scalar level: PMIS (De Sterck, Yang and Heys, 2006) with truncated extended+e
 * interpolation (Li, Sjogreen and Yang, 2021). kernel/setup/classical.h has the formulas. */
#ifndef STARCG_PRECOND_AMG_CLASSICAL_H
#define STARCG_PRECOND_AMG_CLASSICAL_H

#include "precond/amg/aggregate.h"

/* Computes the strength of connection, and chooses the coarse points unless `aggregates` already holds them. Each is an
 * aggregate by itself, and the fine points are in none. Release the result with aggregation_give. */
struct aggregation split_points(struct engine *engine, const struct draft_level *level,
                                const struct partition *partition, struct aggregates *aggregates);

/* Builds the owned rows of P. `points` and `coarse_nullspace` are in the local indices of `near`, the coarse points
 * among this rank's rows and ghosts. P reaches further, so on several ranks it gets a new column map `far`. */
struct rows interpolate(struct engine *engine, const struct draft_level *level, const struct aggregation *points,
                        const double *coarse_nullspace, const struct index_map *near, struct index_map *far);

#endif
