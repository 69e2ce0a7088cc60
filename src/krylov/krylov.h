/* The vectors and scalars that a Krylov method works on, for any devices, blocks and ranks. */
#ifndef STARCG_KRYLOV_KRYLOV_H
#define STARCG_KRYLOV_KRYLOV_H

#include "krylov/method.h"
#include "linop/linop.h"

/* Every method keeps its search direction in the first work vector. The second is scratch between runs, and
 * for a method that can resume, the third is while it has stopped. */
enum { DIRECTION, PRODUCT, SCRATCH, MAX_WORK_VECTORS = 8 };

struct krylov {
    struct vector_layout layout;
    struct linop *a, *m;
    block_vector inverse_diagonal; /* for the scaled residual; NULL if the stopping test does without it */
    block_vector hold_weights;     /* the inverses of sparse/holds.h; NULL if every row is firmly held */
    int32_t batch;                 /* iterations submitted at a time */
    bool in_step;                  /* with a monitor, nothing is submitted ahead */

    struct pool pool;
    block_vector b, x, r, work[MAX_WORK_VECTORS];
    block_vector direction_ghosts; /* if A is a stored matrix */
    struct reduction reduction;
    starpu_data_handle_t snapshots[2]; /* copies of the scalars, for the host while a batch runs, and for a pause */
    double iteration_bytes;            /* that the last run's iterations streamed through memory, each */

    /* The state of the listing while steps are added. */
    int64_t turn;            /* the iterations that have been added in this run */
    recurrence_list pending; /* for the next reduction */
    block_vector exchanged;  /* whose boundaries are on their way, or NULL */
    bool direction_is_ghosted;
};

/* Makes b, x, r and the scalars, given the members above them. Free it after a failure too. */
starcg_status krylov_create(struct krylov *k);

/* Makes the work vectors that the method needs and an earlier one did not. */
starcg_status krylov_fit_method(struct krylov *k, const struct krylov_method *method);

/* Waits for all of its tasks. */
void krylov_free(struct krylov *k);

/* The records that the scalars keep for each column, and the doubles of their handle. */
int64_t krylov_ring(const struct krylov *k);
int64_t krylov_scalar_count(const struct krylov *k);

/* Waits for the steps so far, and gives zeroed scalars to fill. Follow with starpu_data_release. */
starcg_status krylov_reset_scalars(struct krylov *k, struct scalars **scalars);

/* ---- Between runs. All but the first flush their steps, and those that give sums wait for them. ---- */

/* Has every column running, with the magnitudes of these sums unless they are NULL. */
starcg_status krylov_run_all_columns(struct krylov *k, double (*sums)[SUM_SLOTS]);

/* Adds up the slots that steps have filled since then. */
starcg_status krylov_read_sums(struct krylov *k, double (*sums)[SUM_SLOTS]);

/* work[PRODUCT] = A v. */
starcg_status krylov_multiply(struct krylov *k, block_vector v);

/* Sets r = b - A x, or r = b unless `with_x`, and gives each column's sums of it. */
starcg_status krylov_measure(struct krylov *k, bool with_x, double (*sums)[SUM_SLOTS]);

/* Each column's v'v, in the first slot. */
starcg_status krylov_square(struct krylov *k, block_vector v, double (*sums)[SUM_SLOTS]);

/* work[PRODUCT] = M b. */
starcg_status krylov_precondition(struct krylov *k);

#endif
