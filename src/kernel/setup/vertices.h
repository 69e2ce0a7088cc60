/* Passes that coarsen quadratic triangles and tetrahedra to the linear ones on the same mesh, from the pattern alone
 * (Shu, Sun and Xu, 2006). Every element around an edge touches both of its ends. So the row of such a vertex *covers*
 * the row of the edge: it is longer, and has all of its columns. A row that none covers is a vertex, and any other is
 * interpolated by the mean of the vertices that cover it. On the boundary, those may be more than two. */
#ifndef STARCG_KERNEL_SETUP_VERTICES_H
#define STARCG_KERNEL_SETUP_VERTICES_H

#include "kernel/setup/classical.h"

/* In a flat element, some scaled entries exceed this. No pointwise smoother reduces the error there, so these rows are
 * coarse points too, and the next level takes care of them. */
static const double TIGHT_COUPLING = 0.42;

/* Each code in `strong_connections` says whether the column's row covers the entry's. */
struct covering {
    struct aggregation points;
    struct rows patterns;         /* the matrix, with the rows of the ghosts filled in */
    const double *near_nullspace; /* b; NULL for the constant vector */
    const double *coarse_nullspace;
    struct rows p; /* while its columns are NULL, the pass only stores each row's length in `starts` */
};

/* Whether the outer row has all columns of the inner one, and at least so many others. */
SHARED_FUNCTION bool contains(const struct rows *patterns, int64_t outer, int64_t inner, int64_t others)
{
    const int32_t *const columns = patterns->columns;
    int64_t at = patterns->starts[inner], on = patterns->starts[outer];
    const int64_t end = patterns->starts[inner + 1], last = patterns->starts[outer + 1];
    if (last - on < end - at + others)
        return false;
    while (at < end && last - on >= end - at && columns[on] <= columns[at])
        at += columns[on++] == columns[at];
    return at == end;
}

SHARED_FUNCTION bool is_tightly_coupled(const struct strength *strength, int64_t row)
{
    const struct rows *const a = &strength->a;
    bool tight = false;
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        tight |= (a->columns[at] != row) &
                 (size_at(a, at, strength->roots[row]) * strength->roots[a->columns[at]] > TIGHT_COUPLING);
    return tight;
}

/* (A b)_i over a_ii b_i. It is 0 but for rows that are tied to the ground, such as those next to a removed vertex. */
SHARED_FUNCTION double ground_share(const struct strength *strength, const double *near_nullspace, int64_t row)
{
    const struct rows *const a = &strength->a;
    double sum = 0;
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        sum += value_at(a, at).re * (near_nullspace != NULL ? near_nullspace[a->columns[at]] : 1);
    return sum * strength->roots[row] * strength->roots[row] / (near_nullspace != NULL ? near_nullspace[row] : 1);
}

SHARED_FUNCTION void find_covers(const struct covering *call, int64_t row)
{
    const struct strength *const nodes = &call->points.nodes;
    bool covered = false;
    for (int64_t at = nodes->a.starts[row]; at < nodes->a.starts[row + 1]; at++)
        covered |= call->points.strong_connections[at] = contains(&call->patterns, nodes->a.columns[at], row, 1);
    call->points.is_vertex[row] = !covered;
    call->points.standings[row] =
        nodes->strongest[row] > 0 && (!covered || is_tightly_coupled(nodes, row)) ? ROOT : NO_ROOT;
}

SHARED_FUNCTION void put_weight(const struct covering *call, int64_t at, int32_t point, double weight)
{
    if (call->p.columns == NULL)
        return;
    call->p.columns[at] = point;
    call->p.values[at] = call->coarse_nullspace[point] > 0 ? weight / call->coarse_nullspace[point] : 0;
}

/* An edge that has lost one of its vertices to a boundary condition takes half of the other. Each column is scaled so
 * that P takes the coarse near-nullspace vector to b. */
SHARED_FUNCTION void average_vertices(const struct covering *call, int64_t row)
{
    const struct aggregation *const points = &call->points;
    const struct rows *const a = &points->nodes.a;
    const double own = smooth_value(&points->nodes, call->near_nullspace, row), rounding = 1e-6;
    const int64_t first = call->p.columns != NULL ? call->p.starts[row] : 0;
    int64_t vertices = 0, count = 0;
    if (call->p.columns != NULL && call->p.starts[row + 1] == first)
        return;
    if (points->aggregates[row] != 0)
        put_weight(call, first + count++, points->aggregates[row] - 1, own);
    for (int64_t at = a->starts[row]; points->aggregates[row] == 0 && own > 0 && at < a->starts[row + 1]; at++)
        if (points->strong_connections[at] && points->is_vertex[a->columns[at]]) {
            vertices++;
            if (points->aggregates[a->columns[at]] != 0)
                put_weight(call, first + count++, points->aggregates[a->columns[at]] - 1, own);
        }
    if (call->p.columns == NULL) {
        call->p.starts[row] = count;
        return;
    }
    vertices += vertices == 1 && ground_share(&points->nodes, call->near_nullspace, row) > rounding;
    for (int64_t at = first; vertices > 1 && at < first + count; at++)
        call->p.values[at] /= (double)vertices;
}

/* One row in this many is sampled. */
enum { COVER_STRIDE = 64 };

struct cover_survey {
    struct strength strength;
    const double *near_nullspace;
    int64_t first, count; /* the owned rows */
    double *suited;       /* for each sampled row: 1 if the vertices would interpolate it well, else 0 */
};

/* An edge's row is contained in three: its own and those of its ends. With more, the element is of higher order or no
 * simplex, and classical coarsening does better. Rows that do not sum to about zero may be those of a hierarchical
 * basis, for which the mean is wrong. */
SHARED_FUNCTION void survey_covers(const struct cover_survey *call, int64_t sample)
{
    const struct rows *const a = &call->strength.a;
    const int64_t row = call->first + min64(sample * COVER_STRIDE + scrambled(sample) % COVER_STRIDE, call->count - 1);
    const double balanced = 0.1;
    int64_t containing = 0;
    for (int64_t at = a->starts[row]; containing <= 3 && at < a->starts[row + 1]; at++)
        containing += contains(a, a->columns[at], row, 0);
    call->suited[sample] = containing == 3 && !is_tightly_coupled(&call->strength, row) &&
                           fabs(ground_share(&call->strength, call->near_nullspace, row)) < balanced;
}

#endif
