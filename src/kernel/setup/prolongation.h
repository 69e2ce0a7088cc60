/* Passes that build the smoothed-aggregation prolongator P = (I - damping D^-1 A) T (Vanek, Mandel and Brezina, 1996).
 *
 * The tentative prolongator T comes from the near-nullspace B. On each aggregate, B = T U is a Cholesky QR
 * factorisation in the D inner product, so the coarse matrix is well scaled however A is. The upper triangular factors
 * U, stacked, are the coarse level's near-nullspace.
 *
 * P is truncated: a row keeps only its node's own aggregate and those with enough weight. The dropped terms are lumped
 * into its own aggregate, so that P U is still the smoothed B. */
#ifndef STARCG_KERNEL_SETUP_PROLONGATION_H
#define STARCG_KERNEL_SETUP_PROLONGATION_H

#include "kernel/setup/aggregation.h"

enum { RIGID_BODY_MODES = 6 };

/* The mean strength of a row is taken over at least this many entries, so that the short rows of a 2D problem are not
 * truncated. */
enum { SHORTEST_ROW = 7 };

struct prolongation {
    struct strength strength;
    struct aggregation aggregation;
    struct rows members; /* row k lists the nodes of aggregate k, and row 0 those in none */
    int32_t node_size, nullspace_size;
    const double *near_nullspace; /* B, row by row; NULL for the constant vector */
    double *coarse_nullspace;
    double damping;                /* 0 leaves P = T */
    double least_aggregate_weight; /* the truncation threshold, relative to the mean strength in a node's row */
    struct rows p;
};

SHARED_FUNCTION starcg_scalar nullspace_at(const struct prolongation *call, int64_t at, int32_t parts)
{
    return call->near_nullspace != NULL ? number_at(call->near_nullspace, at, parts) : number_of(1, 0);
}

/* Whether a row is interpolated. Diagonally dominant rows, Dirichlet rows among them, are left to the smoother and
 * count as zeros of B. */
SHARED_FUNCTION bool is_interpolated(const struct prolongation *call, int64_t row)
{
    return call->strength.strongest[row] > 0;
}

/* Overwrites the upper triangle of a Gram matrix with its Cholesky factor. A vector that depends linearly on the
 * earlier ones gets a row of zeros. */
SHARED_FUNCTION void factor_gram(double *u, int32_t size, int32_t parts)
{
    const double independent = 1e-11;
    for (int32_t i = 0; i < size; i++) {
        const double least = independent * number_at(u, i * size + i, parts).re;
        double factor = 0;
        for (int32_t j = i; j < size; j++) {
            starcg_scalar sum = number_at(u, i * size + j, parts);
            for (int32_t k = 0; k < i; k++)
                sum = add_product(sum, number_times(-1, conjugate_of(number_at(u, k * size + i, parts))),
                                  number_at(u, k * size + j, parts), parts);
            factor = j == i && sum.re > least ? 1 / sqrt(sum.re) : factor;
            set_number(u, i * size + j, parts, number_times(factor, sum));
        }
    }
}

/* Stores the upper triangle of the aggregate's Gram matrix B' D B where its U will be. */
SHARED_FUNCTION void weigh_nullspace(const struct prolongation *call, int64_t aggregate)
{
    const int32_t size = call->nullspace_size, parts = call->strength.a.parts;
    double *const u = call->coarse_nullspace + aggregate * size * size * parts;
    for (int32_t i = 0; i < size * size * parts; i++)
        u[i] = 0;
    for (int64_t at = call->members.starts[aggregate + 1]; at < call->members.starts[aggregate + 2]; at++) {
        const int64_t first = (int64_t)call->members.columns[at] * call->node_size;
        for (int64_t row = first; row < first + call->node_size; row++)
            for (int32_t i = 0; i < size && is_interpolated(call, row); i++) {
                const starcg_scalar weighted =
                    number_times(call->strength.diagonal[row], nullspace_at(call, row * size + i, parts));
                for (int32_t j = i; j < size; j++)
                    set_number(u, i * size + j, parts,
                               add_product(number_at(u, i * size + j, parts), conjugate_of(weighted),
                                           nullspace_at(call, row * size + j, parts), parts));
            }
    }
}

SHARED_FUNCTION void factor_nullspace(const struct prolongation *call, int64_t aggregate)
{
    const int32_t size = call->nullspace_size, parts = call->strength.a.parts;
    factor_gram(call->coarse_nullspace + aggregate * size * size * parts, size, parts);
}

/* The symbolic pass: finds the aggregates that the node's rows of P keep, and stores those rows' lengths in p.starts.
 * Each entry of `strong_connections` is overwritten with the position, from 1, of its column's aggregate among those
 * kept, or with 0 if that one is dropped. */
