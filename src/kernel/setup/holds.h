/* The passes of two searches for the holds of sparse/holds.h, of which each row takes the weaker.
 *
 * Clusters are the components of the strong entries of D^-1/2 A D^-1/2. That search is free of units, and needs no row
 * to sum to zero, so it finds inclined penalties. But it sees only a contrast that comes in one jump.
 *
 * The widest path from a row to the ground is the one whose weakest entry is strongest. That search finds graded and
 * nested contrasts, where rows sum to zero away from the ground. */
#ifndef STARCG_KERNEL_SETUP_HOLDS_H
#define STARCG_KERNEL_SETUP_HOLDS_H

#include "kernel/setup/components.h"
#include "kernel/setup/rows.h"

/* Shares of the diagonal: an entry that is strong, a hold that is firm, a row sum that balances, and a link that
 * double precision cannot feel. */
static const double STRONG_ENTRY = 1e-2, FIRM = 1e-3, BALANCED = 1e-4, UNFELT = 1e-18;

/* A guess of s^2 goes no lower, so that it alone makes no matrix look singular. */
static const double LEAST_SQUARE = 1e-12;

/* Where no row sum confirms it, a scaled entry below this is what cancellation has left of a zero. */
static const double CANCELLED = 1e-11;

/* Widths of paths are told apart by this factor. */
static const double LEVEL_STEP = 16;

/* What is known of a cluster, at its root. Each is the largest over its rows, in shares of their diagonals. */
enum trait {
    TRAIT_LINK,        /* an entry that leaves the cluster */
    TRAIT_GROUND,      /* a row sum */
    TRAIT_BALANCE,     /* 1 if a row sums to zero; only then does a row sum mean a tie to the ground */
    TRAIT_LOAD,        /* the entries within the cluster together; below 1, it is diagonally dominant */
    TRAIT_SCALED_LOAD, /* the same after scaling */
    TRAITS
};

/* The items of its passes are the owned rows. */
struct hold_search {
    struct rows a; /* with a scale of 1 */
    const double *diagonal;
    const bool *dirichlet; /* or NULL */
    int32_t first, count;  /* of the owned rows */
    struct components components;
    double rounding; /* the share of the diagonal up to which a row sum is zero */
    uint8_t *joined; /* whether a row is in a cluster with others */
    double *traits[TRAITS];
    double *labels; /* a global index that names each cluster on all ranks; NULL on one rank */

    double level;      /* the width of the paths that are being followed */
    double last_level; /* the one before, down to which all entries are joined */
    double *pending;   /* for each owned row, its strongest entry below that; 0 once it has reached the ground */
    double *row_sums;  /* for each owned row */
    double *next_level;

    double *values; /* of the holds; 0 where a row is firmly held */
    double *contrast;
};

/* Without fmax's care for NaN, which costs a call. */
SHARED_FUNCTION double larger_of(double first, double second)
{
    return first > second ? first : second;
}

SHARED_FUNCTION double entry_size(const struct hold_search *search, int64_t at)
{
    const double *const values = search->a.values;
    return search->a.parts == 1 ? fabs(values[at]) : fabs(values[2 * at]) + fabs(values[2 * at + 1]);
}

SHARED_FUNCTION double diagonal_size(const struct hold_search *search, int64_t row)
{
    return fabs(search->diagonal[row]);
}

/* The columns of Dirichlet rows count as eliminated. */
SHARED_FUNCTION bool is_coupling(const struct hold_search *search, int32_t row, int32_t column)
{
    return column != row && (search->dirichlet == NULL || !search->dirichlet[column]);
}

/* The magnitude of the row's sum, or 0 if that is rounding. */
SHARED_FUNCTION double net_row_sum(const struct hold_search *search, int32_t row)
{
    const struct rows *const a = &search->a;
    starcg_scalar sum = {search->diagonal[row], 0};
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        if (is_coupling(search, row, a->columns[at]))
            sum = number_of(sum.re + number_at(a->values, at, a->parts).re,
                            sum.im + number_at(a->values, at, a->parts).im);
    const double size = fabs(sum.re) + fabs(sum.im);
    return size > search->rounding * diagonal_size(search, row) ? size : 0;
}

