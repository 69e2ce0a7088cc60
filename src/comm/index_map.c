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

/* Leaves the first index of each run that the list touches, in order. */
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

static starcg_status place_ghosts(struct window *window, const struct index_list *runs, int32_t run)
{
    const int64_t count = runs->count * run;
    window->count = window->own + count;
    if (window->count > INT32_MAX)
        return FAIL(STARCG_INVALID, "a rank may have %d rows and neighbours of those, not %" PRId64 "; use more ranks",
                    INT32_MAX, window->count);
    TRY(parcels_create(window->ranks, &window->ghosts));
    int64_t *const ghosts = window->ghosts.items = allocate(count, sizeof *ghosts);
    if (ghosts == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t i = 0; i < count; i++)
        ghosts[i] = runs->indices[i / run] + i % run;
    for (int32_t rank = 0, end = 0; rank < rank_count(window->ranks); rank++) {
        while (end < count && ghosts[end] < window->cuts[rank + 1])
            end++;
        window->ghosts.starts[rank + 1] = end;
    }
    window->below = window->ghosts.starts[rank_of(window->ranks)];
    return ranks_swap(window->ranks, window->ghosts, sizeof *ghosts, &window->offers);
}

starcg_status window_create(starcg_ranks *ranks, const int64_t *cuts, struct index_list list, int32_t run,
                            struct window *window)
{
    const int32_t rank = rank_of(ranks);
    starcg_status status = STARCG_NO_MEMORY;
    *window = (struct window){.ranks = ranks,
                              .cuts = list.failed ? NULL : allocate(rank_count(ranks) + 1, sizeof *cuts),
                              .first = cuts[rank],
                              .own = cuts[rank + 1] - cuts[rank]};
    if (window->cuts != NULL) {
        memcpy(window->cuts, cuts, (size_t)(rank_count(ranks) + 1) * sizeof *cuts);
        sort_runs(&list, run);
        status = place_ghosts(window, &list, run);
    }
    free(list.indices);
    return status;
}

void window_free(struct window *window)
{
    free(window->cuts);
    parcels_free(&window->ghosts);
    parcels_free(&window->offers);
    *window = (struct window){0};
}

int32_t window_largest_rank(const struct window *window)
{
    int32_t largest = 0;
    for (int32_t rank = 1; rank < rank_count(window->ranks); rank++)
        if (window->cuts[rank + 1] - window->cuts[rank] > window->cuts[largest + 1] - window->cuts[largest])
            largest = rank;
    return largest;
}

bool window_has_runs(const struct window *window, int32_t run)
{
    const int64_t *const ghosts = window->ghosts.items, count = window->count - window->own;
    bool whole = count % run == 0;
    for (int64_t i = 0; whole && i < count; i += run)
        whole = ghosts[i] % run == 0 && ghosts[i + run - 1] == ghosts[i] + run - 1;
    return whole;
}

int64_t window_index(const struct window *window, int64_t place)
{
    if (window->ranks == NULL || window_owns(window, place))
        return window->first + place - window->below;
    return ((const int64_t *)window->ghosts.items)[place < window->below ? place : place - window->own];
}

int64_t window_place(const struct window *window, int64_t index)
{
    const int64_t *const ghosts = window->ghosts.items;
    if (index >= window->first && index < window->first + window->own)
        return window->below + index - window->first;
    const int64_t *const found =
        bsearch(&index, ghosts, (size_t)(window->count - window->own), sizeof index, ascending);
    return found == NULL ? -1 : found - ghosts + (index < window->first ? 0 : window->own);
}

/* The elements of an array at the offers and at the ghosts, each laid end to end. */
struct traffic {
    struct parcels offers, ghosts;
    int64_t offer_count;
    size_t below, after, above; /* in bytes: the lower ghosts; where the upper ones begin in the array; and those */
};

static starcg_status make_room(const struct window *window, struct parcels pattern, int32_t run, size_t size,
                               struct parcels *room)
{
    TRY(parcels_create(window->ranks, room));
    for (int32_t rank = 0; rank <= rank_count(window->ranks); rank++)
        room->starts[rank] = pattern.starts[rank] / run;
    room->items = allocate(room->starts[rank_count(window->ranks)], size);
    return room->items != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

static starcg_status traffic_create(const struct window *window, int32_t run, size_t size, struct traffic *traffic)
{
    *traffic = (struct traffic){.offer_count = window->offers.starts[rank_count(window->ranks)] / run,
                                .below = (size_t)(window->below / run) * size,
                                .after = (size_t)((window->below + window->own) / run) * size,
                                .above = (size_t)((window->count - window->below - window->own) / run) * size};
    TRY(make_room(window, window->offers, run, size, &traffic->offers));
    TRY(make_room(window, window->ghosts, run, size, &traffic->ghosts));
    return ranks_vote(window->ranks, STARCG_OK);
}

static void traffic_free(struct traffic *traffic)
{
    parcels_free(&traffic->offers);
    parcels_free(&traffic->ghosts);
}

static size_t offered_element(const struct window *window, int32_t run, int64_t offer)
{
    return (size_t)(window_place(window, ((const int64_t *)window->offers.items)[offer * run]) / run);
}

starcg_status window_share(const struct window *window, void *array, int32_t run, size_t size)
{
    struct traffic traffic;
    if (window->ranks == NULL)
        return STARCG_OK;
    const starcg_status status = traffic_create(window, run, size, &traffic);
    if (status == STARCG_OK) {
        for (int64_t i = 0; i < traffic.offer_count; i++)
            memcpy((char *)traffic.offers.items + (size_t)i * size,
                   (char *)array + offered_element(window, run, i) * size, size);
        transport_swap(window->ranks->all, traffic.offers, traffic.ghosts, size);
        memcpy(array, traffic.ghosts.items, traffic.below);
        memcpy((char *)array + traffic.after, (char *)traffic.ghosts.items + traffic.below, traffic.above);
    }
    traffic_free(&traffic);
    return status;
}

starcg_status window_add_up(const struct window *window, double *array, int32_t run, int64_t doubles)
{
    const size_t size = (size_t)doubles * sizeof *array;
    struct traffic traffic;
    if (window->ranks == NULL)
        return STARCG_OK;
    const starcg_status status = traffic_create(window, run, size, &traffic);
    if (status == STARCG_OK) {
        memcpy(traffic.ghosts.items, array, traffic.below);
        memcpy((char *)traffic.ghosts.items + traffic.below, (char *)array + traffic.after, traffic.above);
        transport_swap(window->ranks->all, traffic.ghosts, traffic.offers, size);
        for (int64_t i = 0; i < traffic.offer_count * doubles; i++)
            array[(int64_t)offered_element(window, run, i / doubles) * doubles + i % doubles] +=
                ((const double *)traffic.offers.items)[i];
    }
    traffic_free(&traffic);
    return status;
}
