/* Gathers a level's nodes into aggregates, across the borders of blocks and ranks. */
#ifndef STARCG_PRECOND_AMG_AGGREGATE_H
#define STARCG_PRECOND_AMG_AGGREGATE_H

#include "blocks/partition.h"
#include "precond/amg/distributed.h"

/* A level, in the engine's memory. */
struct draft_level {
    struct strength strength;
    const struct index_map *map; /* of its rows and columns, with whole nodes */
    double bound;                /* on the eigenvalues of D^-1 A */
    int32_t node_size, nullspace_size;
    const double *near_nullspace; /* row by row; NULL for one of ones */
    int32_t depth;
};

/* In host memory, so that they outlast the engine. */
struct aggregates {
    int64_t count;         /* whose roots are this rank's */
    int32_t *of_nodes;     /* the rank's own; numbered from 1 over all ranks, with 0 for none; NULL until chosen */
    int64_t *block_starts; /* for each block and the end, the rank's aggregates whose roots come before it */
};

void aggregates_free(struct aggregates *aggregates);

/* Chooses the aggregates unless they are there. */
struct aggregation aggregate(struct engine *engine, const struct draft_level *level, const struct partition *partition,
                             struct aggregates *aggregates);

void aggregation_give(struct engine *engine, const struct draft_level *level, const struct aggregation *aggregation);

#endif
