/* Passes that group nodes into aggregates. Aggregates grow from a distance-2 maximal independent set, or MIS-2, of the
 * graph of mutually strong connections (Bell, Dalton and Olson, 2012).
 *
 * The set's members are the roots. They are chosen in parallel rounds by hashed keys, and are the nodes that a serial
 * greedy search in descending order of key would choose. A root's neighbours join its aggregate, and each remaining
 * node joins the aggregate to which it is most strongly connected. */
#ifndef STARCG_KERNEL_SETUP_AGGREGATION_H
#define STARCG_KERNEL_SETUP_AGGREGATION_H

#include "kernel/setup/spectrum.h"

enum { MAX_NULLSPACE = 12 }; /* the most near-nullspace vectors, and the most unknowns of a node */

/* Condenses a matrix with `node_size` unknowns per node into one with a row per node. Each entry is the Frobenius norm
 * of a block of D^-1/2 A D^-1/2. */
struct merging {
    struct strength strength;
    int32_t node_size;
    struct rows nodes; /* while its columns are NULL, the pass only stores each row's length in `starts` */
};

SHARED_FUNCTION void merge_node(const struct merging *call, int64_t node)
{
    const struct rows *const a = &call->strength.a;
    const int32_t size = call->node_size;
    const int64_t *const starts = a->starts + node * size;
    int64_t next[MAX_NULLSPACE], count = 0;
    for (int32_t i = 0; i < size; i++)
        next[i] = starts[i];
    for (;; count++) {
        int32_t least = INT32_MAX;
        for (int32_t i = 0; i < size; i++)
            least = next[i] < starts[i + 1] && a->columns[next[i]] < least ? a->columns[next[i]] : least;
        if (least == INT32_MAX)
            break;
        const int32_t neighbour = least / size;
        double sum = 0;
        for (int32_t i = 0; i < size; i++)
            for (; next[i] < starts[i + 1] && a->columns[next[i]] < (neighbour + 1) * size; next[i]++)
                if (call->nodes.columns != NULL)
                    sum += square_of(
                        number_times(call->strength.roots[node * size + i] * call->strength.roots[a->columns[next[i]]],
                                     value_at(a, next[i])));
        if (call->nodes.columns != NULL) {
            call->nodes.columns[call->nodes.starts[node] + count] = neighbour;
            call->nodes.values[call->nodes.starts[node] + count] = sqrt(sum);
        }
    }
    if (call->nodes.columns == NULL)
        call->nodes.starts[node] = count;
}

/* Each entry's strength of connection is coded in a byte, which is 0 for a weak connection. Otherwise the low bits give
 * the strength relative to the row's strongest, from 1 to CONNECTION_STEPS, and MUTUAL says that the connection is
 * strong for the column's node too. */
enum { CONNECTION_STEPS = 127, MUTUAL = 128 };

enum mis2_state { NO_ROOT, NEW_ROOT, ROOT };

struct aggregation {
    struct strength nodes;
    double threshold;            /* a connection is strong from this fraction of the node's strongest */
    uint8_t *strong_connections; /* the coded strength of each entry */
    uint32_t *keys;              /* the MIS-2 priority of each undecided node; 0 for the others */
    uint32_t *hub_keys;          /* for each hub, the largest key within distance 1 */
    int64_t key_shift;           /* added to a node's local index to give its global one */
    uint8_t *standings;
    uint8_t *is_vertex; /* for vertices.h; else NULL */
    volatile int32_t *undecided;
    int64_t *roots_before;
    int64_t roots_below; /* the number of roots on lower ranks */
    int32_t *aggregates; /* each node's aggregate, numbered from 1, with 0 for none */
    int32_t *joined;     /* the same after a round of joining */
};

/* Codes the strength of the node's connections. Only a node with a mutually strong one may become a root. */
SHARED_FUNCTION void mark_strong_connections(const struct aggregation *call, int64_t node)
{
    const struct strength *const nodes = &call->nodes;
    const double own = nodes->strongest[node], steps = own > 0 ? (CONNECTION_STEPS - 1) / own : 0;
    int32_t all = 0;
    for (int64_t at = nodes->a.starts[node]; at < nodes->a.starts[node + 1]; at++) {
        const int32_t column = nodes->a.columns[at];
        const double strength =
                         size_at(&nodes->a, at, nodes->roots[node]) * nodes->roots[column] * may_connect(nodes, at),
                     other = nodes->strongest[column];
        const bool strong = column != node && own > 0 && other > 0 && strength >= call->threshold * own;
        const int32_t connection =
            strong ? (1 + (int32_t)(strength * steps)) | (strength >= call->threshold * other ? MUTUAL : 0) : 0;
        call->strong_connections[at] = (uint8_t)connection;
        all |= connection;
    }
    call->keys[node] = all & MUTUAL ? 1 + scrambled(node + call->key_shift) : 0;
    call->standings[node] = NO_ROOT;
}

/* The largest key of the node and its mutually strong neighbours. */
SHARED_FUNCTION uint32_t largest_around(const struct aggregation *call, int64_t node)
{
    uint32_t largest = call->keys[node];
    for (int64_t at = call->nodes.a.starts[node]; at < call->nodes.a.starts[node + 1]; at++) {
        const uint32_t key = call->keys[call->nodes.a.columns[at]] & -(uint32_t)(call->strong_connections[at] / MUTUAL);
        largest = key > largest ? key : largest;
    }
    return largest;
}

/* A hub's row is read once a round, and not once for each of its neighbours, which would take quadratic time. */
SHARED_FUNCTION bool is_hub(const struct aggregation *call, int64_t node)
{
    const int64_t longest_row = 128;
    return call->nodes.a.starts[node + 1] - call->nodes.a.starts[node] > longest_row;
}

