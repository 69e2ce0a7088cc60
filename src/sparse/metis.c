/* Ordering by METIS's multilevel recursive bisection (Karypis and Kumar, 1998). Bisection numbers the parts so that
 * consecutive ones are close in the graph, and so a block of several parts has a small boundary too. */
#include "base/error.h"
#include "sparse/ordering.h"

#ifdef HAVE_METIS
#include <metis.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/sums.h"

enum { PART_ROWS = 8192 };

struct graph {
    idx_t *starts, *neighbours, *parts;
    int64_t *places; /* where each part's rows go in the new order */
    int32_t *old_order;
};

/* Builds the adjacency lists. METIS needs a symmetric graph with no self-loops. */
static void list_edges(const struct csr *matrix, const struct graph *graph)
{
    idx_t count = graph->starts[0] = 0;
    for (int64_t row = 0; row < matrix->rows; graph->starts[++row] = count)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            if (matrix->columns[at] != row && csr_find(matrix, matrix->columns[at], row) >= 0)
                graph->neighbours[count++] = matrix->columns[at];
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* METIS's random generator is global */

static void unlock_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, unlock_in_child);
}

/* METIS traps two signals while it runs, and puts the handlers back without their flags and masks. */
static starcg_status gather_parts(const struct csr *matrix, const struct graph *graph, idx_t parts, int32_t *order)
{
    idx_t rows = (idx_t)matrix->rows, constraints = 1, cut = 0;
    struct sigaction on_abort, on_terminate;
    list_edges(matrix, graph);
    pthread_mutex_lock(&lock);
    sigaction(SIGABRT, NULL, &on_abort);
    sigaction(SIGTERM, NULL, &on_terminate);
    const int code = METIS_PartGraphRecursive(&rows, &constraints, graph->starts, graph->neighbours, NULL, NULL, NULL,
                                              &parts, NULL, NULL, NULL, &cut, graph->parts);
    sigaction(SIGABRT, &on_abort, NULL);
    sigaction(SIGTERM, &on_terminate, NULL);
    pthread_mutex_unlock(&lock);
    if (code != METIS_OK)
        return code == METIS_ERROR_MEMORY ? FAIL(STARCG_NO_MEMORY, "out of memory in METIS")
                                          : FAIL(STARCG_INVALID, "METIS failed on this matrix; use reorder rcm");
    for (int64_t row = 0; row < rows; row++)
        graph->places[graph->parts[row] + 1]++;
    for (idx_t part = 0; part < parts; part++)
        graph->places[part + 1] += graph->places[part];
    memcpy(graph->old_order, order, (size_t)rows * sizeof *order);
    for (int64_t i = 0; i < rows; i++)
        order[graph->places[graph->parts[graph->old_order[i]]]++] = graph->old_order[i];
    return STARCG_OK;
}

starcg_status order_by_parts(const struct csr *matrix, int32_t *order)
{
    const int64_t rows = matrix->rows, entries = matrix->starts[rows];
    const idx_t parts = (idx_t)1 << log2_up(divide_up(rows, PART_ROWS));
    if (parts == 1)
        return STARCG_OK;
    if (entries > IDX_MAX)
        return FAIL(STARCG_INVALID, "this METIS counts too few entries for the matrix; use reorder rcm");
    const struct graph graph = {allocate(rows + 1, sizeof(idx_t)), allocate(entries, sizeof(idx_t)),
                                allocate(rows, sizeof(idx_t)), allocate_zeroed(parts + 1, sizeof(int64_t)),
                                allocate(rows, sizeof(int32_t))};
    const starcg_status status = graph.starts && graph.neighbours && graph.parts && graph.places && graph.old_order
                                     ? gather_parts(matrix, &graph, parts, order)
                                     : STARCG_NO_MEMORY;
    free(graph.starts);
    free(graph.neighbours);
    free(graph.parts);
    free(graph.places);
    free(graph.old_order);
    return status;
}
#else
starcg_status order_by_parts(const struct csr *matrix, int32_t *order)
{
    (void)matrix, (void)order;
    return FAIL(STARCG_INVALID, "reorder metis needs METIS, and this starcg was built without it; use rcm");
}
#endif
