#include "precond/cholesky/elimination_order.h"

#include "base/error.h"
#include "base/memory.h"
#include "precond/cholesky/loader.h"
#include "precond/cholesky/upper_triangle.h"

/* The solves with the factor that CG makes for one right-hand side, with that of the error estimate. */
enum { USUAL_SUBSTITUTIONS = 3 };

static starcg_status order_nodes(const struct node_graph *graph, enum fill_ordering method, int64_t *nodes,
                                 struct fill *fill)
{
    const struct cholesky_module *module = NULL;
    struct upper_triangle pattern;
    TRY(load_cholesky_module(&module));
    starcg_status status = upper_triangle_create(&graph->pattern, &pattern);
    if (status == STARCG_OK)
        status = check_module_status(module->order(&pattern, method, nodes, fill));
    upper_triangle_free(&pattern);
    return status;
}

static starcg_status expand_nodes(const struct node_graph *graph, const int64_t *nodes, struct elimination_order *order)
{
    if (order->rows == NULL)
        order->rows = allocate(node_first_row(graph, graph->pattern.rows), sizeof *order->rows);
    if (order->rows == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t i = 0, step = 0; i < graph->pattern.rows; i++)
        for (int64_t row = node_first_row(graph, nodes[i]); row < node_first_row(graph, nodes[i] + 1); row++)
            order->rows[step++] = row;
    return STARCG_OK;
}

starcg_status try_elimination_order(const struct node_graph *graph, enum fill_ordering method,
                                    struct elimination_order *order)
{
    int64_t *const nodes = allocate(graph->pattern.rows, sizeof *nodes);
    const double size = graph->node_size;
    struct fill fill = {0, 0};
    starcg_status status = nodes != NULL ? order_nodes(graph, method, nodes, &fill) : STARCG_NO_MEMORY;
    fill = (struct fill){fill.entries * size * size, fill.operations * size * size * size};
    if (status == STARCG_OK && (order->rows == NULL || fill.operations < order->fill.operations)) {
        status = expand_nodes(graph, nodes, order);
        order->method = method;
        order->fill = fill;
    }
    free(nodes);
    return status;
}

static double seconds_with(const struct factoring_work *work, struct fill fill)
{
    return seconds_to_factor(work, fill) + USUAL_SUBSTITUTIONS * seconds_to_substitute(work, fill, 1);
}

/* If METIS fails or is missing, minimum degree stands. */
static starcg_status order_graph(const struct csr *matrix, const struct node_graph *graph,
                                 struct elimination_order *order)
{
    const struct cholesky_module *module = NULL;
    TRY(load_cholesky_module(&module));
    TRY(try_elimination_order(graph, MINIMUM_DEGREE, order));
    const struct factoring_work work = factoring_work_of(matrix, module->has_fast_blas());
    if (seconds_to_order(graph_size_of(&graph->pattern), NESTED_DISSECTION) +
            seconds_with(&work, fill_after_dissection(order->fill)) <
        seconds_with(&work, order->fill))
        try_elimination_order(graph, NESTED_DISSECTION, order);
    return STARCG_OK;
}

starcg_status find_elimination_order(const struct csr *matrix, struct elimination_order *order)
{
    struct node_graph graph;
    starcg_status status = node_graph_create(matrix, &graph);
    if (status == STARCG_OK)
        status = order_graph(matrix, &graph, order);
    node_graph_free(&graph);
    return status;
}

void elimination_order_free(struct elimination_order *order)
{
    free(order->rows);
    *order = (struct elimination_order){0};
}