SHARED_FUNCTION void note_hold(const struct hold_search *search, int32_t row, double hold)
{
    double *const value = &search->values[row - search->first];
    if (hold >= FIRM * diagonal_size(search, row) || (*value > 0 && *value < hold))
        return;
    *value = hold;
    raise_shared(search->contrast, diagonal_size(search, row) / hold);
}

/* Rows are joined from the last one down, which keeps the trees flat. */
SHARED_FUNCTION int32_t row_from_end(const struct hold_search *search, int64_t item)
{
    return (int32_t)(search->first + search->count - 1 - item);
}

/* ---- Clusters ---- */

/* Of an entry and its mirror image, the one above the diagonal does, unless another rank has that. */
SHARED_FUNCTION void join_strong(const struct hold_search *search, int64_t item)
{
    const struct rows *const a = &search->a;
    const int32_t row = row_from_end(search, item);
    const double inverse = 1 / diagonal_size(search, row);
    int32_t root = root_of(&search->components, row);
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++) {
        const int32_t column = a->columns[at];
        if ((column < row && column >= search->first) || has_root(&search->components, column, root) ||
            entry_size(search, at) * inverse * entry_size(search, at) <
                STRONG_ENTRY * STRONG_ENTRY * diagonal_size(search, column) ||
            !is_coupling(search, row, column))
            continue;
        components_join(&search->components, root, column);
        STORE_SHARED(uint8_t, &search->joined[row], 1);
        STORE_SHARED(uint8_t, &search->joined[column], 1);
        root = root_of(&search->components, root);
    }
}

/* Once nothing is joined any more, this makes each vertex a child of its root. */
SHARED_FUNCTION void flatten_cluster(const struct hold_search *search, int64_t item)
{
    const int32_t vertex = search->components.ground - 1 - (int32_t)item;
    int32_t root = vertex;
    for (int32_t step; (step = LOAD_SHARED(int32_t, &search->components.above[root])) != 0;)
        root += step;
    if (root != vertex)
        STORE_SHARED(int32_t, &search->components.above[vertex], root - vertex);
}

SHARED_FUNCTION int32_t cluster_of(const struct hold_search *search, int32_t vertex)
{
    return vertex + search->components.above[vertex];
}

/* The part of a cluster's hold that further rows can only raise. */
SHARED_FUNCTION double certain_hold(const struct hold_search *search, int32_t root)
{
    return larger_of(
        load_cached(&search->traits[TRAIT_LINK][root]),
        load_cached(&search->traits[TRAIT_BALANCE][root]) > 0 ? load_cached(&search->traits[TRAIT_GROUND][root]) : 0);
}

/* The share of a row's diagonal with which an entry to another cluster holds it. In a row that does not balance, the
 * two clusters may have other units, so only the scaled entry s can be trusted. The share is then s across a weak
 * interface and s^2 across a jump in the stiffness. */
SHARED_FUNCTION double link_share(const struct hold_search *search, int32_t row, int64_t at, bool balanced)
{
    const int32_t column = search->a.columns[at];
    const double share = entry_size(search, at) / diagonal_size(search, row),
                 square = share * (entry_size(search, at) / diagonal_size(search, column));
    if (balanced || !search->joined[column])
        return share;
    return square < CANCELLED * CANCELLED ? 0 : fmin(share, fmax(square, fmin(sqrt(square), LEAST_SQUARE)));
}

SHARED_FUNCTION bool leaves_cluster(const struct hold_search *search, int32_t root, int32_t column)
{
    const int32_t other = cluster_of(search, column);
    return other != root && (search->labels == NULL || search->labels[other] != search->labels[root]);
}

SHARED_FUNCTION void raise_trait(const struct hold_search *search, enum trait trait, int32_t root, double value)
{
    raise_shared(&search->traits[trait][root], value);
}

