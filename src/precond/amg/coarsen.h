/* One step of smoothed aggregation: from a level to the next. */
#ifndef STARCG_PRECOND_AMG_COARSEN_H
#define STARCG_PRECOND_AMG_COARSEN_H

#include "precond/amg/aggregate.h"

struct coarsening {
    bool pays; /* else there is nothing here */
    struct rows p, r, coarse;
    double *near_nullspace;

    /*  P has a row for each place of the level, and R one for each own coarse row. */
    struct index_map p_columns, r_columns, map;
    bool gathered; /* the first rank has all the coarse rows */
};

/* Frees the windows. */
void coarsening_free(struct coarsening *coarsening);

/* Chooses the aggregates unless they are there. */
struct coarsening coarsen(struct engine *engine, const struct draft_level *level, const struct partition *partition,
                          struct aggregates *aggregates);

#endif
