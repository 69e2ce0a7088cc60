/* Where a solver's setup time goes. Phases do not nest, and whatever is in none counts as SETUP_OTHER. */
#ifndef STARCG_SOLVER_PHASES_H
#define STARCG_SOLVER_PHASES_H

#include "starcg.h"

enum setup_phase {
    SETUP_UPLOAD,
    SETUP_CHECKS,
    SETUP_WEAK_ROWS,
    SETUP_ORDERING,
    SETUP_CHOICE,
    SETUP_MATRIX,
    SETUP_PRECONDITIONER,
    SETUP_OTHER,
    SETUP_PHASES
};

/* Empty past the last. */
const char *phase_name(int64_t phase);

/* It starts zeroed. */
struct phase_clock {
    double start, seconds[SETUP_OTHER];
};

void phase_begin(starcg_solver *solver, enum setup_phase phase);

/* Passes the status on. */
starcg_status phase_end(starcg_solver *solver, enum setup_phase phase, starcg_status status);

/* Makes a call that returns a status. Its time counts for the solver's phase, after which a trace names its tasks. */
#define IN_PHASE(solver, phase, call) (phase_begin(solver, phase), phase_end(solver, phase, call))

#endif
