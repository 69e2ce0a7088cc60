/* An index map: the global indices that a rank owns, and the ghosts, which it reads but another rank owns. Local
 * indices number both in ascending global order, so ghosts come before and after the owned range. A matrix row thus
 * keeps its order of summation on any number of ranks. */
#ifndef STARCG_COMM_INDEX_MAP_H
#define STARCG_COMM_INDEX_MAP_H

#include "comm/ranks.h"

struct index_map {
    starcg_ranks *ranks;
    int64_t *cuts;
    int64_t first;             /* the first owned global index */
    int64_t below, own, count; /* ghosts below the owned range; owned indices; all local indices */
    struct parcels ghosts;     /* global indices of the ghosts, by owner */
    struct parcels offers;     /* owned global indices that other ranks have as ghosts, by rank */
};

/* Global indices in any order, possibly repeated. Start from a zeroed list. */
struct index_list {
    int64_t *indices;
    int64_t count, capacity;
    bool failed;
};

/* Appends a global index, unless this rank owns it. */
void list_if_foreign(struct index_list *list, const starcg_ranks *ranks, const int64_t *cuts, int64_t index);

/* Collective. Rank i owns the global indices from cuts[i] up to cuts[i + 1], and `list` names this rank's ghosts.
 * Indices come in aligned groups of `run`, such as the unknowns of a node: the cuts must be multiples of it, and a
 * ghost brings its whole group. Frees the list. Free the map after a failure too. */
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

/* The number of indices over all ranks. */
static inline int64_t global_size(const struct index_map *map)
{
    return map->cuts[rank_count(map->ranks)];
}

/* The lowest of the ranks that own the most indices. */
int32_t largest_rank(const struct index_map *map);

/* How many indices that rank owns. */
int64_t most_owned(const struct index_map *map);

/* Whether the ghosts come in whole, aligned groups of `run` indices. */
bool index_map_has_runs(const struct index_map *map, int32_t run);

int64_t global_index(const struct index_map *map, int64_t place);

/* Gives -1 for a global index that is neither owned nor a ghost. */
int64_t local_index(const struct index_map *map, int64_t index);

/* Collective ghost update: copies the owners' values to the ghosts. The array has one element of `size` bytes for each
 * `run` local indices. */
starcg_status index_map_share(const struct index_map *map, void *array, int32_t run, size_t size);

/* The reverse scatter: adds the ghosts' values to their owners'. An element consists of `doubles` doubles. */
starcg_status index_map_add_up(const struct index_map *map, double *array, int32_t run, int64_t doubles);

#endif
