#include "solver/phases.h"

#include "base/clock.h"
#include "runtime/batch/setup_tasks.h"
#include "solver/solver.h"

const char *phase_name(int64_t phase)
{
    static const char *const names[SETUP_PHASES] = {"upload", "checks", "weak_rows",      "ordering",
                                                    "choice", "matrix", "preconditioner", "other"};
    return phase >= 0 && phase < SETUP_PHASES ? names[phase] : "";
}

/* A trace keeps StarPU's time, so it has no place for what came before the runtime. */
static bool is_traced(const starcg_solver *solver)
{
    return solver->activity.tracing && solver->setup.holds_runtime && !runtime_is_inherited();
}

void phase_begin(starcg_solver *solver, enum setup_phase phase)
{
    solver->phases.start = seconds_now();
    setup_tasks_label(is_traced(solver) ? &solver->activity : NULL, phase_name(phase));
}

starcg_status phase_end(starcg_solver *solver, enum setup_phase phase, starcg_status status)
{
    const double seconds = seconds_now() - solver->phases.start;
    solver->phases.seconds[phase] += seconds;
    setup_tasks_label(NULL, NULL);
    if (is_traced(solver))
        activity_note_setup(&solver->activity, phase_name(phase), -1, starpu_timing_now() - 1e6 * seconds);
    return status;
}
