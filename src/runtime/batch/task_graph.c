#include "runtime/batch/task_graph.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/output.h"

struct graph_node {
    const char *task, *name;
    int32_t block;
};

struct graph_access {
    uintptr_t handle;
    int64_t node;
    bool writes;
};

bool task_graph_add(struct task_graph *graph, const char *task, int32_t block, const struct task_spec *step)
{
    if (!reserve(&graph->nodes, &graph->node_capacity, graph->node_count + 1, sizeof *graph->nodes) ||
        !reserve(&graph->accesses, &graph->access_capacity, graph->access_count + step->buffer_count + 1,
                 sizeof *graph->accesses))
        return false;
    for (int32_t i = 0; i < step->buffer_count; i++)
        graph->accesses[graph->access_count++] = (struct graph_access){
            (uintptr_t)step->buffers[i].handle, graph->node_count, (step->buffers[i].mode & STARPU_W) != 0};
    graph->nodes[graph->node_count++] = (struct graph_node){task, codelet_name(step->codelet), block};
    return true;
}

/* A user names their own codelets. Graphviz also expands entities. */
static void put_text(FILE *file, const char *text)
{
    for (; *text != '\0'; text++)
        if (*text == '&')
            fputs("&amp;", file);
        else
            fprintf(file, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", (unsigned char)*text < ' ' ? ' ' : *text);
}

static void put_nodes(FILE *file, const struct task_graph *graph)
{
    for (int64_t i = 0; i < graph->node_count; i++) {
        const struct graph_node *const node = &graph->nodes[i];
        if (node->task != NULL) {
            fprintf(file, "%s  subgraph cluster_%" PRId64 " {\n    label=\"", i > 0 ? "  }\n" : "", i);
            put_text(file, node->task);
            fputs("\";\n", file);
        }
        fprintf(file, "    step%" PRId64 " [label=\"", i);
        put_text(file, node->name);
        fprintf(file, "\\nblock %d\"];\n", node->block);
    }
    fputs(graph->node_count > 0 ? "  }\n" : "", file);
}

static void put_edge(FILE *file, const struct graph_access *from, const struct graph_access *to)
{
    if (from->node != to->node)
        fprintf(file, "  step%" PRId64 " -> step%" PRId64 "%s;\n", from->node, to->node,
                from->writes ? " [style=solid]" : "");
}

/* An access follows the last write of its handle, and a write also the reads since then. */
static int put_graph(FILE *file, const void *content)
{
    const struct task_graph *const graph = content;
    const struct graph_access *const accesses = graph->accesses;
    fputs("strict digraph iteration {\n  node [shape=box];\n  edge [style=dashed];\n", file);
    put_nodes(file, graph);
    for (int64_t i = 0, since = 0; i < graph->access_count; i++) {
        since = accesses[since].handle == accesses[i].handle ? since : i;
        for (int64_t before = since; before < i && (accesses[before].writes || accesses[i].writes); before++)
            put_edge(file, &accesses[before], &accesses[i]);
        since = accesses[i].writes ? i : since;
    }
    fputs("}\n", file);
    return 0;
}

static int by_handle_and_node(const void *first, const void *second)
{
    const struct graph_access *const a = first, *const b = second;
    if (a->handle != b->handle)
        return a->handle < b->handle ? -1 : 1;
    return a->node != b->node ? (a->node > b->node) - (a->node < b->node) : a->writes - b->writes;
}

starcg_status task_graph_write(const struct task_graph *graph, const char *path)
{
    struct task_graph sorted = *graph;
    if ((sorted.accesses = allocate(graph->access_count, sizeof *sorted.accesses)) == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t i = 0; i < graph->access_count; i++)
        sorted.accesses[i] = graph->accesses[i];
    qsort(sorted.accesses, (size_t)graph->access_count, sizeof *sorted.accesses, by_handle_and_node);
    const starcg_status status = write_output(path, put_graph, &sorted);
    free(sorted.accesses);
    return status;
}

void task_graph_free(struct task_graph *graph)
{
    free(graph->nodes);
    free(graph->accesses);
    *graph = (struct task_graph){0};
}
