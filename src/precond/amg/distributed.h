/* What the setups of several ranks do together, on the cores. For a process that is alone, it leaves all as it is. */
#ifndef STARCG_PRECOND_AMG_DISTRIBUTED_H
#define STARCG_PRECOND_AMG_DISTRIBUTED_H

#include "comm/index_map.h"
#include "precond/amg/engine.h"

/* How an array lies in a window: it has an element for each `run` places. */
struct view {
    const struct index_map *map;
    int32_t run;
};

/* The owned elements. */
static inline struct range view_own(struct view view)
{
    return (struct range){view.map->below / view.run, (view.map->below + view.map->own) / view.run};
}

/* Sets the ghosts. */
void engine_share(struct engine *engine, struct view view, void *array, size_t size);

/* Of a number from each rank. */
double engine_combine(struct engine *engine, struct view view, double value, enum combination how);

/* The engine's array of all `count` elements, from the host's array of the rank's own; NULL for NULL. */
void *engine_distribute(struct engine *engine, struct view view, const void *own, int64_t count, size_t size);

enum flow {
    TO_OWNERS, /* the ghosts' rows are added to their owners'; only the rank's own are left */
    TO_GHOSTS, /* the empty rows of the ghosts are filled in */
};

struct row_exchange {
    const struct index_map *of_rows, *of_columns;
    int32_t run; /* that the columns' new window keeps whole */
    enum flow flow;
};

/* Gives new rows, with their columns in a new window, which is to be freed after a failure too. If the rows and the
 * columns had the same window, they still do. */
struct rows exchange_rows(struct engine *engine, const struct rows *rows, struct row_exchange exchange,
                          struct index_map *map);

#endif
