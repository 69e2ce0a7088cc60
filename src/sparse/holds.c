/* Two searches, of which each row takes the weaker hold.
 *
 * Clusters are the components of the strong entries of D^-1/2 A D^-1/2. That search is free of units, and needs no row
 * to sum to zero, so it finds inclined penalties. But it sees only a contrast that comes in one jump.
 *
 * The widest path from a row to the ground is the one whose weakest entry is strongest. That search finds graded and
 * nested contrasts, where rows sum to zero away from the ground. It is the dearer one, and is left out unless the
 * diagonal is wide: the least diagonal entry is then a fair bound on those holds. */
#include "sparse/holds.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "sparse/components.h"
#include "sparse/curvature.h"
#include "sparse/floating.h"

/* Shares of the diagonal: an entry that is strong, a hold that is firm, a row sum that balances, and a link that
 * double precision cannot feel. */
static const double STRONG = 1e-2, FIRM = 1e-3, BALANCED = 1e-4, UNFELT = 1e-18;

/* A guess of s^2 goes no lower, so that it alone makes no matrix look singular. */
static const double LEAST_SQUARE = 1e-12;

/* Where no row sum confirms it, a scaled entry below this is what cancellation has left of a zero. */
static const double NOISE = 1e-11;

/* Widths of paths are told apart by this factor. */
static const double LEVEL_STEP = 16;

/* What is known of a cluster, at its root. Each is the largest over its rows, in shares of their diagonals. */
enum trait {
    TRAIT_LINK,        /* an entry that leaves the cluster */
    TRAIT_GROUND,      /* a row sum */
    TRAIT_BALANCE,     /* 1 if a row sums to zero; only then does a row sum mean a tie to the ground */
    TRAIT_LOAD,        /* the entries within the cluster together; below 1, it is diagonally dominant */
    TRAIT_SCALED_LOAD, /* the same after scaling */
    TRAIT_LABEL,       /* a global index, which names the cluster on all ranks */
    TRAITS
};

struct search {
    const struct csr *matrix;
    const struct diagonal *diagonal;
    struct range own;
    struct components components;
    double rounding;      /* the share of the diagonal up to which a row sum is zero */
    _Atomic bool *joined; /* whether a row is in a cluster with others */
    _Atomic double *traits[TRAITS];

    double level;      /* the width of the paths that are being followed */
    double last_level; /* the one before, down to which all entries are joined */
    double *pending;   /* for each owned row, its strongest entry below that; 0 once it has reached the ground */
    double *row_sums;  /* for each owned row */
    _Atomic double next_level;

    double *values; /* of the holds; 0 where a row is firmly held */
    _Atomic double contrast;
};

/* Without fmax's care for NaN, which costs a call. */
static inline double larger(double first, double second)
{
    return first > second ? first : second;
}

static inline double size_at(const struct csr *matrix, int64_t at)
{
    return matrix->parts == 1 ? fabs(matrix->values[at])
                              : fabs(matrix->values[2 * at]) + fabs(matrix->values[2 * at + 1]);
}

static double diagonal_at(const struct search *search, int64_t row)
{
    return fabs(search->diagonal->values[row]);
}

/* The columns of Dirichlet rows count as eliminated. */
static bool is_coupling(const struct search *search, int32_t row, int32_t column)
{
    return column != row && (search->diagonal->dirichlet == NULL || !search->diagonal->dirichlet[column]);
}

/* The magnitude of the row's sum, or 0 if that is rounding. */
static double row_sum(const struct search *search, int32_t row)
{
    const struct csr *const matrix = search->matrix;
    starcg_scalar sum = {search->diagonal->values[row], 0};
    for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
        if (is_coupling(search, row, matrix->columns[at]))
            sum = (starcg_scalar){sum.re + csr_value(matrix, at).re, sum.im + csr_value(matrix, at).im};
    const double size = fabs(sum.re) + fabs(sum.im);
    return size > search->rounding * diagonal_at(search, row) ? size : 0;
}

