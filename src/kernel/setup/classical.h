/* Passes of classical coarsening, for a real matrix with one positive near-nullspace vector b. They work on the
 * couplings c_ij = -b_i a_ij b_j, which are those of a matrix whose near-nullspace is the constant.
 *
 * The coarse points are a parallel modified independent set, or PMIS (De Sterck, Yang and Heys, 2006). The others are
 * interpolated from coarse points up to two strong connections away, by the extended+e formula (Li, Sjogreen and Yang,
 * 2021). It is a variant of extended+i that needs no transposed entries: each point first gets direct weights from its
 * coarse neighbours, and a fine point then averages those of its strong neighbours. */
#ifndef STARCG_KERNEL_SETUP_CLASSICAL_H
#define STARCG_KERNEL_SETUP_CLASSICAL_H

#include "kernel/setup/aggregation.h"

/* The bits that code an entry: the row's point depends strongly on the column's, and the reverse. */
enum { DEPENDS = 1, INFLUENCES = 2 };

/* The coarse points are the `roots` of the aggregation, and each is an aggregate by itself. */
struct splitting {
    struct aggregation points;
    const double *near_nullspace; /* NULL for the constant vector */
    double *largest;              /* each row's largest coupling */
};

/* b_i, or 0 in a row that is left to the smoother. */
SHARED_FUNCTION double smooth_value(const struct strength *strength, const double *near_nullspace, int64_t row)
{
    return (near_nullspace != NULL ? near_nullspace[row] : 1) * (strength->strongest[row] > 0);
}

SHARED_FUNCTION double coupling_at(const struct splitting *call, double own, int64_t at)
{
    const struct strength *const nodes = &call->points.nodes;
    return -nodes->a.scale * nodes->a.values[at] *
           (own * smooth_value(nodes, call->near_nullspace, nodes->a.columns[at]));
}

SHARED_FUNCTION void find_largest_coupling(const struct splitting *call, int64_t row)
{
    const struct strength *const nodes = &call->points.nodes;
    const double own = smooth_value(nodes, call->near_nullspace, row);
    double largest = 0;
    for (int64_t at = nodes->a.starts[row]; at < nodes->a.starts[row + 1]; at++)
        largest = folded(true, largest, coupling_at(call, own, at));
    call->largest[row] = largest;
}

/* Codes the row's entries. A point's priority is the number of points that depend on it, with ties broken by a hash.
 * One on which none depends is fine from the start. */
SHARED_FUNCTION void mark_dependencies(const struct splitting *call, int64_t row)
{
    const uint32_t hash_bits = 26, most_dependents = 63;
    const struct aggregation *const points = &call->points;
    const struct rows *const a = &points->nodes.a;
    const double own = smooth_value(&points->nodes, call->near_nullspace, row);
    uint32_t dependents = 0;
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++) {
        const double coupling = coupling_at(call, own, at);
        const bool depends = (coupling > 0) & (coupling >= points->threshold * call->largest[row]),
                   influences = (coupling > 0) & (coupling >= points->threshold * call->largest[a->columns[at]]);
        points->strong_connections[at] = (uint8_t)(depends * DEPENDS + influences * INFLUENCES);
        dependents += influences;
    }
    const uint32_t hash = scrambled(row + points->key_shift) >> (31 - hash_bits);
    points->keys[row] = dependents > 0 ? (uint32_t)min64(dependents, most_dependents) << hash_bits | hash : 0;
    points->standings[row] = NO_ROOT;
}

/* An undecided point becomes coarse if no strong neighbour has a larger key. */
SHARED_FUNCTION void pmis_select(const struct aggregation *call, int64_t row)
{
    const struct rows *const a = &call->nodes.a;
    const uint32_t key = call->keys[row];
    bool outranked = false;
    if (key == 0)
        return;
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        outranked |= (call->strong_connections[at] != 0) & (call->keys[a->columns[at]] > key);
    call->standings[row] = outranked ? NO_ROOT : ROOT;
}

/* An undecided point becomes fine if it depends on a coarse one. */
SHARED_FUNCTION void pmis_exclude(const struct aggregation *call, int64_t row)
{
    const struct rows *const a = &call->nodes.a;
    if (call->keys[row] == 0)
        return;
    bool decided = call->standings[row] == ROOT;
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        decided |= ((call->strong_connections[at] & DEPENDS) != 0) & (call->standings[a->columns[at]] == ROOT);
    if (decided)
        call->keys[row] = 0;
    else if (*call->undecided == 0)
        *call->undecided = 1;
}

/* A row of P is truncated to its MAX_WEIGHTS largest weights, out of the first MAX_SOURCES coarse points that it
 * meets. */
enum { MAX_WEIGHTS = 4, MAX_SOURCES = 32 };

struct interpolation {
    struct splitting splitting;
    struct rows direct;             /* the direct weights, with the rows of the ghosts */
    const double *coarse_nullspace; /* for each column of `direct` */

    /* A pass leaves MAX_WEIGHTS places for each row here, and the rows' lengths in `made.starts`. */
    int32_t *columns;
    double *weights;
    struct rows made;
};

