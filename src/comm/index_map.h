/* A rank's view of indices that are cut over the ranks: its own, and the ghosts that it needs of the others'. They are
 * numbered in ascending order, so ghosts come both before and after the own. Such a number is a place. */
#ifndef STARCG_COMM_INDEX_MAP_H
#define STARCG_COMM_INDEX_MAP_H

#include "comm/ranks.h"

struct window {
    starcg_ranks *ranks;
    int64_t *cuts;
    int64_t first;             /* the index of the first that is the rank's own */
    int64_t below, own, count; /* the ghosts before those; those; and all places */
    struct parcels ghosts;     /* their indices, by owner */
    struct parcels offers;     /* the indices that each other rank has as ghosts */
};

/* That of a process with no ranks. */
static const struct window ALONE = {0};

/* Indices in any order, and with repeats. It starts zeroed. */
struct index_list {
    int64_t *indices;
    int64_t count, capacity;
    bool failed;
};

/* Adds an index, unless it lies in the rank's own cut. */
void list_if_foreign(struct index_list *list, const starcg_ranks *ranks, const int64_t *cuts, int64_t index);

/* Takes the list over, and copies the cuts, which are multiples of `run`. The ghosts come in whole runs too. Free it
 * after a failure too. */
starcg_status window_create(starcg_ranks *ranks, const int64_t *cuts, struct index_list list, int32_t run,
                            struct window *window);

void window_free(struct window *window);

static inline bool window_owns(const struct window *window, int64_t place)
{
    return place >= window->below && place < window->below + window->own;
}

/* Of all ranks. */
static inline int64_t window_total(const struct window *window)
{
    return window->cuts[rank_count(window->ranks)];
}

/* The first of the ranks that own most. */
int32_t window_largest_rank(const struct window *window);

/* Whether the ghosts come in whole runs of this length. */
bool window_has_runs(const struct window *window, int32_t run);

int64_t window_index(const struct window *window, int64_t place);

/* -1 if the index is outside the window. */
int64_t window_place(const struct window *window, int64_t index);

/* Sets the ghosts of an array to their owners' values. It has an element of `size` bytes for each `run` places. */
starcg_status window_share(const struct window *window, void *array, int32_t run, size_t size);

/* Adds the ghosts of such an array to their owners' values. An element is so many doubles. */
starcg_status window_add_up(const struct window *window, double *array, int32_t run, int64_t doubles);

#endif
