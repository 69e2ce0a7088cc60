/* The plot of a solver's last solve. */
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "io/plots/curves.h"
#include "solver/scaling.h"

starcg_status starcg_solver_write_plot(const starcg_solver *solver, const char *title, const char *path)
{
    REQUIRE(solver && title && path);
    starcg_outcome worst = STARCG_CONVERGED;
    TRY(starcg_solver_outcome(solver, 0, &worst));
    char subtitle[160];
    struct curves curves = {.title = title,
                            .subtitle = subtitle,
                            .tolerance = solver->options.iterations < 0 ? solver_rtol(solver) : 0,
                            .count = (int32_t)min64(solver->columns, MAX_CURVES)};
    for (int64_t i = 0; i < solver->columns; i++) {
        const struct column_result *const result = &solver->results[i];
        worst = result->outcome > worst ? result->outcome : worst;
        if (i < curves.count)
            curves.each[i] =
                (struct curve){result->history.residuals, result->history.count, result->relative_residual};
    }
    const int length =
        snprintf(subtitle, sizeof subtitle, "%s; preconditioner: %s", starcg_outcome_name(worst),
                 solver->setup.precond == &precond_user ? precond_user.name : solver_preconditioner_name(solver));
    if (solver->columns > MAX_CURVES)
        snprintf(subtitle + length, sizeof subtitle - (size_t)length, "; the first %d of %" PRId64 " right-hand sides",
                 MAX_CURVES, solver->columns);
    return write_curves(path, &curves);
}
