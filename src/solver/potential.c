/* A new potential for a solver's grid operator. The solver trades its matrix for one that shares all but the potential,
 * so the caller's matrix does not change. */
#include "base/arguments.h"
#include "base/clock.h"
#include "base/error.h"
#include "linop/grid.h"
#include "linop/matrix_free.h"
#include "runtime/starpu/runtime.h"
#include "solver/auto/keep.h"
#include "solver/examine.h"
#include "solver/operators.h"
#include "solver/scaling.h"

/* Leaves the matrix that the solver does not keep in `spare`. */
static starcg_status update(starcg_solver *solver, const double *potential, starcg_keep keep,
                            struct examined_matrix *spare)
{
    TRY(check_between(keep, STARCG_KEEP_NOTHING, STARCG_KEEP_AUTO, "keep"));
    TRY(grid_with_potential(solver->matrix, potential, &spare->matrix));
    TRY(survey_matrix_free(spare->matrix, &spare->diagonal));
    swap_matrix(solver, spare);
    const starcg_status in_range = solver->setup.holds_runtime ? check_range(solver, solver->setup.type) : STARCG_OK;
    if (in_range != STARCG_OK) {
        swap_matrix(solver, spare);
        return in_range;
    }
    solver_clear_results(solver);
    if (!solver_keeps_setup(solver))
        return STARCG_OK;
    const starcg_status status = settle_keep(solver, false, &keep);
    runtime_enter();
    return solver_leave(solver, status == STARCG_OK ? operators_renew_diagonal(solver, keep) : status);
}

starcg_status starcg_solver_update_potential(starcg_solver *solver, const double *potential, starcg_keep keep)
{
    REQUIRE(solver);
    const double start = seconds_now();
    struct examined_matrix spare = {0};
    const starcg_status status = update(solver, potential, keep, &spare);
    examined_free(&spare);
    solver->setup_seconds += status == STARCG_OK ? seconds_now() - start : 0;
    return status;
}
