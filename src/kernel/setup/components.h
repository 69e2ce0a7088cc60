/* The connected components of a graph, by a union-find that threads may share (Anderson and Woll, 1991). One more
 * vertex, the ground, follows the graph's own. */
#ifndef STARCG_KERNEL_SETUP_COMPONENTS_H
#define STARCG_KERNEL_SETUP_COMPONENTS_H

#include "kernel/setup/atomics.h"

struct components {
    int32_t *above; /* how far each vertex's parent lies above it, and 0 for a root; so zeros leave each vertex alone */
    int32_t ground;
};

/* The largest vertex of the component, so the ground if that is in it. While others join, it may be an earlier root.
 * Cached steps suffice, since a stale one still leads to an ancestor. */
SHARED_FUNCTION int32_t root_of(const struct components *components, int32_t vertex)
{
    for (;;) {
        const int32_t step = LOAD_CACHED(&components->above[vertex]);
        const int32_t next = step != 0 ? LOAD_CACHED(&components->above[vertex + step]) : 0;
        if (next == 0)
            return vertex + step;
        STORE_SHARED(int32_t, &components->above[vertex], step + next);
        vertex += step + next;
    }
}

SHARED_FUNCTION bool has_root(const struct components *components, int32_t vertex, int32_t root)
{
    return root_of(components, vertex) == root;
}

SHARED_FUNCTION void components_join(const struct components *components, int32_t first, int32_t second)
{
    for (;;) {
        first = root_of(components, first);
        second = root_of(components, second);
        const int32_t low = first < second ? first : second, high = first < second ? second : first;
        const int32_t step = low != high ? replace_zero(&components->above[low], high - low) : 0;
        if (step == 0)
            return;
        first = low + step;
        second = high;
    }
}

#endif