/* Its sum is no tie to the ground if an entry exceeds one of its two diagonal ones, as happens where units change. */
SHARED_FUNCTION void measure_unbalanced(const struct hold_search *search, int32_t row, int32_t root, double sum)
{
    const struct rows *const a = &search->a;
    const double own = diagonal_size(search, row);
    double load = 0, scaled_load = 0;
    bool one_unit = true;
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++) {
        const int32_t column = a->columns[at];
        if (column == row || leaves_cluster(search, root, column))
            continue;
        one_unit = one_unit && entry_size(search, at) <= own && entry_size(search, at) <= diagonal_size(search, column);
        load += entry_size(search, at);
        scaled_load += entry_size(search, at) / sqrt(diagonal_size(search, column));
    }
    raise_trait(search, TRAIT_GROUND, root, one_unit ? sum : 0);
    raise_trait(search, TRAIT_LOAD, root, load / own);
    raise_trait(search, TRAIT_SCALED_LOAD, root, scaled_load / sqrt(own));
}

SHARED_FUNCTION void measure_cluster(const struct hold_search *search, int64_t item)
{
    const struct rows *const a = &search->a;
    const int32_t row = (int32_t)(search->first + item), root = cluster_of(search, row);
    if (certain_hold(search, root) >= FIRM)
        return;
    const double sum = net_row_sum(search, row) / diagonal_size(search, row);
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        if (leaves_cluster(search, root, a->columns[at]))
            raise_trait(search, TRAIT_LINK, root, link_share(search, row, at, sum <= BALANCED));
    if (sum > BALANCED) {
        measure_unbalanced(search, row, root, sum);
    } else {
        raise_trait(search, TRAIT_GROUND, root, sum);
        raise_trait(search, TRAIT_BALANCE, root, 1);
    }
}

/* A cluster that nothing holds is singular, or grounded in a way that does not show. Neither hides an error. */
SHARED_FUNCTION void hold_cluster(const struct hold_search *search, int64_t item)
{
    const int32_t row = (int32_t)(search->first + item), root = cluster_of(search, row);
    const double certain = certain_hold(search, root);
    if (certain <= UNFELT || certain >= FIRM)
        return;
    if (search->traits[TRAIT_BALANCE][root] > 0 ||
        (1 - search->traits[TRAIT_LOAD][root] < FIRM && 1 - search->traits[TRAIT_SCALED_LOAD][root] < FIRM))
        note_hold(search, row, certain * diagonal_size(search, row));
}

/* ---- Widest paths ---- */

SHARED_FUNCTION void start_path(const struct hold_search *search, int64_t item)
{
    search->pending[item] = diagonal_size(search, search->first + item);
    search->row_sums[item] = net_row_sum(search, (int32_t)(search->first + item));
}

/* Joins the entries and row sums that reach the level. A row that has none waiting is not read. */
SHARED_FUNCTION void widen_path(const struct hold_search *search, int64_t item)
{
    const struct rows *const a = &search->a;
    const int32_t row = row_from_end(search, item), i = row - search->first;
    if (search->pending[i] < search->level)
        return;
    const double sum = search->row_sums[i];
    double below = sum < search->level ? larger_of(sum, DBL_MIN) : DBL_MIN;
    int32_t root = root_of(&search->components, row);
    if (sum >= search->level)
        components_join(&search->components, root, search->components.ground);
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++) {
        const double size = is_coupling(search, row, a->columns[at]) ? entry_size(search, at) : 0;
        if (size < search->level) {
            below = larger_of(below, size);
        } else if (size < search->last_level && !has_root(&search->components, a->columns[at], root)) {
            components_join(&search->components, root, a->columns[at]);
            root = root_of(&search->components, root);
        }
    }
    search->pending[i] = below;
}

SHARED_FUNCTION void hold_grounded(const struct hold_search *search, int64_t item)
{
    const int32_t row = (int32_t)(search->first + item);
    if (search->pending[item] > 0 && root_of(&search->components, row) == search->components.ground) {
        note_hold(search, row, search->level * sqrt(LEVEL_STEP));
        search->pending[item] = 0;
    }
    raise_shared(search->next_level, search->pending[item]);
}

#endif