static void note_hold(struct search *search, int32_t row, double hold)
{
    double *const value = &search->values[row - search->own.begin];
    if (hold >= FIRM * diagonal_at(search, row) || (*value > 0 && *value < hold))
        return;
    *value = hold;
    atomic_raise(&search->contrast, diagonal_at(search, row) / hold);
}

/* In long stretches, so that threads seldom meet in the union-find. */
static void each_own_row(struct search *search, range_function *function)
{
    const int64_t rows = search->own.end - search->own.begin;
    parallel_for(rows, max64(ROW_GRAIN, divide_up(rows, 2 * (int64_t)parallel_threads())), function, search);
}

/* ---- Clusters ---- */

/* Of an entry and its mirror image, the one above the diagonal does, unless another rank has that. */
static void join_strong(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    const struct csr *const matrix = search->matrix;
    for (int32_t row = (int32_t)(search->own.begin + end - 1); row >= search->own.begin + begin; row--) {
        const double inverse = 1 / diagonal_at(search, row);
        int32_t root = root_of(&search->components, row);
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const int32_t column = matrix->columns[at];
            if ((column < row && column >= search->own.begin) || root_of(&search->components, column) == root ||
                size_at(matrix, at) * inverse * size_at(matrix, at) < STRONG * STRONG * diagonal_at(search, column) ||
                !is_coupling(search, row, column))
                continue;
            components_join(&search->components, row, column);
            atomic_store_explicit(&search->joined[row], true, memory_order_relaxed);
            atomic_store_explicit(&search->joined[column], true, memory_order_relaxed);
            root = root_of(&search->components, row);
        }
    }
}

static double label_of(const struct search *search, int32_t root)
{
    return rank_count(search->components.map->ranks) > 1 ? search->traits[TRAIT_LABEL][root] : root;
}

/* The part of a cluster's hold that further rows can only raise. */
static double certain_hold(const struct search *search, int32_t root)
{
    return larger(search->traits[TRAIT_LINK][root],
                  search->traits[TRAIT_BALANCE][root] > 0 ? search->traits[TRAIT_GROUND][root] : 0);
}

/* The share of a row's diagonal with which an entry to another cluster holds it. In a row that does not balance, the
 * two clusters may have other units, so only the scaled entry s can be trusted. The share is then s across a weak
 * interface and s^2 across a jump in the stiffness. */
static double link_share(const struct search *search, int32_t row, int64_t at, bool balanced)
{
    const int32_t column = search->matrix->columns[at];
    const double share = size_at(search->matrix, at) / diagonal_at(search, row),
                 square = share * (size_at(search->matrix, at) / diagonal_at(search, column));
    if (balanced || !search->joined[column])
        return share;
    return square < NOISE * NOISE ? 0 : fmin(share, fmax(square, fmin(sqrt(square), LEAST_SQUARE)));
}

static bool leaves_cluster(const struct search *search, int32_t root, int32_t column)
{
    const int32_t other = root_of(&search->components, column);
    return other != root && label_of(search, other) != label_of(search, root);
}

static void raise_trait(const struct search *search, enum trait trait, int32_t root, double value)
{
    if (value > search->traits[trait][root])
        atomic_raise(&search->traits[trait][root], value);
}

/* Its sum is no tie to the ground if an entry exceeds one of its two diagonal ones, as happens where units change. */
static void measure_unbalanced(const struct search *search, int32_t row, int32_t root, double sum)
{
    const struct csr *const matrix = search->matrix;
    const double own = diagonal_at(search, row);
    double load = 0, scaled_load = 0;
    bool one_unit = true;
    for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
        const int32_t column = matrix->columns[at];
        if (column == row || leaves_cluster(search, root, column))
            continue;
        one_unit = one_unit && size_at(matrix, at) <= own && size_at(matrix, at) <= diagonal_at(search, column);
        load += size_at(matrix, at);
        scaled_load += size_at(matrix, at) / sqrt(diagonal_at(search, column));
    }
    raise_trait(search, TRAIT_GROUND, root, one_unit ? sum : 0);
    raise_trait(search, TRAIT_LOAD, root, load / own);
    raise_trait(search, TRAIT_SCALED_LOAD, root, scaled_load / sqrt(own));
}

