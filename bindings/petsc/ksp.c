/* -ksp_type starcg: the whole solve. It gives its PC our type, which receives the options and the coordinates. */
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

#include "bridge.h"

/* One call of KSPSolve. */
struct solve {
    KSP ksp;
    PetscInt rows;
    PetscScalar *x;
    PetscReal b_norm;
    PetscErrorCode error; /* of a monitor or a convergence test */
};

/* NULL if the PC is of another type. */
static PetscErrorCode find_bridge(KSP ksp, struct bridge **bridge)
{
    PetscBool is_ours = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, PLUGIN_TYPE, &is_ours));
    *bridge = is_ours ? ksp->pc->data : NULL;
    return 0;
}

static PetscErrorCode take_over_pc(KSP ksp)
{
    PC pc = NULL;
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetType(pc, PLUGIN_TYPE));
    struct bridge *const bridge = pc->data;
    if (!bridge->serves_ksp)
        bridge_reset(bridge);
    bridge->serves_ksp = true;
    return 0;
}

static PetscErrorCode read_ksp_options(KSP ksp, option_items PetscOptionsObject)
{
    char asked[64] = PLUGIN_TYPE;
    PetscCall(PetscOptionsGetString(PetscOptionsObject->options, PetscOptionsObject->prefix, "-pc_type", asked,
                                    sizeof asked, NULL));
    PetscCheck(strcmp(asked, PLUGIN_TYPE) == 0, PetscObjectComm((PetscObject)ksp), PETSC_ERR_ARG_INCOMP,
               "-ksp_type starcg cannot use -pc_type %s; give -pc_type starcg, and choose with -starcg_precond", asked);
    PetscCall(take_over_pc(ksp));
    return PCSetFromOptions(ksp->pc);
}

static bool has_own_test(KSP ksp)
{
    return ksp->converged != KSPConvergedDefault && ksp->converged != KSPConvergedSkip;
}

static PetscErrorCode set_number(const struct bridge *bridge, const char *name, double value)
{
    char text[32] = "off";
    if (value >= 0)
        snprintf(text, sizeof text, "%.17g", value);
    if (!settings_give(&bridge->settings, name))
        PetscCall(check_status(bridge->communicator, starcg_solver_set(bridge->solver, name, text)));
    return 0;
}

static PetscErrorCode set_tolerances(KSP ksp, const struct bridge *bridge)
{
    const bool is_untested = ksp->normtype == KSP_NORM_NONE || ksp->converged == KSPConvergedSkip;
    PetscCall(set_number(bridge, "rtol", ksp->rtol));
    PetscCall(set_number(bridge, "atol", ksp->abstol));
    PetscCall(set_number(bridge, "max-iter", (double)ksp->max_it));
    return set_number(bridge, "iterations", is_untested ? (double)ksp->max_it : -1);
}

static PetscErrorCode publish_x(const struct solve *solve)
{
    PetscScalar *x = NULL;
    PetscCall(VecGetArrayWrite(solve->ksp->vec_sol, &x));
    PetscCall(PetscArraycpy(x, solve->x, solve->rows));
    return VecRestoreArrayWrite(solve->ksp->vec_sol, &x);
}

static PetscErrorCode tell_petsc(const struct solve *solve, int64_t iteration, double residual)
{
    KSP ksp = solve->ksp;
    ksp->its = (PetscInt)iteration;
    ksp->rnorm = (PetscReal)residual * solve->b_norm;
    PetscCall(publish_x(solve));
    PetscCall(KSPMonitor(ksp, ksp->its, ksp->rnorm));
    return has_own_test(ksp) ? ksp->converged(ksp, ksp->its, ksp->rnorm, &ksp->reason, ksp->cnvP) : 0;
}

static int monitor(void *data, int64_t column, int64_t iteration, double residual)
{
    struct solve *const solve = data;
    (void)column;
    solve->error = tell_petsc(solve, iteration, residual);
    return solve->error != 0 || solve->ksp->reason != KSP_CONVERGED_ITERATING;
}

static KSPConvergedReason reason_for(starcg_outcome outcome, bool met_atol)
{
    switch (outcome) {
    case STARCG_CONVERGED: return met_atol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
    case STARCG_COMPLETED: return KSP_CONVERGED_ITS;
    case STARCG_MAX_ITERATIONS: return KSP_DIVERGED_ITS;
    case STARCG_INDEFINITE_MATRIX: return KSP_DIVERGED_INDEFINITE_MAT;
    case STARCG_INDEFINITE_PRECONDITIONER: return KSP_DIVERGED_INDEFINITE_PC;
    case STARCG_INCONSISTENT: return KSP_DIVERGED_NULL;
    case STARCG_NOT_FINITE: return KSP_DIVERGED_NANORINF;
    default: return KSP_DIVERGED_BREAKDOWN;
    }
}

