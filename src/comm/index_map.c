#include "comm/index_map.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

void list_if_foreign(struct index_list *list, const starcg_ranks *ranks, const int64_t *cuts, int64_t index)
{
    if (index >= cuts[rank_of(ranks)] && index < cuts[rank_of(ranks) + 1])
        return;
    list->failed = list->failed || !reserve(&list->indices, &list->capacity, list->count + 1, sizeof index);
    if (!list->failed)
        list->indices[list->count++] = index;
}

static int ascending(const void *first, const void *second)
{
    return (*(const int64_t *)first > *(const int64_t *)second) - (*(const int64_t *)first < *(const int64_t *)second);
}

/* Sorts the list, and reduces it to the first index of each group of `run` that it touches. */
static void sort_runs(struct index_list *list, int32_t run)
{
    int64_t kept = 0;
    if (list->count > 0)
        qsort(list->indices, (size_t)list->count, sizeof *list->indices, ascending);
    for (int64_t i = 0; i < list->count; i++)
        if (kept == 0 || list->indices[i] >= list->indices[kept - 1] + run)
            list->indices[kept++] = list->indices[i] - list->indices[i] % run;
    list->count = kept;
}

static starcg_status place_ghosts(struct index_map *map, const struct index_list *runs, int32_t run)
{
    const int64_t count = runs->count * run;
    map->count = map->own + count;
    if (map->count > INT32_MAX)
        return FAIL(STARCG_INVALID, "a rank may have %d rows and neighbours of those, not %" PRId64 "; use more ranks",
                    INT32_MAX, map->count);
    TRY(parcels_create(map->ranks, &map->ghosts));
    int64_t *const ghosts = map->ghosts.items = allocate(count, sizeof *ghosts);
    if (ghosts == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t i = 0; i < count; i++)
        ghosts[i] = runs->indices[i / run] + i % run;
    for (int32_t rank = 0, end = 0; rank < rank_count(map->ranks); rank++) {
        while (end < count && ghosts[end] < map->cuts[rank + 1])
            end++;
        map->ghosts.starts[rank + 1] = end;
    }
    map->below = map->ghosts.starts[rank_of(map->ranks)];
    return ranks_swap(map->ranks, map->ghosts, sizeof *ghosts, &map->offers);
}

starcg_status index_map_create(starcg_ranks *ranks, const int64_t *cuts, struct index_list list, int32_t run,
                               struct index_map *map)
{
    const int32_t rank = rank_of(ranks);
    starcg_status status = STARCG_NO_MEMORY;
    *map = (struct index_map){.ranks = ranks,
                              .cuts = list.failed ? NULL : allocate(rank_count(ranks) + 1, sizeof *cuts),
                              .first = cuts[rank],
                              .own = cuts[rank + 1] - cuts[rank]};
    if (map->cuts != NULL) {
        memcpy(map->cuts, cuts, (size_t)(rank_count(ranks) + 1) * sizeof *cuts);
        sort_runs(&list, run);
        status = place_ghosts(map, &list, run);
    }
    free(list.indices);
    return status;
}

starcg_status index_map_identity(int64_t count, struct index_map *map)
{
    return index_map_create(ranks_self(), (int64_t[]){0, count}, (struct index_list){0}, 1, map);
}

void index_map_free(struct index_map *map)
{
    free(map->cuts);
    parcels_free(&map->ghosts);
    parcels_free(&map->offers);
    *map = (struct index_map){0};
}

int32_t largest_rank(const struct index_map *map)
{
    int32_t largest = 0;
    for (int32_t rank = 1; rank < rank_count(map->ranks); rank++)
        if (map->cuts[rank + 1] - map->cuts[rank] > map->cuts[largest + 1] - map->cuts[largest])
            largest = rank;
    return largest;
}

int64_t most_owned(const struct index_map *map)
{
    const int32_t rank = largest_rank(map);
    return map->cuts[rank + 1] - map->cuts[rank];
}

bool index_map_has_runs(const struct index_map *map, int32_t run)
{
    const int64_t *const ghosts = map->ghosts.items, count = map->count - map->own;
    bool whole = count % run == 0;
    for (int64_t i = 0; whole && i < count; i += run)
        whole = ghosts[i] % run == 0 && ghosts[i + run - 1] == ghosts[i] + run - 1;
    return whole;
}

