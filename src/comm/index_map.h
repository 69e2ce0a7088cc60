/* A rank's view of indices that are cut over the ranks: its own, and the ghosts that it needs of the others'. They are
 * numbered in ascending order, so ghosts come both before and after the own. Such a number is a place. */
#ifndef STARCG_COMM_INDEX_MAP_H
#define STARCG_COMM_INDEX_MAP_H

#include "comm/ranks.h"

struct index_map {
    starcg_ranks *ranks;
    int64_t *cuts;
    int64_t first;             /* the index of the first that is the rank's own */
    int64_t below, own, count; /* the ghosts before those; those; and all places */
    struct parcels ghosts;     /* their indices, by owner */
    struct parcels offers;     /* the indices that each other rank has as ghosts */
};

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
starcg_status index_map_create(starcg_ranks *ranks, const int64_t *cuts, struct index_list list, int32_t run,
                               struct index_map *map);

/* The map of `count` indices on ranks_self(): local and global indices are equal. Free it after a failure too. */
starcg_status index_map_identity(int64_t count, struct index_map *map);

void index_map_free(struct index_map *map);

static inline bool index_map_has_ghosts(const struct index_map *map)
{
    return map->count > map->own;
}

static inline bool index_map_owns(const struct index_map *map, int64_t place)
{
    return place >= map->below && place < map->below + map->own;
}

/* Of all ranks. */
static inline int64_t global_size(const struct index_map *map)
{
    return map->cuts[rank_count(map->ranks)];
}

/* The first of the ranks that own most. */
int32_t largest_rank(const struct index_map *map);

/* How many indices that rank owns. */
int64_t most_owned(const struct index_map *map);

/* Whether the ghosts come in whole runs of this length. */
bool index_map_has_runs(const struct index_map *map, int32_t run);

int64_t global_index(const struct index_map *map, int64_t place);

/* -1 if the index is outside the window. */
int64_t local_index(const struct index_map *map, int64_t index);

/* Sets the ghosts of an array to their owners' values. It has an element of `size` bytes for each `run` places. */
starcg_status index_map_share(const struct index_map *map, void *array, int32_t run, size_t size);

/* Adds the ghosts of such an array to their owners' values. An element is so many doubles. */
starcg_status index_map_add_up(const struct index_map *map, double *array, int32_t run, int64_t doubles);

#endif
