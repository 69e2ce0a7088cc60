/* A V-cycle that runs within the setup, on an engine's own CSR matrices. It preconditions a real scalar Laplacian,
 * which may be singular, for a field of MAX_AXES columns. */
#ifndef STARCG_PRECOND_AMG_FIELD_CYCLE_H
#define STARCG_PRECOND_AMG_FIELD_CYCLE_H

#include "precond/amg/coarsen.h"

enum { FIELD_LEVELS = 16 };

struct field_level {
    struct draft_level draft;
    struct coarsening below; /* it does not pay on the last level */
    double *b, *x;           /* of the level below */
    double *scratch;
};

struct field_cycle {
    struct field_level levels[FIELD_LEVELS];
    int32_t count;
};

/* Collective. The matrix stays the caller's. Free the cycle after a failure too. */
void field_cycle_create(struct engine *engine, const struct rows *laplacian, const struct index_map *map,
                        struct field_cycle *cycle);

/* x is about L^-1 b in the owned rows. Both have MAX_AXES numbers for each local index. */
void field_cycle_apply(struct engine *engine, const struct field_cycle *cycle, const double *b, double *x);

void field_cycle_free(struct engine *engine, struct field_cycle *cycle);

#endif