static PetscErrorCode read_results(const struct solve *solve, const struct bridge *bridge)
{
    KSP ksp = solve->ksp;
    starcg_outcome outcome = STARCG_BREAKDOWN;
    const double *history = NULL;
    int64_t count = 0;
    double residual = 0;
    PetscCall(check_status(bridge->communicator, starcg_solver_outcome(bridge->solver, 0, &outcome)));
    PetscCall(check_status(bridge->communicator, starcg_solver_history(bridge->solver, 0, &history, &count)));
    PetscCall(
        check_status(bridge->communicator, starcg_solver_number(bridge->solver, "relative_residual", 0, &residual)));
    for (int64_t i = 0; i < count; i++)
        PetscCall(KSPLogResidualHistory(ksp, (PetscReal)history[i] * solve->b_norm));
    ksp->its = (PetscInt)(count - 1);
    ksp->rnorm0 = (PetscReal)history[0] * solve->b_norm;
    ksp->rnorm = (PetscReal)residual * solve->b_norm;
    if (ksp->reason == KSP_CONVERGED_ITERATING)
        ksp->reason = reason_for(outcome, ksp->rnorm < ksp->abstol);
    return 0;
}

static PetscErrorCode run(struct solve *solve, const struct bridge *bridge, starcg_status *status)
{
    KSP ksp = solve->ksp;
    const bool is_watched = ksp->numbermonitors > 0 || has_own_test(ksp);
    const uint32_t flags = (ksp->guess_zero ? 0 : STARCG_USE_GUESS) | (is_watched ? STARCG_UPDATE_X : 0);
    const PetscScalar *elements = NULL;
    PetscCall(VecGetArrayRead(ksp->vec_sol, &elements));
    PetscCall(PetscArraycpy(solve->x, elements, solve->rows));
    PetscCall(VecRestoreArrayRead(ksp->vec_sol, &elements));
    PetscCall(check_status(bridge->communicator,
                           starcg_solver_set_monitor(bridge->solver, is_watched ? monitor : NULL, solve)));
    PetscCall(VecGetArrayRead(ksp->vec_rhs, &elements));
    *status = starcg_solve(bridge->solver, SCALAR_TYPE, 1, elements, solve->rows, solve->x, solve->rows, flags);
    PetscCall(VecRestoreArrayRead(ksp->vec_rhs, &elements));
    *status = *status == STARCG_NOT_CONVERGED ? STARCG_OK : *status;
    return *status == STARCG_OK ? publish_x(solve) : 0;
}

static PetscErrorCode solve_system(KSP ksp)
{
    struct solve solve = {.ksp = ksp};
    starcg_status status = STARCG_OK;
    MatNullSpace nullspace = NULL;
    PetscCheck(!ksp->transpose_solve, PetscObjectComm((PetscObject)ksp), PETSC_ERR_SUP,
               "starcg solves with the transpose only under -ksp_use_explicittranspose");
    PetscCall(take_over_pc(ksp));
    struct bridge *const bridge = ksp->pc->data;
    PetscCall(bridge_follow_for_ksp(bridge, ksp->pc->mat, ksp->pc->pmat, ksp->pc->reusepreconditioner));
    PetscCall(set_tolerances(ksp, bridge));
    PetscCall(VecGetLocalSize(ksp->vec_rhs, &solve.rows));
    PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &solve.b_norm));
    PetscCall(PetscMalloc1(solve.rows, &solve.x));
    ksp->reason = KSP_CONVERGED_ITERATING;
    PetscCall(run(&solve, bridge, &status));
    PetscCall(PetscFree(solve.x));
    PetscCall(solve.error);
    PetscCall(check_status(bridge->communicator, status));
    PetscCall(read_results(&solve, bridge));
    PetscCall(MatGetNullSpace(ksp->pc->mat, &nullspace));
    if (nullspace != NULL && ksp->guess_zero)
        PetscCall(MatNullSpaceRemove(nullspace, ksp->vec_sol));
    return bridge_summarise(bridge);
}

static PetscErrorCode view_ksp(KSP ksp, PetscViewer viewer)
{
    struct bridge *bridge = NULL;
    PetscBool is_text = PETSC_FALSE;
    starcg_outcome outcome = STARCG_BREAKDOWN;
    const char *method = NULL;
    double error = 0;
    PetscCall(find_bridge(ksp, &bridge));
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    if (!is_text || bridge == NULL || starcg_solver_outcome(bridge->solver, 0, &outcome) != STARCG_OK)
        return 0;
    PetscCall(check_status(bridge->communicator, starcg_solver_text(bridge->solver, "method", 0, &method)));
    PetscCall(check_status(bridge->communicator, starcg_solver_number(bridge->solver, "error_estimate", 0, &error)));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  method: %s\n", method));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  outcome: %s\n", starcg_outcome_name(outcome)));
    return error >= 0 ? PetscViewerASCIIPrintf(viewer, "  estimated relative error: %.1e\n", error) : 0;
}

/* The PC may outlive this type, and then serves PETSc's methods. */
static PetscErrorCode destroy_ksp(KSP ksp)
{
    struct bridge *bridge = NULL;
    PetscCall(find_bridge(ksp, &bridge));
    if (bridge != NULL) {
        bridge_reset(bridge);
        bridge->serves_ksp = false;
    }
    return 0;
}

PetscErrorCode create_ksp(KSP ksp)
{
    ksp->ops->setup = take_over_pc;
    ksp->ops->solve = solve_system;
    ksp->ops->buildsolution = KSPBuildSolutionDefault;
    ksp->ops->buildresidual = KSPBuildResidualDefault;
    ksp->ops->setfromoptions = read_ksp_options;
    ksp->ops->view = view_ksp;
    ksp->ops->destroy = destroy_ksp;
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 2));
    return KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1);
}