int64_t global_index(const struct index_map *map, int64_t place)
{
    if (index_map_owns(map, place))
        return map->first + place - map->below;
    return ((const int64_t *)map->ghosts.items)[place < map->below ? place : place - map->own];
}

int64_t local_index(const struct index_map *map, int64_t index)
{
    const int64_t *const ghosts = map->ghosts.items;
    if (index >= map->first && index < map->first + map->own)
        return map->below + index - map->first;
    const int64_t *const found = bsearch(&index, ghosts, (size_t)(map->count - map->own), sizeof index, ascending);
    return found == NULL ? -1 : found - ghosts + (index < map->first ? 0 : map->own);
}

/* The send and receive buffers of a ghost exchange. */
struct traffic {
    struct parcels offers, ghosts;
    int64_t offer_count;
    size_t below, after, above; /* bytes: size of the lower ghosts; offset and size of the upper ones */
};

static starcg_status make_room(const struct index_map *map, struct parcels pattern, int32_t run, size_t size,
                               struct parcels *room)
{
    TRY(parcels_create(map->ranks, room));
    for (int32_t rank = 0; rank <= rank_count(map->ranks); rank++)
        room->starts[rank] = pattern.starts[rank] / run;
    room->items = allocate(room->starts[rank_count(map->ranks)], size);
    return room->items != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

static starcg_status traffic_create(const struct index_map *map, int32_t run, size_t size, struct traffic *traffic)
{
    *traffic = (struct traffic){.offer_count = map->offers.starts[rank_count(map->ranks)] / run,
                                .below = (size_t)(map->below / run) * size,
                                .after = (size_t)((map->below + map->own) / run) * size,
                                .above = (size_t)((map->count - map->below - map->own) / run) * size};
    TRY(make_room(map, map->offers, run, size, &traffic->offers));
    TRY(make_room(map, map->ghosts, run, size, &traffic->ghosts));
    return ranks_vote(map->ranks, STARCG_OK);
}

static void traffic_free(struct traffic *traffic)
{
    parcels_free(&traffic->offers);
    parcels_free(&traffic->ghosts);
}

static size_t offered_element(const struct index_map *map, int32_t run, int64_t offer)
{
    return (size_t)(local_index(map, ((const int64_t *)map->offers.items)[offer * run]) / run);
}

starcg_status index_map_share(const struct index_map *map, void *array, int32_t run, size_t size)
{
    struct traffic traffic;
    if (rank_count(map->ranks) == 1)
        return STARCG_OK;
    const starcg_status status = traffic_create(map, run, size, &traffic);
    if (status == STARCG_OK) {
        for (int64_t i = 0; i < traffic.offer_count; i++)
            memcpy((char *)traffic.offers.items + (size_t)i * size, (char *)array + offered_element(map, run, i) * size,
                   size);
        map->ranks->all.collectives->alltoallv(map->ranks->all, traffic.offers, traffic.ghosts, size);
    }
    if (status == STARCG_OK && index_map_has_ghosts(map)) {
        memcpy(array, traffic.ghosts.items, traffic.below);
        memcpy((char *)array + traffic.after, (char *)traffic.ghosts.items + traffic.below, traffic.above);
    }
    traffic_free(&traffic);
    return status;
}

starcg_status index_map_add_up(const struct index_map *map, double *array, int32_t run, int64_t doubles)
{
    const size_t size = (size_t)doubles * sizeof *array;
    struct traffic traffic;
    if (rank_count(map->ranks) == 1)
        return STARCG_OK;
    const starcg_status status = traffic_create(map, run, size, &traffic);
    if (status == STARCG_OK) {
        memcpy(traffic.ghosts.items, array, traffic.below);
        memcpy((char *)traffic.ghosts.items + traffic.below, (char *)array + traffic.after, traffic.above);
        map->ranks->all.collectives->alltoallv(map->ranks->all, traffic.ghosts, traffic.offers, size);
        for (int64_t i = 0; i < traffic.offer_count * doubles; i++)
            array[(int64_t)offered_element(map, run, i / doubles) * doubles + i % doubles] +=
                ((const double *)traffic.offers.items)[i];
    }
    traffic_free(&traffic);
    return status;
}
