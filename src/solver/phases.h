/* Where a solver's setup time goes. Phases do not nest, and whatever is in none counts as SETUP_OTHER. */
#ifndef STARCG_SOLVER_PHASES_H
#define STARCG_SOLVER_PHASES_H

#include "base/clock.h"
#include "starcg.h"

enum setup_phase {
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
static inline const char *phase_name(int64_t phase)
{
    static const char *const names[SETUP_PHASES] = {"checks", "weak_rows",      "ordering", "choice",
                                                    "matrix", "preconditioner", "other"};
    return phase >= 0 && phase < SETUP_PHASES ? names[phase] : "";
}

/* It starts zeroed. */
struct phase_clock {
    double start, seconds[SETUP_OTHER];
};

static inline starcg_status phase_end(struct phase_clock *clock, enum setup_phase phase, starcg_status status)
{
    clock->seconds[phase] += seconds_now() - clock->start;
    return status;
}

/* Makes a call that returns a status, and counts its time for the solver's phase. */
#define IN_PHASE(solver, phase, call)                                                                                  \
    ((solver)->phases.start = seconds_now(), phase_end(&(solver)->phases, phase, call))

#endif
