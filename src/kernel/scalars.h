/* The scalars of an iteration, for any Krylov method. They live in a data handle and are updated on the device that
 * sums the dot products, so the host need not wait for any of them. */
#ifndef STARCG_KERNEL_SCALARS_H
#define STARCG_KERNEL_SCALARS_H

#include <float.h>
#include <math.h>

#include "kernel/kernel.h"

/* One reduction carries so many sums. The first two are the stopping test's: r'r, and (D^-1 r)'(D^-1 r) where the test
 * needs it. A method uses the other two as it likes; a complex sum takes two slots in a row. */
enum sum_slot { SUM_RESIDUAL, SUM_SCALED, SUM_FIRST, SUM_SECOND, SUM_SLOTS };

/* The stop mask. A step that is given the scalars skips each column that is not running. What it declares write-only is
 * then undefined in that column; what it declares read-write keeps its value. */
enum phase {
    PHASE_RUNNING,
    PHASE_OWING,   /* stopped, and x has yet to take its last step */
    PHASE_SETTLED, /* stopped with x up to date */
};

enum stop {
    STOP_NONE,
    STOP_SMALL, /* the recurrence's residual has met the goal */
    STOP_LIMIT,
    STOP_INTERRUPTED,
    /* The rest are breakdowns. */
    STOP_CURVATURE,      /* p'Ap < 0 */
    STOP_FLAT,           /* A annuls the search direction, to rounding */
    STOP_PRECONDITIONER, /* r'Mr <= 0 */
    STOP_NOT_FINITE,
    STOP_PIVOT,      /* the denominator of the step length is zero */
    STOP_LANCZOS,    /* the residual is orthogonal to its shadow */
    STOP_STABILISER, /* the minimal-residual step of BiCGStab has length zero */
    STOP_DIVERGED,
};

/* Squared norms at which a residual is small enough: `absolute`, or else both of the others. */
struct goal {
    double absolute, relative, scaled;
};

/* What the host learns of one iteration. The method says what the first two are. */
struct iteration_record {
    double alpha, beta, rr;
};

/* The part of a column's scalars that all methods have. */
struct progress {
    struct goal goal;
    struct iteration_record last;
    double magnitude; /* about the squared norm of the vector that the preconditioner gets next */
    double top;       /* a lower bound on the norm of the preconditioned matrix */
    double rounding;  /* the relative size below which a quantity cannot be told from zero; 0 turns such tests off, and
                       * a negative sign says that the rows may be badly scaled */
    int64_t iterations, max_iterations;
    enum phase phase;
    enum stop stop;
    int64_t ring; /* the records that are kept for each column; a power of two */
};

enum { OWN_SCALARS = 19 };

/* The handle holds one of these for each column, and then each column's ring of records. */
struct scalars {
    struct progress progress;
    double own[OWN_SCALARS]; /* laid out by a struct of doubles in the method's header; zero at the start of a run */
};

/* Up to four numbers of krylov/recurrences.h, to be run from the lowest byte up. */
typedef uint32_t recurrence_list;
enum { RECURRENCE_BITS = 8 };

/* Names one of the method's own scalars as a factor of a vector update. */
struct coefficient {
    int16_t index;
    int16_t parts; /* 1 if it is real and 2 if complex; 0 stands for the constant 1 */
};

#define COEFFICIENT(type, member)                                                                                      \
    ((struct coefficient){offsetof(type, member) / sizeof(double),                                                     \
                          sizeof(((type *)0)->member) > sizeof(double) ? 2 : 1})

SHARED_FUNCTION starcg_scalar coefficient_value(const struct scalars *scalars, struct coefficient coefficient)
{
    const starcg_scalar value = {coefficient.parts > 0 ? scalars->own[coefficient.index] : 1,
                                 coefficient.parts > 1 ? scalars->own[coefficient.index + 1] : 0};
    return value;
}

SHARED_FUNCTION size_t scalars_bytes(int32_t columns, int64_t ring)
{
    return (size_t)columns * (sizeof(struct scalars) + (size_t)ring * sizeof(struct iteration_record));
}

/* Iterations count from 0. */
SHARED_FUNCTION struct iteration_record *record_at(struct scalars *all, int64_t ring, int32_t column, int32_t columns,
                                                   int64_t iteration)
{
    return (struct iteration_record *)(all + columns) + column * ring + (iteration & (ring - 1));
}

/* Copies the last iteration's record to the column's ring. */
SHARED_FUNCTION void keep_record(const struct progress *progress, struct scalars *all, int32_t column, int32_t columns)
{
    if (progress->iterations > 0)
        *record_at(all, progress->ring, column, columns, progress->iterations - 1) = progress->last;
}

SHARED_FUNCTION bool has_stopped(const struct scalars *all, int32_t column)
{
    return all != NULL && all[column].progress.phase != PHASE_RUNNING;
}

SHARED_FUNCTION bool goal_is_met(const struct goal *goal, const double *sums)
{
    return sums[SUM_RESIDUAL] <= goal->absolute ||
           (sums[SUM_RESIDUAL] <= goal->relative && sums[SUM_SCALED] <= goal->scaled);
}

SHARED_FUNCTION bool is_finite(double value)
{
    return value >= -DBL_MAX && value <= DBL_MAX;
}

/* ---- For the methods' recurrences ---- */

/* Counts an iteration, given the sums of its residual, and says whether to stop. */
SHARED_FUNCTION enum stop count_iteration(struct progress *progress, const double *sums)
{
    progress->iterations++;
    progress->last.rr = sums[SUM_RESIDUAL];
    if (!is_finite(sums[SUM_RESIDUAL]))
        return STOP_NOT_FINITE;
    if (goal_is_met(&progress->goal, sums))
        return STOP_SMALL;
    return progress->iterations >= progress->max_iterations ? STOP_LIMIT : STOP_NONE;
}

/* Leaves the column running for STOP_NONE, and else in the given phase. */
SHARED_FUNCTION void set_stop(struct progress *progress, enum stop stop, enum phase stopped)
{
    progress->stop = stop;
    progress->phase = stop == STOP_NONE ? PHASE_RUNNING : stopped;
}

/* Whether r'r has grown so far beyond its first value that rounding has swallowed the answer. */
SHARED_FUNCTION bool has_diverged(const struct progress *progress, double first_rr)
{
    return 16 * progress->rounding * progress->rounding * progress->last.rr > first_rr;
}

#endif
