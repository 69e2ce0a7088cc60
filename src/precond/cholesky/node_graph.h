/* The graph of a matrix, compressed (Ashcraft, 1995): consecutive rows with one pattern, such as the unknowns of a mesh
 * node, are one vertex. With three to a node, an ordering then sees a ninth of the edges. */
#ifndef STARCG_PRECOND_CHOLESKY_NODE_GRAPH_H
#define STARCG_PRECOND_CHOLESKY_NODE_GRAPH_H

#include "sparse/csr.h"

struct node_graph {
    struct csr pattern;  /* of the nodes, with their loops; it has no values */
    int32_t *first_rows; /* of each node, and one more; NULL if `pattern` is a view of the matrix */
    double node_size;    /* the mean, weighted by the entries */
};

/* The graph may be a view of the matrix, which must then outlast it. Free it after a failure too. */
starcg_status node_graph_create(const struct csr *matrix, struct node_graph *graph);

void node_graph_free(struct node_graph *graph);

static inline int64_t node_first_row(const struct node_graph *graph, int64_t node)
{
    return graph->first_rows != NULL ? graph->first_rows[node] : node;
}

#endif
