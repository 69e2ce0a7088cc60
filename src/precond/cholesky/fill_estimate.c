#include "precond/cholesky/fill_estimate.h"

#include <math.h>

#include "base/memory.h"

/* The depth of the path is bounded, so that stamps fit a byte. */
enum { MOST_DEPTH = 60 };

/* A search may enter the nodes whose stamp is `open`. It gives them the next stamp, and their other neighbours the one
 * after that. */
struct search {
    const struct csr *graph;
    uint8_t *stamps;
    int32_t *queue;
    uint8_t open;
};

struct subgraph {
    int32_t size, boundary;
};

/* Appends the root's component to the queue, from `first` on. */
static struct subgraph search_from(const struct search *search, int32_t root, int32_t first, int32_t *level_ends)
{
    const struct csr *const graph = search->graph;
    const uint8_t open = search->open, reached = open + 1, bordering = open + 2;
    uint8_t *const stamps = search->stamps;
    int32_t end = first, boundary = 0;
    stamps[search->queue[end++] = root] = reached;
    for (int32_t next = first, level_end = end; next < end; next++) {
        for (int64_t at = graph->starts[search->queue[next]]; at < graph->starts[search->queue[next] + 1]; at++) {
            const int32_t other = graph->columns[at];
            if (stamps[other] == open) {
                stamps[search->queue[end++] = other] = reached;
            } else if (stamps[other] < open) {
                stamps[other] = bordering;
                boundary++;
            }
        }
        if (level_ends != NULL && next + 1 == level_end) {
            *level_ends++ = level_end;
            level_end = end;
        }
    }
    return (struct subgraph){end - first, boundary};
}

/* Opens the largest component, and gives a node at its rim. Isolated nodes make no fill, so they do not count among
 * the nodes that the component stands for. */
static int32_t open_largest(struct search *search, double *copies)
{
    int32_t first = 0, size = 0, connected = 0;
    for (int32_t node = 0, used = 0; node < search->graph->rows; node++) {
        const int32_t found = search->stamps[node] == search->open ? search_from(search, node, used, NULL).size : 0;
        if (found > size) {
            first = used;
            size = found;
        }
        used += found;
        connected += found > 1 ? found : 0;
    }
    search->open++;
    *copies = fmax(1, (double)connected / size);
    return search->queue[first + size - 1];
}

/* A separator's columns are dense, and reach the piece's boundary. */
static void add_front(double separator, double boundary, double copies, struct fill *fill)
{
    fill->entries += copies * separator * (boundary + (separator + 1) / 2);
    fill->operations += copies * (pow(boundary + separator, 3) - pow(boundary, 3)) / 3;
}

/* The level that holds the median node separates a piece, and the path goes on into the levels before it. */
static void dissect(struct search *search, double node_size, int32_t *level_ends, struct fill *fill)
{
    double copies = 1;
    int32_t root = open_largest(search, &copies);
    for (int32_t depth = 0; depth < MOST_DEPTH; depth++) {
        const struct subgraph piece = search_from(search, root, 0, level_ends);
        int32_t level = 0;
        while (2 * (int64_t)level_ends[level] <= piece.size && level_ends[level] < piece.size)
            level++;
        const int32_t near = level > 0 ? level_ends[level - 1] : 0, separator = level_ends[level] - near;
        add_front(node_size * separator, node_size * piece.boundary, copies, fill);
        if (near == 0)
            return;
        copies *= (double)(piece.size - separator) / near;
        search->open += 3;
        for (int32_t i = 0; i < near; i++)
            search->stamps[search->queue[i]] = search->open;
        root = search->queue[near - 1];
    }
}

starcg_status estimate_fill(const struct node_graph *graph, struct fill *fill)
{
    const int64_t nodes = graph->pattern.rows;
    struct search search = {&graph->pattern, allocate_zeroed(nodes, sizeof(uint8_t)), allocate(nodes, sizeof(int32_t)),
                            0};
    int32_t *const level_ends = allocate(nodes, sizeof *level_ends);
    const bool allocated = search.stamps != NULL && search.queue != NULL && level_ends != NULL;
    *fill = (struct fill){0, 0};
    if (allocated && nodes > 0)
        dissect(&search, graph->node_size, level_ends, fill);
    free(search.stamps);
    free(search.queue);
    free(level_ends);
    return allocated ? STARCG_OK : STARCG_NO_MEMORY;
}
