/* Coarsens a real scalar level of quadratic triangles or tetrahedra to its vertices (Shu, Sun and Xu, 2006).
 * kernel/setup/vertices.h has the method. */
#ifndef STARCG_PRECOND_AMG_VERTICES_H
#define STARCG_PRECOND_AMG_VERTICES_H

#include "precond/amg/aggregate.h"

/* Collective. Whether most rows are those of edges that their ends would interpolate well. */
bool has_quadratic_elements(struct engine *engine, const struct draft_level *level);

/* Chooses the coarse points unless `aggregates` already holds them. Each is an aggregate by itself. Release the result
 * with aggregation_give. */
struct aggregation find_vertices(struct engine *engine, const struct draft_level *level,
                                 const struct partition *partition, struct aggregates *aggregates);

/* Builds the owned rows of P, which has `cols` columns. */
struct rows interpolate_from_vertices(struct engine *engine, const struct draft_level *level,
                                      const struct aggregation *points, const double *coarse_nullspace, int64_t cols);

#endif
