/* The collective operations of multigrid's setup. On several ranks they need a CPU engine; on one, nothing is
 * exchanged. */
#ifndef STARCG_PRECOND_AMG_DISTRIBUTED_H
#define STARCG_PRECOND_AMG_DISTRIBUTED_H

#include "comm/index_map.h"
#include "sparse/engine/engine.h"

/* The layout of an array over an index map: one element for each `run` local indices, such as one for each node. */
struct view {
    const struct index_map *map;
    int32_t run;
};

/* The owned elements. */
static inline struct range view_own(struct view view)
{
    return (struct range){view.map->below / view.run, (view.map->below + view.map->own) / view.run};
}

/* Updates the array's ghosts from their owners. */
void engine_share(struct engine *engine, struct view view, void *array, size_t size);

/* Allreduce of one number. */
double engine_combine(struct engine *engine, struct view view, double value, enum combination how);

/* The sum or the maximum over the owned elements of all ranks. */
double engine_reduce(struct engine *engine, struct view view, const double *numbers, enum combination how);

/* Gives the engine an array of all `count` local elements, ghosts included, from a host array of the owned ones.
 * Without ghosts, the result may be `own` itself. A NULL array gives NULL. */
void *engine_distribute(struct engine *engine, struct view view, const void *own, int64_t count, size_t size);

/* As engine_size_rows, but the rows of the ghosts are left empty. */
void size_own_rows(struct engine *engine, const struct index_map *map, struct rows *rows);

enum flow {
    TO_OWNERS, /* ghost rows are added to their owners' rows, and then dropped */
    TO_GHOSTS, /* the empty ghost rows are filled from their owners */
};

struct row_exchange {
    const struct index_map *of_rows, *of_columns;
    int32_t run; /* the new column map keeps groups of this many indices whole */
    enum flow flow;
};

/* Exchanges matrix rows between ranks. The result's columns are local indices of the new `map`, which must be freed
 * after a failure too. If rows and columns had the same index map, `map` is that of both. */
struct rows exchange_rows(struct engine *engine, const struct rows *rows, struct row_exchange exchange,
                          struct index_map *map);

#endif
