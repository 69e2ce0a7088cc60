/* Reverse Cuthill-McKee ordering (Cuthill and McKee, 1969; George, 1971). Each connected component is searched breadth
 * first from a pseudo-peripheral vertex, visiting neighbours by ascending degree. */
#include <stdlib.h>

#include "base/memory.h"
#include "sparse/ordering.h"

enum { LOOK_AHEAD = 8, SORTED_NEIGHBOURS = 64 };

struct search {
    const struct csr *matrix;
    int32_t *order;
    uint8_t *lengths; /* 1 + row length, capped at 255; 0 once the row is visited */
    bool sorts;
};

static uint8_t capped_length(const struct csr *matrix, int64_t row)
{
    return (uint8_t)min64(1 + matrix->starts[row + 1] - matrix->starts[row], UINT8_MAX);
}

/* Appends the row's unvisited neighbours to the queue, and gives its new end. */
static int64_t add_neighbours(const struct search *search, int64_t row, int64_t end)
{
    const struct csr *const matrix = search->matrix;
    const int64_t first = end;
    for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
        const int32_t column = matrix->columns[at];
        if (search->lengths[column] == 0)
            continue;
        int64_t place = end++;
        for (; end - first <= SORTED_NEIGHBOURS && place > first &&
               search->lengths[search->order[place - 1]] > search->lengths[column];
             place--)
            search->order[place] = search->order[place - 1];
        search->order[place] = column;
    }
    for (int64_t i = first; i < end; i++)
        search->lengths[search->order[i]] = 0;
    return end;
}

/* The same in any order, and with no branch that depends on the graph. */
static int64_t add_unsorted(const struct search *search, int64_t row, int64_t end)
{
    const struct csr matrix = *search->matrix;
    int32_t *const order = search->order;
    uint8_t *const lengths = search->lengths;
    for (int64_t at = matrix.starts[row], last = matrix.starts[row + 1]; at < last && end < matrix.rows; at++) {
        const int32_t column = order[end] = matrix.columns[at];
        end += lengths[column] != 0;
        lengths[column] = 0;
    }
    return end;
}

/* Breadth-first search from `root`. It fills `order` from `first` on, and gives the end. */
static int64_t search_from(const struct search *search, int32_t root, int64_t first)
{
    const struct csr *const matrix = search->matrix;
    int64_t end = first + 1;
    search->order[first] = root;
    search->lengths[root] = 0;
    for (int64_t next = first; next < end; next++) {
        __builtin_prefetch(&matrix->starts[search->order[min64(next + 2 * LOOK_AHEAD, end - 1)]]);
        __builtin_prefetch(&matrix->columns[matrix->starts[search->order[min64(next + LOOK_AHEAD, end - 1)]]]);
        end = (search->sorts ? add_neighbours : add_unsorted)(search, search->order[next], end);
    }
    return end;
}

/* The order has the nodes' first rows. */
static void reverse_and_expand(int64_t nodes, int32_t node_size, int32_t *order)
{
    for (int64_t low = 0, high = nodes - 1; low < high; low++, high--) {
        const int32_t row = order[low];
        order[low] = order[high];
        order[high] = row;
    }
    for (int64_t node = nodes - 1; node_size > 1 && node >= 0; node--)
        for (int32_t unknown = node_size - 1; unknown >= 0; unknown--)
            order[node * node_size + unknown] = order[node] + unknown;
}

/* Only the first row of each node is searched. The others count as visited. */
starcg_status order_by_levels(const struct csr *matrix, int32_t node_size, bool narrow, int32_t *order)
{
    const struct search search = {matrix, order, allocate_zeroed(matrix->rows, 1), narrow};
    if (search.lengths == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t row = 0; row < matrix->rows; row += node_size)
        search.lengths[row] = capped_length(matrix, row);
    for (int64_t row = 0, done = 0; row < matrix->rows; row++) {
        if (search.lengths[row] == 0)
            continue;
        /* A first search finds the starting vertex: the farthest row that has neighbours, which a Dirichlet row has
         * not. */
        const int64_t end = narrow ? search_from(&search, (int32_t)row, done) : done;
        int32_t edge = (int32_t)row;
        for (int64_t i = done; i < end; i++) {
            search.lengths[order[i]] = capped_length(matrix, order[i]);
            edge = search.lengths[order[i]] > 2 ? order[i] : edge;
        }
        done = search_from(&search, edge, done);
        if (search.lengths[row] != 0)
            done = search_from(&search, (int32_t)row, done);
    }
    reverse_and_expand(matrix->rows / node_size, node_size, order);
    free(search.lengths);
    return STARCG_OK;
}
