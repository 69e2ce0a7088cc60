/* A unit triangular matrix, packed for the substitute step: its rows are sorted by the length of the chain that each
 * waits for. */
#ifndef STARCG_PRECOND_TRIANGLE_H
#define STARCG_PRECOND_TRIANGLE_H

#include "codelets/codelets.h"
#include "kernel/setup/rows.h"
#include "runtime/data/pool.h"

/* Made on any thread, and then registered with StarPU by the caller's. */
struct triangle {
    int64_t rows, entries;
    struct triangle_slice *slices;
    int32_t *codes, *sources, *targets;
    void *values, *weights;
};

/* `strict` lacks the diagonal, and is lower unless `upper`. `places` gets each row's place, and the sources are the
 * rows in that order. Free the triangle after a failure too. */
starcg_status triangle_pack(const struct rows *strict, bool upper, starcg_type type, int32_t *places,
                            struct triangle *triangle);

double triangle_bytes(const struct triangle *triangle, starcg_type type);

/* Hands the arrays over to the pool, and sends them to the block's worker. */
struct triangle_handles triangle_register(struct pool *pool, struct step_target target, struct triangle *triangle);

void triangle_free(struct triangle *triangle);

#endif
