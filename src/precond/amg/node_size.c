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

enum numbering {
    BY_NODE,    /* nodes begin at the multiples of their size */
    RAGGED,     /* nodes are runs of rows with one pattern */
    BY_UNKNOWN, /* all first unknowns come first, and so on */
};

struct trial {
    struct rows a;
    const struct index_map *map;
    int32_t size;
    enum numbering numbering;
    _Atomic int64_t misfit; /* the first row at which BY_NODE and RAGGED disagree */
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

/* The row's place in its node. Far into a run, it is taken for the last. */
static int64_t unknown_of(const struct trial *trial, int64_t row)
{
    const int64_t farthest = 3 * (int64_t)trial->size - 1;
    int64_t first = row;
    if (trial->numbering != RAGGED)
        return trial->numbering == BY_NODE ? global_index(trial->map, row) % trial->size
                                           : row * trial->size / trial->a.count;
    while (first > 0 && row - first < farthest && look_alike(&trial->a, first - 1, first))
        first--;
    return (row - first) % trial->size;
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

/* Whether a third of a first unknown's entries are the other unknowns', and the last is of a neighbouring node. */
static bool couples_unknowns(const struct trial *trial, int64_t row)
{
    const struct rows *const a = &trial->a;
    const int64_t nodes = a->count / trial->size, end = a->starts[row + 1];
    int64_t at = a->starts[row];
    bool found = false;
    for (; at < end && a->columns[at] < nodes; at++)
        found = found || a->columns[at] == a->columns[end - 1] - (trial->size - 1) * nodes;
    return found && 3 * (end - at) >= end - a->starts[row];
}

static bool is_system_node(const struct trial *trial, int64_t node)
{
    const struct rows *const a = &trial->a;
    int64_t first = trial->numbering == BY_UNKNOWN ? node : trial->map->below + node * trial->size;
    first -= trial->numbering == RAGGED ? unknown_of(trial, first) : 0;
    if (a->starts[first + trial->size] - a->starts[first] > (int64_t)LONGEST_ROW * trial->size)
        return false;
    const bool coupled = trial->numbering == RAGGED    ? look_alike(a, first, first + trial->size - 1)
                         : trial->numbering == BY_NODE ? block_fill(trial, first) >= LEAST_FILL
                                                       : couples_unknowns(trial, first);
    return coupled && annuls_translation(trial, first);
}

static starcg_status try_sample(const starcg_matrix *matrix, const struct trial *trial, bool *fits)
{
    const int64_t nodes = own_rows(matrix) / trial->size, count = min64(SAMPLES, nodes);
    double votes[2] = {0, (double)count};
    for (int64_t i = 0; i < count; i++)
        votes[0] += is_system_node(trial, i * nodes / count + scrambled(i) % (nodes / count));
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

/* Across ranks, each must hold whole nodes that are numbered node by node. */
static starcg_status try_numbering(const starcg_matrix *matrix, int32_t size, enum numbering numbering, bool *fits)
{
    const struct csr *const csr = &matrix->csr;
    const struct index_map *const map = map_of(matrix);
    struct trial trial = {{csr->rows, csr->cols, 0, csr->starts, csr->columns, csr->values, 1, csr->parts},
                          map,
                          size,
                          numbering,
                          csr->rows};
    const bool readable = csr->starts != NULL && csr->node == HOST_NODE && csr->rows == csr->cols,
               divides = map->own % size == 0;
    bool barred = !readable || (numbering != RAGGED && !divides);
    if (numbering != BY_NODE && (rank_count(map->ranks) > 1 || size > MAX_AXES))
        return STARCG_OK;
    TRY(ranks_any(map->ranks, &barred));
    if (readable && !barred)
        TRY(try_sample(matrix, &trial, fits));
    if (*fits && numbering == RAGGED && divides) {
        trial.numbering = BY_NODE;
        parallel_for(csr->rows / size, ROW_GRAIN, find_misfit, &trial);
        *fits = trial.misfit < csr->rows;
    }
    return STARCG_OK;
}

starcg_status detect_node_size(const starcg_matrix *matrix, struct geometry *geometry)
{
    static const struct {
        int32_t size;
        enum numbering numbering;
    } trials[] = {{6, BY_NODE}, {3, RAGGED}, {3, BY_NODE}, {2, RAGGED}, {2, BY_NODE}, {3, BY_UNKNOWN}, {2, BY_UNKNOWN}};
    bool fits = false;
    for (size_t i = 0; !fits && i < sizeof trials / sizeof *trials; i++) {
        TRY(try_numbering(matrix, trials[i].size, trials[i].numbering, &fits));
        if (fits)
            *(trials[i].numbering == BY_NODE ? &geometry->node_size : &geometry->padded_size) = trials[i].size;
        geometry->by_unknown = fits && trials[i].numbering == BY_UNKNOWN;
    }
    return STARCG_OK;
}
