/* Aggregation: groups a level's nodes into aggregates, which may cross the boundaries of blocks and ranks. Aggregates
 * grow from a distance-2 maximal independent set (MIS-2) of the strength graph (Bell, Dalton and Olson, 2012). The
 * nodes of that set are the roots. */
#ifndef STARCG_PRECOND_AMG_AGGREGATE_H
#define STARCG_PRECOND_AMG_AGGREGATE_H

#include "blocks/partition.h"
#include "precond/amg/distributed.h"
#include "precond/amg/options.h"

/* A level under construction, in the engine's memory. */
struct draft_level {
    struct strength strength;
    const struct index_map *map; /* of rows and columns; it never splits a node */
    double bound;                /* upper bound on the eigenvalues of D^-1 A */
    bool levelled;               /* the strength was measured with this rule of spectrum.h */
    int32_t node_size, nullspace_size;
    const double *near_nullspace; /* row-major; NULL for the constant vector */
    int32_t depth;
    bool of_vertices; /* the level above had quadratic elements, and this one has their vertices */
    enum amg_coarsening coarsening;
    double threshold; /* of the strength of connection, relative to the strongest in a row */
};

/* The number of rigid-body modes, translations and rotations, in 2-D or 3-D. */
static inline int32_t rigid_modes(int64_t dimensions)
{
    return dimensions == 2 ? 3 : 6;
}

/* A level's aggregates. They are kept in host memory, so that a setup for new values can reuse them. */
struct aggregates {
    enum amg_coarsening coarsening; /* that they are for; COARSENING_AUTO until that is chosen */
    int64_t count;                  /* aggregates whose roots this rank owns */
    int32_t *of_nodes;              /* global aggregate of each owned node, from 1, or 0 for none; NULL until chosen */
    double *modes;                  /* the owned rows of rigid-body modes that were found from the matrix; or NULL */
    int64_t *block_starts;          /* for each block and the end: the owned roots that come before it */
};

void aggregates_free(struct aggregates *aggregates);

/* Computes the strength of connection, and chooses the aggregates unless `aggregates` already holds them. */
struct aggregation aggregate(struct engine *engine, const struct draft_level *level, const struct partition *partition,
                             struct aggregates *aggregates);

/* Amalgamation: the level's matrix with each node_size x node_size block condensed to one entry. */
struct rows merge_nodes(struct engine *engine, const struct draft_level *level);

/* Releases the result of aggregate() to the engine. */
void aggregation_give(struct engine *engine, const struct draft_level *level, const struct aggregation *aggregation);

/* The first step of any coarsening. It allocates the coded strengths, the keys and the standings. */
struct aggregation start_aggregation(struct engine *engine, const struct draft_level *level,
                                     const struct strength *nodes);

/* Makes each root an aggregate by itself, unless `aggregates` already holds them. It releases the standings. */
void take_roots_as_points(struct engine *engine, struct view view, struct aggregation *call,
                          const struct partition *partition, struct aggregates *aggregates);

#endif
