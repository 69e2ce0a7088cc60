/* The scalar recurrences of all methods, by number. This is how a reduction runs one without knowing its method. The
 * headers below are plain C that CUDA compiles too, and they may include nothing above src/kernel. */
#ifndef STARCG_KRYLOV_RECURRENCES_H
#define STARCG_KRYLOV_RECURRENCES_H

#include <assert.h>

#include "krylov/bicgstab.h"
#include "krylov/cg.h"
#include "krylov/cocg.h"
#include "krylov/flexible_cg.h"
#include "krylov/minres.h"
#include "krylov/single_reduction.h"

/* Keeps the sums for the host to read. */
struct stored_scalars {
    double sums[SUM_SLOTS];
};

SHARED_FUNCTION void store_sums(struct progress *progress, struct stored_scalars *stored, const double *sums)
{
    (void)progress;
    for (int32_t slot = 0; slot < SUM_SLOTS; slot++)
        stored->sums[slot] = sums[slot];
}

/* X(name, function) for each function that takes a `struct name_scalars`. */
#define ALL_RECURRENCES(X)                                                                                             \
    X(stored, store_sums)                                                                                              \
    CG_RECURRENCES(X)                                                                                                  \
    SINGLE_REDUCTION_RECURRENCES(X)                                                                                    \
    FLEXIBLE_CG_RECURRENCES(X)                                                                                         \
    MINRES_RECURRENCES(X)                                                                                              \
    COCG_RECURRENCES(X)                                                                                                \
    BICGSTAB_RECURRENCES(X)

#define RECURRENCE_NUMBER(name, function) RUN_##function,
enum recurrence { RUN_nothing, ALL_RECURRENCES(RECURRENCE_NUMBER) RECURRENCE_COUNT };

#define RECURRENCE_CASE(name, function)                                                                                \
    case RUN_##function: {                                                                                             \
        static_assert(sizeof(struct name##_scalars) <= sizeof scalars->own, "raise OWN_SCALARS");                      \
        function(&scalars->progress, (struct name##_scalars *)scalars->own, sums);                                     \
        break;                                                                                                         \
    }

/* Runs a list of them on the totals of a reduction, for as long as the column keeps running. */
SHARED_FUNCTION void run_recurrences(recurrence_list list, struct scalars *scalars, const double *sums)
{
    for (; list != 0 && scalars->progress.phase == PHASE_RUNNING; list >>= RECURRENCE_BITS)
        switch (list & ((1U << RECURRENCE_BITS) - 1)) {
            ALL_RECURRENCES(RECURRENCE_CASE)
        default: break;
        }
}

#endif
