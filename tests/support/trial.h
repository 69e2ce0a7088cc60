/* Runs a check of a codelet on every kind of worker and SIMD level, in every type, at awkward sizes. */
#ifndef STARCG_TESTS_TRIAL_H
#define STARCG_TESTS_TRIAL_H

#include <complex.h>

#include "codelets/codelets.h"
#include "krylov/recurrences.h"
#include "runtime/data/pool.h"
#include "tests/support/tap.h"

/* What references compute in. */
typedef long double complex wide;

struct trial {
    struct step_target target;
    int32_t worker;
    struct pool pool;
    uint64_t digest;    /* of all that was read back; it must be the same on every target */
    bool empty_handles; /* set it to get real handles for no elements, as a caller of an operation would have */
    starpu_data_handle_t empties[64];
    int32_t empty_count;
};

/* Starts StarPU with one CPU worker. A trial on the GPU has no other worker, unless trials_keep_a_cpu was called. */
void trials_start(void);
void trials_keep_a_cpu(void);
int trials_done(void);

/* Each run has the same seed for a given size. */
void run_trials(const char *name, bool (*check)(struct trial *trial));

/* Likewise at one size, with one column. */
void run_trials_of_size(const char *name, bool (*check)(struct trial *trial), int64_t rows);

/* Likewise, only in float, and with the best SIMD level and the GPU. */
void run_costly_trial(const char *name, bool (*check)(struct trial *trial));

/* Zeroed memory that lasts as long as the trial. */
void *scratch(struct trial *trial, int64_t count, size_t size);

struct vector {
    starpu_data_handle_t handle;
    starcg_type type;
    int64_t count;
    wide *values; /* what it held at first */
};

struct vector random_vector(struct trial *trial, starcg_type type, int64_t count);

/* Full of NaN, so that an element that is not written shows. */
struct vector output_vector(struct trial *trial, starcg_type type, int64_t count);

/* A handle with a copy of the bytes. */
starpu_data_handle_t handle_with(struct trial *trial, const void *bytes, int64_t count, size_t size);

/* Runs the steps so far, and gives a copy of the handle's contents. */
void *read_bytes(struct trial *trial, starpu_data_handle_t handle);
wide *read_vector(struct trial *trial, struct vector vector);

/* Whether the error is within a few roundings of terms whose magnitudes add up to `scale`. */
bool close_to(wide found, wide expected, long double scale, starcg_type type);

/* Exact in any precision. */
starcg_scalar random_scalar(starcg_type type);

static inline wide wide_of(starcg_scalar value)
{
    return value.re + value.im * I;
}

/* How the tests lay out a column's own scalars. RUN_store_sums fills the first member. */
struct test_scalars {
    double sums[SUM_SLOTS];
    double real[3];
    starcg_scalar either[3]; /* complex if the trial's type is */
};

#define REAL_FACTOR(i) COEFFICIENT(struct test_scalars, real[i])
#define EITHER_FACTOR(i) COEFFICIENT(struct test_scalars, either[i])

static inline const struct test_scalars *own_of(const struct scalars *scalars, int64_t column)
{
    return (const struct test_scalars *)scalars[column].own;
}

static inline wide factor_value(const struct scalars *scalars, int64_t column, struct coefficient factor)
{
    const double *const at = scalars[column].own + factor.index;
    return factor.parts == 0 ? 1 : factor.parts == 1 ? at[0] : at[0] + at[1] * I;
}

/* Running columns with random factors. With several columns, the second has stopped and owes a step. */
struct scalars *random_scalars(struct trial *trial);
starpu_data_handle_t scalars_handle(struct trial *trial, const struct scalars *scalars);

/* Handles for a step's sums, with roots of a random height. Sum i goes to slot i. */
struct sum_handles random_sums(struct trial *trial, const struct scalars *scalars);

/* Reduces the roots, and gives the scalars, which then hold the totals. */
const struct scalars *read_totals(struct trial *trial, struct sum_handles sums);

/* The documented tree over `count` leaves that are `stride` apart, written as plainly as possible. */
double tree_reference(const double *leaves, int64_t count, int64_t stride);

#endif
