/* Some tasks, their steps, and the dependencies that follow from the handles which those read and write. */
#ifndef STARCG_RUNTIME_BATCH_TASK_GRAPH_H
#define STARCG_RUNTIME_BATCH_TASK_GRAPH_H

#include "runtime/batch/task.h"

/* It starts zeroed. */
struct task_graph {
    struct graph_node *nodes;
    struct graph_access *accesses;
    int64_t node_count, node_capacity, access_count, access_capacity;
};

/* Adds a step, in the order of submission. `task` names a new task that it begins, or is NULL. False if memory ran out.
 */
bool task_graph_add(struct task_graph *graph, const char *task, int32_t block, const struct task_spec *step);

/* In Graphviz's DOT, with each task as a cluster. */
starcg_status task_graph_write(const struct task_graph *graph, const char *path);

void task_graph_free(struct task_graph *graph);

#endif