static void measure_clusters(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    const struct csr *const matrix = search->matrix;
    for (int32_t row = (int32_t)(search->own.begin + begin); row < search->own.begin + end; row++) {
        const int32_t root = root_of(&search->components, row);
        if (certain_hold(search, root) >= FIRM)
            continue;
        const double sum = row_sum(search, row) / diagonal_at(search, row);
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            if (leaves_cluster(search, root, matrix->columns[at]))
                raise_trait(search, TRAIT_LINK, root, link_share(search, row, at, sum <= BALANCED));
        if (sum > BALANCED) {
            measure_unbalanced(search, row, root, sum);
        } else {
            raise_trait(search, TRAIT_GROUND, root, sum);
            raise_trait(search, TRAIT_BALANCE, root, 1);
        }
    }
}

/* A cluster that nothing holds is singular, or grounded in a way that does not show. Neither hides an error. */
static void hold_clusters(void *context, int64_t begin, int64_t end)
{
    struct search *const search = context;
    for (int32_t row = (int32_t)(search->own.begin + begin); row < search->own.begin + end; row++) {
        const int32_t root = root_of(&search->components, row);
        const double certain = certain_hold(search, root);
        if (certain <= UNFELT || certain >= FIRM)
            continue;
        if (search->traits[TRAIT_BALANCE][root] > 0 ||
            (1 - search->traits[TRAIT_LOAD][root] < FIRM && 1 - search->traits[TRAIT_SCALED_LOAD][root] < FIRM))
            note_hold(search, row, certain * diagonal_at(search, row));
    }
}

static starcg_status search_clusters(struct search *search)
{
    const struct index_map *const map = search->components.map;
    for (int32_t trait = 0; trait < TRAITS; trait++)
        if ((search->traits[trait] = allocate_zeroed(map->count + 1, sizeof **search->traits)) == NULL)
            return STARCG_NO_MEMORY;
    if ((search->joined = allocate_zeroed(map->count, sizeof *search->joined)) == NULL)
        return STARCG_NO_MEMORY;
    each_own_row(search, join_strong);
    TRY(index_map_share(map, (void *)search->joined, 1, sizeof *search->joined));
    for (int32_t row = 0; rank_count(map->ranks) > 1 && row < map->count; row++)
        if (root_of(&search->components, row) == row)
            search->traits[TRAIT_LABEL][row] = (double)global_index(map, row);
    TRY(components_spread(&search->components, search->traits[TRAIT_LABEL]));
    each_own_row(search, measure_clusters);
    for (int32_t trait = 0; trait < TRAIT_LABEL; trait++)
        TRY(components_spread(&search->components, search->traits[trait]));
    each_own_row(search, hold_clusters);
    return STARCG_OK;
}

/* ---- Widest paths ---- */

static void start_paths(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    for (int64_t i = begin; i < end; i++) {
        search->pending[i] = diagonal_at(search, search->own.begin + i);
        search->row_sums[i] = row_sum(search, (int32_t)(search->own.begin + i));
    }
}

/* Joins the entries and row sums that reach the level. A row that has none waiting is not read. */
static void widen_paths(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    const struct csr *const matrix = search->matrix;
    for (int64_t i = end - 1; i >= begin; i--) {
        const int32_t row = (int32_t)(search->own.begin + i);
        if (search->pending[i] < search->level)
            continue;
        const double sum = search->row_sums[i];
        double below = sum < search->level ? larger(sum, DBL_MIN) : DBL_MIN;
        int32_t root = root_of(&search->components, row);
        if (sum >= search->level)
            components_join(&search->components, root, ground_of(&search->components));
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const double size = is_coupling(search, row, matrix->columns[at]) ? size_at(matrix, at) : 0;
            if (size < search->level) {
                below = larger(below, size);
            } else if (size < search->last_level && root_of(&search->components, matrix->columns[at]) != root) {
                components_join(&search->components, root, matrix->columns[at]);
                root = root_of(&search->components, root);
            }
        }
        search->pending[i] = below;
    }
}

