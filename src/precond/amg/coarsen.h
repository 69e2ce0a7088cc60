/* One coarsening step: the prolongator P, the restriction R = P^H and the Galerkin product R A P. In smoothed
 * aggregation (Vanek, Mandel and Brezina, 1996), the aggregates and the near-nullspace give the tentative prolongator
 * T, and P = (I - omega D^-1 A) T. Plain aggregation takes P = T, and classical.h and vertices.h have the other ways.
 */
#ifndef STARCG_PRECOND_AMG_COARSEN_H
#define STARCG_PRECOND_AMG_COARSEN_H

#include "precond/amg/aggregate.h"

struct coarsening {
    bool pays; /* false if coarsening is not worthwhile; the other members are then empty */
    struct rows p, r, coarse;
    double *near_nullspace;

    /* The index maps of P's columns, of R's columns and of the coarse level. P has a row for each local index of the
     * fine level, and R one for each owned coarse row. */
    struct index_map p_columns, r_columns, map;
    bool gathered; /* the coarse level is agglomerated on rank 0 */
};

/* Frees the index maps. The matrices belong to the engine. */
void coarsening_free(struct coarsening *coarsening);

/* Builds the next level. It chooses the aggregates, unless `aggregates` already holds them. */
struct coarsening coarsen(struct engine *engine, const struct draft_level *level, const struct partition *partition,
                          struct aggregates *aggregates);

#endif