SHARED_FUNCTION void find_reach(const struct prolongation *call, int64_t node)
{
    const struct aggregation *const all = &call->aggregation;
    const int64_t first = all->nodes.a.starts[node], end = all->nodes.a.starts[node + 1];
    struct aggregate_weights weights;
    uint8_t places[MAX_CANDIDATES + 1] = {0};
    int64_t total = 0, count = 0;
    clear_aggregate_weights(&weights);
    const int32_t own = add_aggregate_weight(&weights, all->aggregates[node], 0);
    for (int64_t at = first; at < end; at++) {
        total += all->strong_connections[at] % MUTUAL;
        all->strong_connections[at] = (uint8_t)add_aggregate_weight(&weights, all->aggregates[all->nodes.a.columns[at]],
                                                                    all->strong_connections[at]);
    }
    const double least = call->damping > 0
                             ? call->least_aggregate_weight * (double)total / (double)max64(end - first, SHORTEST_ROW)
                             : (double)INFINITY;
    for (int32_t i = 1; i <= weights.count; i++)
        weights.aggregates[i] |= ((weights.sums[i] > least) | (i == own)) ? 0 : INT32_MAX;
    for (int32_t i = 1; i <= weights.count; i++) {
        int32_t place = 1;
        for (int32_t j = 1; j <= weights.count; j++)
            place += weights.aggregates[j] < weights.aggregates[i];
        places[i] = (uint8_t)(place & -(weights.aggregates[i] != INT32_MAX));
        count += places[i] != 0;
    }
    for (int64_t at = first; at < end; at++)
        all->strong_connections[at] = places[all->strong_connections[at]];
    for (int64_t row = node * call->node_size; row < (node + 1) * call->node_size; row++)
        call->p.starts[row] = is_interpolated(call, row) ? count * call->nullspace_size : 0;
}

/* block = block U^-1. */
SHARED_FUNCTION void divide_block(double *block, const double *u, int32_t size, int32_t parts)
{
    for (int32_t j = 0; j < size; j++) {
        const double pivot = number_at(u, j * size + j, parts).re;
        starcg_scalar sum = number_at(block, j, parts);
        for (int32_t k = 0; k < j; k++)
            sum = add_product(sum, number_times(-1, number_at(block, k, parts)), number_at(u, k * size + j, parts),
                              parts);
        set_number(block, j, parts, number_times(pivot > 0 ? 1 / pivot : 0, sum));
    }
}

/* The numeric pass for one row of P. The sizes are arguments so that the compiler can specialise the commonest
 * cases. */
SHARED_FUNCTION void smooth_sized_row(const struct prolongation *call, int64_t row, int32_t node_size, int32_t size,
                                      int32_t parts)
{
    const struct rows *const a = &call->strength.a, *const nodes = &call->aggregation.nodes.a;
    const int32_t node = (int32_t)row / node_size, length = (int32_t)(call->p.starts[row + 1] - call->p.starts[row]);
    const double factor = -call->damping / call->strength.diagonal[row] * a->scale;
    double *const blocks = call->p.values + call->p.starts[row] * parts;
    int32_t kept[MAX_CANDIDATES + 1] = {0}, own = 0;
    for (int64_t connection = nodes->starts[node]; connection < nodes->starts[node + 1]; connection++) {
        kept[call->aggregation.strong_connections[connection]] =
            call->aggregation.aggregates[nodes->columns[connection]];
        own |= call->aggregation.strong_connections[connection] & -(nodes->columns[connection] == node);
    }
    own += own == 0;
    for (int32_t i = 0; i < length * parts; i++)
        blocks[i] = 0;
    for (int64_t at = a->starts[row], connection = nodes->starts[node]; at < a->starts[row + 1]; at++) {
        const int32_t column = a->columns[at];
        while (node_size > 1 && (nodes->columns[connection] + 1) * node_size <= column)
            connection++;
        const int32_t given = call->aggregation.strong_connections[node_size > 1 ? connection : at],
                      place = given + (own & -(given == 0));
        starcg_scalar weight =
            number_times(is_interpolated(call, column) ? factor : 0, number_at(a->values, at, parts));
        weight.re += column == row;
        for (int32_t vector = 0, to = (place - 1) * size; vector < size; vector++, to++)
            set_number(blocks, to, parts,
                       add_product(number_at(blocks, to, parts), weight,
                                   nullspace_at(call, (int64_t)column * size + vector, parts), parts));
    }
    for (int64_t i = 0; i < length; i += size) {
        const int64_t first = (int64_t)(kept[1 + (int32_t)i / size] - 1) * size;
        divide_block(blocks + i * parts, call->coarse_nullspace + first * size * parts, size, parts);
        for (int32_t vector = 0; vector < size; vector++)
            call->p.columns[call->p.starts[row] + i + vector] = (int32_t)first + vector;
    }
}

SHARED_FUNCTION void smooth_row(const struct prolongation *call, int64_t row)
{
    const int32_t parts = call->strength.a.parts;
    if (call->p.starts[row + 1] == call->p.starts[row])
        return;
    if (parts == 1 && call->node_size == 1 && call->nullspace_size == 1)
        smooth_sized_row(call, row, 1, 1, 1);
    else if (parts == 1 && call->nullspace_size == RIGID_BODY_MODES)
        smooth_sized_row(call, row, call->node_size, RIGID_BODY_MODES, 1);
    else
        smooth_sized_row(call, row, call->node_size, call->nullspace_size, parts);
}

#endif