static void hold_grounded(void *context, int64_t begin, int64_t end)
{
    struct search *const search = context;
    double next = 0;
    for (int64_t i = begin; i < end; i++) {
        const int32_t row = (int32_t)(search->own.begin + i);
        if (search->pending[i] > 0 && root_of(&search->components, row) == ground_of(&search->components)) {
            note_hold(search, row, search->level * sqrt(LEVEL_STEP));
            search->pending[i] = 0;
        }
        next = larger(next, search->pending[i]);
    }
    atomic_raise(&search->next_level, next);
}

/* Paths far narrower than the least diagonal entry are weak after scaling too, and so are left to the clusters. */
static starcg_status search_paths(struct search *search)
{
    const struct index_map *const map = search->components.map;
    components_free(&search->components);
    TRY(components_create(map, &search->components));
    search->pending = allocate(map->own, sizeof *search->pending);
    search->row_sums = allocate(map->own, sizeof *search->row_sums);
    if (search->pending == NULL || search->row_sums == NULL)
        return STARCG_NO_MEMORY;
    each_own_row(search, start_paths);
    search->level = INFINITY;
    for (double widest = search->diagonal->largest; widest > fmax(FIRM * search->diagonal->smallest, DBL_MIN);) {
        search->last_level = search->level;
        search->level = widest / LEVEL_STEP;
        search->next_level = 0;
        each_own_row(search, widen_paths);
        TRY(components_spread_ground(&search->components));
        each_own_row(search, hold_grounded);
        widest = search->next_level;
        TRY(ranks_combine(map->ranks, &widest, 1, COMBINE_MAX));
    }
    return STARCG_OK;
}

static starcg_status search_both(const starcg_matrix *matrix, struct search *search, double *contrast)
{
    TRY(components_create(map_of(matrix), &search->components));
    TRY(search_clusters(search));
    if (search->diagonal->largest > WIDE_DIAGONAL * search->diagonal->smallest)
        TRY(search_paths(search));
    *contrast = search->contrast;
    return ranks_combine(map_of(matrix)->ranks, contrast, 1, COMBINE_MAX);
}

static starcg_status find_above(const starcg_matrix *matrix, const struct diagonal *diagonal, double rounding,
                                struct holds *holds)
{
    *holds = (struct holds){.values = allocate_zeroed(own_rows(matrix), sizeof *holds->values)};
    if (holds->values == NULL)
        return STARCG_NO_MEMORY;
    struct search search = {.matrix = &matrix->csr,
                            .diagonal = diagonal,
                            .own = own_range(matrix),
                            .rounding = rounding,
                            .values = holds->values};
    const starcg_status status = search_both(matrix, &search, &holds->contrast);
    components_free(&search.components);
    for (int32_t trait = 0; trait < TRAITS; trait++)
        free((void *)search.traits[trait]);
    free((void *)search.joined);
    free(search.pending);
    free(search.row_sums);
    if (status != STARCG_OK || holds->contrast == 0)
        holds_free(holds);
    for (int64_t row = 0; holds->values != NULL && row < own_rows(matrix); row++)
        holds->values[row] = holds->values[row] > 0 ? holds->values[row] : INFINITY;
    holds->known = status == STARCG_OK;
    return status;
}

/* Entries with few digits leave row sums that are no ties to the ground. */
starcg_status find_holds(const starcg_matrix *matrix, const struct diagonal *diagonal, struct holds *holds)
{
    double rounding = 0;
    TRY(find_above(matrix, diagonal, ROW_SUM_ROUNDING, holds));
    if (holds->contrast > 0)
        TRY(find_rounding_of_entries(matrix, &rounding));
    if (rounding <= ROW_SUM_ROUNDING)
        return STARCG_OK;
    holds_free(holds);
    return find_above(matrix, diagonal, 4 * rounding, holds);
}

void holds_free(struct holds *holds)
{
    free(holds->values);
    *holds = (struct holds){0};
}
