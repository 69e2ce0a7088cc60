/* One step of smoothed aggregation: from a level to the next. */
#ifndef STARCG_PRECOND_SETUP_COARSEN_H
#define STARCG_PRECOND_SETUP_COARSEN_H

#include "matrix/partition.h"
#include "precond/setup/engine.h"

/* A level, in the engine's memory. */
struct draft_level {
    struct graded graded;
    double bound; /* on the eigenvalues of D^-1 A */
    int32_t node_size, mode_count;
    const double *modes; /* row by row; NULL for one of ones */
    int32_t depth;
};

/* In host memory, so that they outlast the engine. */
struct aggregates {
    int64_t count;
    int32_t *of_nodes;     /* numbered from 1, with 0 for none; NULL until they are chosen */
    int64_t *block_starts; /* for each block and the end, the aggregates whose roots come before it */
};

void aggregates_free(struct aggregates *aggregates);

struct coarsening {
    struct rows p, r;
    struct rows coarse; /* has no rows if coarsening does not pay */
    double *modes;
};

/* Chooses the aggregates unless they are there. */
struct coarsening coarsen(struct engine *engine, const struct draft_level *level, const struct partition *partition,
                          struct aggregates *aggregates);

#endif
