#include "precond/amg/node_size.h"

#include "base/error.h"
#include "base/parallel.h"
#include "kernel/setup/coordinates.h"

/* A longer row is a hub's, and is not read. */
enum { SAMPLES = 48, LONGEST_ROW = 2000 };

/* Blocks of a scalar stencil are at most half full. Those of a system are fuller, even if its zeros were dropped. */
static const double LEAST_FILL = 0.55;

/* A sum counts as zero below this share of its terms' magnitudes. That allows for rounding and for a small mass. */
static const double ZERO_SUM = 0.02;

/* The share of the sample that must pass. Nodes next to supports do not. */
static const double QUORUM = 0.4;

struct trial {
    struct rows a;
    const struct index_map *map;
    int32_t size;
    bool ragged;            /* nodes are runs of rows with one pattern; else they begin at multiples of the size */
    _Atomic int64_t misfit; /* the first row at which those two disagree */
};

/* Whether two rows seem to have one pattern, by their lengths and three of their columns. */
static bool look_alike(const struct rows *a, int64_t first, int64_t second)
{
    const int64_t length = a->starts[first + 1] - a->starts[first];
    bool alike = length > 0 && length == a->starts[second + 1] - a->starts[second];
    for (int64_t i = 0; alike && i < 3; i++)
        alike =
            a->columns[a->starts[first] + i * (length - 1) / 2] == a->columns[a->starts[second] + i * (length - 1) / 2];
    return alike;
}

/* The row's place in its node. */
static int64_t unknown_of(const struct trial *trial, int64_t row)
{
    int64_t first = row;
    while (trial->ragged && first > 0 && row - first < 2 * trial->size && look_alike(&trial->a, first - 1, first))
        first--;
    return (trial->ragged ? row - first : global_index(trial->map, row)) % trial->size;
}

/* The node of an entry's column, where all nodes are whole. */
static int64_t node_of(const struct trial *trial, int64_t at)
{
    return global_index(trial->map, trial->a.columns[at]) / trial->size;
}

/* The share of their entries that the blocks of a node have, where all nodes are whole. */
static double block_fill(const struct trial *trial, int64_t first)
{
    const struct rows *const a = &trial->a;
    int64_t next[MAX_NODE_SIZE], blocks = 0;
    for (int32_t i = 0; i < trial->size; i++)
        next[i] = a->starts[first + i];
    for (;; blocks++) {
        int64_t least = INT64_MAX;
        for (int32_t i = 0; i < trial->size; i++)
            least = next[i] < a->starts[first + i + 1] ? min64(least, node_of(trial, next[i])) : least;
        if (least == INT64_MAX)
            break;
        for (int32_t i = 0; i < trial->size; i++)
            while (next[i] < a->starts[first + i + 1] && node_of(trial, next[i]) == least)
                next[i]++;
    }
    return (double)(a->starts[first + trial->size] - a->starts[first]) /
           (double)max64(blocks * trial->size * trial->size, 1);
}

/* Whether the row annuls the constant in the first unknowns of the nodes. */
static bool annuls_translation(const struct trial *trial, int64_t row)
{
    const struct rows *const a = &trial->a;
    double sum = 0, magnitude = 0;
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++) {
        const double value = unknown_of(trial, a->columns[at]) == 0 ? value_at(a, at).re : 0;
        sum += value;
        magnitude += fabs(value);
    }
    return fabs(sum) < ZERO_SUM * magnitude;
}

static starcg_status try_size(const starcg_matrix *matrix, const struct trial *trial, bool *fits)
{
    const struct range own = own_range(matrix);
    const int64_t nodes = own_rows(matrix) / trial->size, count = min64(SAMPLES, nodes);
    double votes[2] = {0, (double)count};
    for (int64_t i = 0; i < count; i++) {
        int64_t first = own.begin + (i * nodes / count + scrambled(i) % (nodes / count)) * trial->size;
        first -= trial->ragged ? unknown_of(trial, first) : 0;
        votes[0] +=
            trial->a.starts[first + trial->size] - trial->a.starts[first] <= (int64_t)LONGEST_ROW * trial->size &&
            (trial->ragged ? look_alike(&trial->a, first, first + trial->size - 1)
                           : block_fill(trial, first) >= LEAST_FILL) &&
            annuls_translation(trial, first);
    }
    TRY(ranks_combine(map_of(matrix)->ranks, votes, 2, COMBINE_SUM));
    *fits = votes[0] > QUORUM * votes[1];
    return STARCG_OK;
}

/* Whether the rows from this multiple of the size cannot be one node: they continue a run with one pattern that is not
 * two whole nodes, or they have little in common and none is a Dirichlet row. */
static bool is_misfit(const struct trial *trial, int64_t first)
{
    const struct rows *const a = &trial->a;
    const bool alike = look_alike(a, first, first + trial->size - 1);
    bool coupled = true;
    if (first > 0 && look_alike(a, first - 1, first))
        return !alike || !look_alike(a, first - trial->size, first);
    for (int64_t row = first; row < first + trial->size; row++)
        coupled = coupled && a->starts[row + 1] - a->starts[row] > 1;
    return !alike && coupled && block_fill(trial, first) < LEAST_FILL;
}

static void find_misfit(void *context, int64_t begin, int64_t end)
{
    struct trial *const trial = context;
    for (int64_t node = begin; node < end && trial->misfit == trial->a.count; node++)
        if (is_misfit(trial, node * trial->size))
            atomic_lower(&trial->misfit, node * trial->size);
}

/* Whether single unknowns were removed from nodes of this size. */
static starcg_status try_ragged(const starcg_matrix *matrix, struct trial *trial, bool *fits)
{
    trial->ragged = true;
    TRY(try_size(matrix, trial, fits));
    if (*fits && trial->a.count % trial->size == 0) {
        parallel_for(trial->a.count / trial->size, ROW_GRAIN, find_misfit, trial);
        *fits = trial->misfit < trial->a.count;
    }
    trial->ragged = false;
    return STARCG_OK;
}

/* Across ranks, each must hold whole nodes. */
starcg_status detect_node_size(const starcg_matrix *matrix, struct geometry *geometry)
{
    static const int32_t sizes[] = {6, 3, 2};
    const struct csr *const csr = &matrix->csr;
    const struct index_map *const map = map_of(matrix);
    const bool readable = csr->starts != NULL && csr->node == HOST_NODE && csr->rows == csr->cols;
    for (size_t i = 0; readable && i < sizeof sizes / sizeof *sizes; i++) {
        struct trial trial = {
            {csr->rows, csr->cols, csr->starts[csr->rows], csr->starts, csr->columns, csr->values, 1, csr->parts},
            map,
            sizes[i],
            false,
            csr->rows};
        bool fits = false, cut = map->own % sizes[i] != 0;
        if (rank_count(map->ranks) == 1 && sizes[i] <= MAX_AXES)
            TRY(try_ragged(matrix, &trial, &fits));
        if (fits) {
            geometry->padded_size = sizes[i];
            break;
        }
        TRY(ranks_any(map->ranks, &cut));
        if (!cut)
            TRY(try_size(matrix, &trial, &fits));
        if (fits) {
            geometry->node_size = sizes[i];
            break;
        }
    }
    return STARCG_OK;
}