SHARED_FUNCTION void mis2_read_hub(const struct aggregation *call, int64_t node)
{
    if (is_hub(call, node))
        call->hub_keys[node] = largest_around(call, node);
}

SHARED_FUNCTION uint32_t nearby_key(const struct aggregation *call, int64_t node)
{
    return is_hub(call, node) ? call->hub_keys[node] : largest_around(call, node);
}

/* An undecided node becomes a root if it has the largest key within distance 2. */
SHARED_FUNCTION void mis2_select(const struct aggregation *call, int64_t node)
{
    const struct rows *const a = &call->nodes.a;
    const uint32_t key = call->keys[node];
    if (key == 0)
        return;
    bool outranked = nearby_key(call, node) > key;
    for (int64_t at = a->starts[node]; !outranked && at < a->starts[node + 1]; at++)
        outranked = call->strong_connections[at] >= MUTUAL && nearby_key(call, a->columns[at]) > key;
    if (!outranked)
        call->standings[node] = NEW_ROOT;
    else if (*call->undecided == 0)
        *call->undecided = 1;
}

/* Clears the keys of all nodes within distance 2 of a new root. Several roots may clear the same key, which is a benign
 * race. */
SHARED_FUNCTION void mis2_exclude_neighbors(const struct aggregation *call, int64_t node)
{
    const struct rows *const a = &call->nodes.a;
    if (call->standings[node] != NEW_ROOT)
        return;
    call->standings[node] = ROOT;
    call->keys[node] = 0;
    for (int64_t at = a->starts[node]; at < a->starts[node + 1]; at++) {
        const int32_t next = a->columns[at];
        if (call->strong_connections[at] < MUTUAL)
            continue;
        call->keys[next] = 0;
        for (int64_t on = a->starts[next]; on < a->starts[next + 1]; on++)
            call->keys[next + ((a->columns[on] - next) & -(call->strong_connections[on] / MUTUAL))] = 0;
    }
}

SHARED_FUNCTION void count_root(const struct aggregation *call, int64_t node)
{
    call->roots_before[node] = call->standings[node] == ROOT;
}

/* Stores each root's global aggregate number in its key, for join_root. */
SHARED_FUNCTION void number_root(const struct aggregation *call, int64_t node)
{
    call->keys[node] = call->standings[node] == ROOT ? (uint32_t)(call->roots_below + call->roots_before[node]) + 1 : 0;
}

/* A root and its mutually strong neighbours form the core of its aggregate. */
SHARED_FUNCTION void join_root(const struct aggregation *call, int64_t node)
{
    call->aggregates[node] = (int32_t)largest_around(call, node);
}

enum { MAX_CANDIDATES = 28, CANDIDATE_SLOTS = 32, MAX_AGGREGATE_WEIGHT = 1 << 20 };

/* The first MAX_CANDIDATES aggregates among a node's neighbours, each with its weight: the sum of the strengths of the
 * node's connections to it. `numbers` is an open-addressing hash table from an aggregate to its index here. Index 0
 * stands for no aggregate, and absorbs those that do not fit. */
struct aggregate_weights {
    int32_t count;
    int32_t aggregates[MAX_CANDIDATES + 1], sums[MAX_CANDIDATES + 1];
    uint8_t numbers[CANDIDATE_SLOTS];
};

SHARED_FUNCTION void clear_aggregate_weights(struct aggregate_weights *weights)
{
    weights->count = weights->aggregates[0] = weights->sums[0] = 0;
    for (int32_t slot = 0; slot < CANDIDATE_SLOTS; slot++)
        weights->numbers[slot] = 0;
}

/* Adds a connection to an aggregate's weight, and returns the aggregate's index. Whether the aggregate is new is
 * unpredictable, so that case is handled without a branch. */
SHARED_FUNCTION int32_t add_aggregate_weight(struct aggregate_weights *weights, int32_t aggregate, int32_t connection)
{
    uint32_t slot = (uint32_t)aggregate * 0x9e3779b1U / (UINT32_MAX / CANDIDATE_SLOTS + 1);
    while (weights->numbers[slot] * (int64_t)(weights->aggregates[weights->numbers[slot]] ^ aggregate) != 0)
        slot = (slot + 1) % CANDIDATE_SLOTS;
    const int32_t is_new = (weights->numbers[slot] == 0) & (aggregate != 0) & (weights->count < MAX_CANDIDATES);
    weights->sums[weights->count < MAX_CANDIDATES ? weights->count + 1 : 0] = 0;
    weights->count += is_new;
    const int32_t number = weights->numbers[slot] | (-is_new & weights->count);
    weights->numbers[slot] = (uint8_t)number;
    weights->aggregates[number] = aggregate;
    weights->sums[number] = (int32_t)min64(weights->sums[number] + connection % MUTUAL, MAX_AGGREGATE_WEIGHT);
    return number;
}

/* A node without an aggregate joins the neighbouring one of the largest weight, if there is one. */
SHARED_FUNCTION void join_aggregate(const struct aggregation *call, int64_t node)
{
    struct aggregate_weights weights;
    int32_t best = 1;
    call->joined[node] = call->aggregates[node];
    if (call->aggregates[node] != 0)
        return;
    clear_aggregate_weights(&weights);
    for (int64_t at = call->nodes.a.starts[node]; at < call->nodes.a.starts[node + 1]; at++)
        add_aggregate_weight(&weights,
                             call->aggregates[call->nodes.a.columns[at]] & -(call->strong_connections[at] != 0),
                             call->strong_connections[at]);
    for (int32_t i = 2; i <= weights.count; i++)
        best = weights.sums[i] > weights.sums[best] ? i : best;
    call->joined[node] = weights.count > 0 ? weights.aggregates[best] : 0;
}

#endif
