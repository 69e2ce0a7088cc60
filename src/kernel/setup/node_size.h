/* Passes that try out whether a matrix has so many unknowns to a node. */
#ifndef STARCG_KERNEL_SETUP_NODE_SIZE_H
#define STARCG_KERNEL_SETUP_NODE_SIZE_H

#include "kernel/setup/atomics.h"
#include "kernel/setup/rows.h"

/* A longer row is a hub's, and is not read. */
enum { HUB_ROW = 2000 };

/* Blocks of a scalar stencil are at most half full. Those of a system are fuller, even if its zeros were dropped. */
static const double LEAST_FILL = 0.55;

/* A sum counts as zero below this share of its terms' magnitudes. That allows for rounding and for a small mass. */
static const double ZERO_SUM = 0.02;

enum numbering {
    BY_NODE,    /* nodes begin at the multiples of their size */
    RAGGED,     /* nodes are runs of rows with one pattern */
    BY_UNKNOWN, /* all first unknowns come first, and so on */
};

struct node_trial {
    struct rows a;
    int64_t first, below, own; /* of the index map */
    const int64_t *ghosts;
    int32_t size;
    enum numbering numbering;
    int64_t samples;
    double *votes;   /* 1 for each sampled node that passes, and else 0 */
    int32_t *misfit; /* is set if BY_NODE and RAGGED disagree anywhere */
};

SHARED_FUNCTION int64_t index_on_all_ranks(const struct node_trial *trial, int64_t place)
{
    if (place >= trial->below && place < trial->below + trial->own)
        return trial->first + place - trial->below;
    return trial->ghosts[place < trial->below ? place : place - trial->own];
}

/* Whether two rows seem to have one pattern, by their lengths and three of their columns. */
SHARED_FUNCTION bool look_alike(const struct rows *a, int64_t first, int64_t second)
{
    const int64_t length = a->starts[first + 1] - a->starts[first];
    bool alike = length > 0 && length == a->starts[second + 1] - a->starts[second];
    for (int64_t i = 0; alike && i < 3; i++)
        alike =
            a->columns[a->starts[first] + i * (length - 1) / 2] == a->columns[a->starts[second] + i * (length - 1) / 2];
    return alike;
}

/* The row's place in its node. Far into a run, it is taken for the last. */
SHARED_FUNCTION int64_t unknown_of_row(const struct node_trial *trial, int64_t row)
{
    const int64_t farthest = 3 * (int64_t)trial->size - 1;
    int64_t first = row;
    if (trial->numbering != RAGGED)
        return trial->numbering == BY_NODE ? index_on_all_ranks(trial, row) % trial->size
                                           : row * trial->size / trial->a.count;
    while (first > 0 && row - first < farthest && look_alike(&trial->a, first - 1, first))
        first--;
    return (row - first) % trial->size;
}

/* The node of an entry's column, where all nodes are whole. */
SHARED_FUNCTION int64_t node_of_entry(const struct node_trial *trial, int64_t at)
{
    return index_on_all_ranks(trial, trial->a.columns[at]) / trial->size;
}

/* The share of their entries that the blocks of a node have, where all nodes are whole. */
SHARED_FUNCTION double block_fill(const struct node_trial *trial, int64_t first)
{
    const struct rows *const a = &trial->a;
    int64_t next[MAX_NODE_SIZE], blocks = 0;
    for (int32_t i = 0; i < trial->size; i++)
        next[i] = a->starts[first + i];
    for (;; blocks++) {
        int64_t least = INT64_MAX;
        for (int32_t i = 0; i < trial->size; i++)
            least = next[i] < a->starts[first + i + 1] ? min64(least, node_of_entry(trial, next[i])) : least;
        if (least == INT64_MAX)
            break;
        for (int32_t i = 0; i < trial->size; i++)
            while (next[i] < a->starts[first + i + 1] && node_of_entry(trial, next[i]) == least)
                next[i]++;
    }
    return (double)(a->starts[first + trial->size] - a->starts[first]) /
           (double)max64(blocks * trial->size * trial->size, 1);
}

/* Whether the row annuls the constant in the first unknowns of the nodes. */
SHARED_FUNCTION bool annuls_translation(const struct node_trial *trial, int64_t row)
{
    const struct rows *const a = &trial->a;
    double sum = 0, magnitude = 0;
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++) {
        const double value = unknown_of_row(trial, a->columns[at]) == 0 ? value_at(a, at).re : 0;
        sum += value;
        magnitude += fabs(value);
    }
    return fabs(sum) < ZERO_SUM * magnitude;
}

/* Whether a third of a first unknown's entries are the other unknowns', and the last is of a neighbouring node. */
SHARED_FUNCTION bool couples_unknowns(const struct node_trial *trial, int64_t row)
{
    const struct rows *const a = &trial->a;
    const int64_t nodes = a->count / trial->size, end = a->starts[row + 1];
    int64_t at = a->starts[row];
    bool found = false;
    for (; at < end && a->columns[at] < nodes; at++)
        found = found || a->columns[at] == a->columns[end - 1] - (trial->size - 1) * nodes;
    return found && 3 * (end - at) >= end - a->starts[row];
}

SHARED_FUNCTION bool is_system_node(const struct node_trial *trial, int64_t node)
{
    const struct rows *const a = &trial->a;
    int64_t first = trial->numbering == BY_UNKNOWN ? node : trial->below + node * trial->size;
    first -= trial->numbering == RAGGED ? unknown_of_row(trial, first) : 0;
    if (a->starts[first + trial->size] - a->starts[first] > (int64_t)HUB_ROW * trial->size)
        return false;
    const bool coupled = trial->numbering == RAGGED    ? look_alike(a, first, first + trial->size - 1)
                         : trial->numbering == BY_NODE ? block_fill(trial, first) >= LEAST_FILL
                                                       : couples_unknowns(trial, first);
    return coupled && annuls_translation(trial, first);
}

/* Whether the rows from this multiple of the size cannot be one node: they continue a run with one pattern that is not
 * two whole nodes, or they have little in common and none is a Dirichlet row. */
SHARED_FUNCTION bool is_misfit(const struct node_trial *trial, int64_t first)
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

SHARED_FUNCTION void vote_on_node(const struct node_trial *trial, int64_t i)
{
    const int64_t nodes = trial->own / trial->size;
    trial->votes[i] = is_system_node(trial, i * nodes / trial->samples + scrambled(i) % (nodes / trial->samples));
}

SHARED_FUNCTION void find_misfit(const struct node_trial *trial, int64_t node)
{
    if (LOAD_CACHED(trial->misfit) == 0 && is_misfit(trial, node * trial->size))
        STORE_SHARED(int32_t, trial->misfit, 1);
}

#endif