struct sources {
    int32_t count;
    int32_t points[MAX_SOURCES + 1];
    double weights[MAX_SOURCES + 1];
};

SHARED_FUNCTION void add_source(struct sources *sources, int32_t point, double weight)
{
    int32_t i = 0;
    sources->points[sources->count] = point;
    sources->weights[sources->count] = 0;
    while (sources->points[i] != point)
        i++;
    sources->weights[i] += weight;
    sources->count += (i == sources->count) & (i < MAX_SOURCES);
}

/* Stores the largest weights in ascending order of column, scaled so that they add up to `total`. A weight below a
 * tenth of the largest is dropped too. */
SHARED_FUNCTION void keep_largest(const struct interpolation *call, int64_t row, struct sources *sources, double total)
{
    int32_t *const columns = call->columns + row * MAX_WEIGHTS, count = 0;
    double *const weights = call->weights + row * MAX_WEIGHTS, sum = 0, least = 0;
    for (; count < MAX_WEIGHTS && count < sources->count; count++) {
        int32_t best = 0, place = count;
        for (int32_t i = 1; i < sources->count; i++)
            best = sources->weights[i] > sources->weights[best] ? i : best;
        if (!(sources->weights[best] > least))
            break;
        least = count == 0 ? 0.1 * sources->weights[best] : least;
        for (; place > 0 && columns[place - 1] > sources->points[best]; place--) {
            columns[place] = columns[place - 1];
            weights[place] = weights[place - 1];
        }
        columns[place] = sources->points[best];
        sum += weights[place] = sources->weights[best];
        sources->weights[best] = 0;
    }
    for (int32_t i = 0; i < count; i++)
        weights[i] *= total / sum;
    call->made.starts[row] = count;
}

/* A coarse point's direct weight is 1. A fine point's are its couplings to coarse points, over their sum plus its mean
 * coupling to a fine point. That mean stands for the share that goes back to the point being interpolated. */
SHARED_FUNCTION void weigh_directly(const struct interpolation *call, int64_t row)
{
    const struct aggregation *const points = &call->splitting.points;
    const struct rows *const a = &points->nodes.a;
    const double own = smooth_value(&points->nodes, call->splitting.near_nullspace, row);
    struct sources sources;
    double to_coarse = 0, to_fine = 0, fine_points = 0;
    sources.count = 0;
    if (points->aggregates[row] != 0)
        add_source(&sources, points->aggregates[row] - 1, to_coarse = 1);
    for (int64_t at = a->starts[row]; points->aggregates[row] == 0 && at < a->starts[row + 1]; at++) {
        if (!(points->strong_connections[at] & DEPENDS))
            continue;
        const int32_t point = points->aggregates[a->columns[at]];
        const double coupling = coupling_at(&call->splitting, own, at);
        if (point != 0)
            add_source(&sources, point - 1, coupling);
        to_coarse += point != 0 ? coupling : 0;
        to_fine += point == 0 ? coupling : 0;
        fine_points += point == 0;
    }
    keep_largest(call, row, &sources, fine_points > 0 ? to_coarse / (to_coarse + to_fine / fine_points) : 1);
}

/* The row of P. Weak couplings are lumped into the diagonal, so the weights add up to 1 where A b = 0. Each column is
 * scaled so that P takes the coarse near-nullspace vector to b. */
SHARED_FUNCTION void interpolate_row(const struct interpolation *call, int64_t row)
{
    const struct aggregation *const points = &call->splitting.points;
    const struct rows *const a = &points->nodes.a, *const direct = &call->direct;
    const double own = smooth_value(&points->nodes, call->splitting.near_nullspace, row);
    const bool is_coarse = points->aggregates[row] != 0;
    struct sources sources;
    double excess = 0, sum = is_coarse;
    sources.count = 0;
    if (is_coarse && own > 0)
        add_source(&sources, direct->columns[direct->starts[row]], 1);
    for (int64_t at = a->starts[row]; !is_coarse && at < a->starts[row + 1]; at++) {
        const double coupling = coupling_at(&call->splitting, own, at);
        excess -= coupling;
        if (!(points->strong_connections[at] & DEPENDS))
            continue;
        for (int64_t on = direct->starts[a->columns[at]]; on < direct->starts[a->columns[at] + 1]; on++) {
            add_source(&sources, direct->columns[on], coupling * direct->values[on]);
            sum += coupling * direct->values[on];
        }
    }
    keep_largest(call, row, &sources, sum > 0 ? own * (sum / (sum + (excess > 0 ? excess : 0))) : 0);
    for (int64_t at = row * MAX_WEIGHTS; at < row * MAX_WEIGHTS + call->made.starts[row]; at++) {
        const double coarse = call->coarse_nullspace[call->columns[at]];
        call->weights[at] = coarse > 0 ? call->weights[at] / coarse : 0;
    }
}

SHARED_FUNCTION void compress_weights(const struct interpolation *call, int64_t row)
{
    for (int64_t at = call->made.starts[row], from = row * MAX_WEIGHTS; at < call->made.starts[row + 1]; at++, from++) {
        call->made.columns[at] = call->columns[from];
        call->made.values[at] = call->weights[from];
    }
}

#endif
