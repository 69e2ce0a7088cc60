#include "precond/cholesky/node_graph.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* Compressing pays if it leaves at most this share of the rows. */
static const double WORTH_COMPRESSING = 0.8;

static bool continues_node(const struct csr *matrix, int64_t row)
{
    const int64_t *const starts = matrix->starts + row;
    return row > 0 && starts[1] - starts[0] == starts[0] - starts[-1] &&
           memcmp(matrix->columns + starts[0], matrix->columns + starts[-1],
                  (size_t)(starts[1] - starts[0]) * sizeof *matrix->columns) == 0;
}

/* A row's columns ascend, so those of one node are adjacent. */
static starcg_status connect_nodes(const struct csr *matrix, const int32_t *nodes, int64_t most_edges,
                                   struct node_graph *graph)
{
    struct csr *const pattern = &graph->pattern;
    pattern->starts = allocate(pattern->rows + 1, sizeof *pattern->starts);
    pattern->columns = allocate(most_edges, sizeof *pattern->columns);
    graph->first_rows = allocate(pattern->rows + 1, sizeof *graph->first_rows);
    if (pattern->starts == NULL || pattern->columns == NULL || graph->first_rows == NULL)
        return STARCG_NO_MEMORY;
    int64_t edges = 0;
    for (int32_t row = 0; row < matrix->rows; row++) {
        if (row > 0 && nodes[row] == nodes[row - 1])
            continue;
        graph->first_rows[nodes[row]] = row;
        const int64_t first = pattern->starts[nodes[row]] = edges;
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            if (edges == first || pattern->columns[edges - 1] != nodes[matrix->columns[at]])
                pattern->columns[edges++] = nodes[matrix->columns[at]];
    }
    graph->first_rows[pattern->rows] = (int32_t)matrix->rows;
    pattern->starts[pattern->rows] = edges;
    graph->node_size = sqrt((double)matrix->starts[matrix->rows] / (double)max64(edges, 1));
    return STARCG_OK;
}

starcg_status node_graph_create(const struct csr *matrix, struct node_graph *graph)
{
    int32_t *const nodes = allocate(matrix->rows, sizeof *nodes);
    int64_t count = 0, most_edges = 0;
    *graph = (struct node_graph){.pattern = {.rows = matrix->rows,
                                             .starts = matrix->starts,
                                             .columns = matrix->columns,
                                             .borrows_columns = true},
                                 .node_size = 1};
    if (nodes == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t row = 0; row < matrix->rows; row++) {
        if (!continues_node(matrix, row)) {
            count++;
            most_edges += matrix->starts[row + 1] - matrix->starts[row];
        }
        nodes[row] = (int32_t)(count - 1);
    }
    starcg_status status = STARCG_OK;
    if ((double)count <= WORTH_COMPRESSING * (double)matrix->rows) {
        graph->pattern = (struct csr){.rows = count};
        status = connect_nodes(matrix, nodes, most_edges, graph);
    }
    free(nodes);
    return status;
}

void node_graph_free(struct node_graph *graph)
{
    if (!graph->pattern.borrows_columns) {
        free(graph->pattern.starts);
        free(graph->pattern.columns);
    }
    free(graph->first_rows);
    *graph = (struct node_graph){0};
}
