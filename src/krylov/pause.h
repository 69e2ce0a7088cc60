/* A pause in a run of CG or its kin, after every column has stopped. The host takes the norms that an estimate of the
 * error needs, and may then have columns go on with the search direction that they had. A restart would lose that, and
 * with it all that the run has learnt of the small eigenvalues. */
#ifndef STARCG_KRYLOV_PAUSE_H
#define STARCG_KRYLOV_PAUSE_H

#include "krylov/run.h"

struct pause {
    struct scalars scalars[MAX_COLUMNS]; /* as the run left them */
    struct paused_norms {
        double x;              /* with the step that it still owes */
        double direction;      /* the last one */
        double held;           /* of r times the hold weights; 0 without those */
        double preconditioned; /* of M r; NaN unless it was asked for */
    } norms[MAX_COLUMNS];
};

/* Follow it with krylov_end_pause or krylov_resume. */
starcg_status krylov_pause(struct krylov *k, bool with_preconditioned, struct pause *pause);

/* Leaves every column stopped, as it was. */
void krylov_end_pause(struct krylov *k);

/* The marked columns, which must have met their goal or their limit, go on towards those that their run
 * now has. */
starcg_status krylov_resume(struct krylov *k, const struct krylov_method *method, const struct pause *pause,
                            const bool *goes_on, struct column_run *runs);

/* A pause that takes no norms, and its end. */
starcg_status krylov_extend(struct krylov *k, const struct krylov_method *method, const bool *goes_on,
                            struct column_run *runs);

#endif
