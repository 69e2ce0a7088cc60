#include "bridge.h"

#include <petsc/private/petscimpl.h>

#include "rows.h"

void bridge_reset(struct bridge *bridge)
{
    starcg_solver_free(bridge->solver);
    bridge->solver = NULL;
    bridge->matrix = bridge->preconditioning = (struct stamp){0, 0};
    bridge->summary[0] = '\0';
}

static PetscErrorCode on_any_rank(const struct bridge *bridge, bool here, bool *anywhere)
{
    int flag = here;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &flag, 1, MPI_INT, MPI_LOR, bridge->communicator));
    *anywhere = flag;
    return 0;
}

static PetscErrorCode stamp_of(const struct bridge *bridge, Mat matrix, struct stamp old, struct stamp *stamp,
                               bool *changed)
{
    *stamp = (struct stamp){0, 0};
    if (matrix != NULL) {
        PetscCall(PetscObjectGetId((PetscObject)matrix, &stamp->id));
        PetscCall(PetscObjectStateGet((PetscObject)matrix, &stamp->state));
    }
    return on_any_rank(bridge, stamp->id != old.id || stamp->state != old.state, changed);
}

static PetscErrorCode check_matrix(const struct bridge *bridge, Mat matrix)
{
    bool stored = false;
    PetscBool is_square = PETSC_FALSE;
    MatType type = NULL;
    PetscCall(MatGetType(matrix, &type));
    PetscCall(has_rows(matrix, &stored));
    PetscCheck(stored, bridge->communicator, PETSC_ERR_SUP,
               "starcg needs the entries of the matrix, which a %s does not give%s", type,
               bridge->serves_ksp ? "; use -pc_type starcg under one of PETSc's methods" : "");
    PetscCall(MatHasCongruentLayouts(matrix, &is_square));
    PetscCheck(is_square, bridge->communicator, PETSC_ERR_ARG_SIZ,
               "starcg needs a square matrix whose rows and columns are shared out alike");
    return 0;
}

/* Sets `refusal`, and raises nothing, if starcg does not take the matrix with these options. */
static PetscErrorCode make_solver(struct bridge *bridge, Mat matrix, const struct rows *rows, starcg_status *refusal)
{
    PetscMPIInt rank_count = 1;
    starcg_matrix *copy = NULL;
    bridge_reset(bridge);
    PetscCallMPI(MPI_Comm_size(bridge->communicator, &rank_count));
    if (rank_count > 1 && bridge->ranks == NULL)
        PetscCall(check_status(bridge->communicator, starcg_ranks_create(bridge->communicator, &bridge->ranks)));
    PetscCall(settings_default(&bridge->settings, "method", "auto"));
    PetscCall(geometry_set_node_size(matrix, &bridge->settings));
    PetscCall(check_status(bridge->communicator, rows_to_matrix(rows, bridge->ranks, &copy)));
    *refusal = starcg_solver_create(copy, bridge->settings.options, &bridge->solver);
    starcg_matrix_free(copy);
    return *refusal == STARCG_OK ? geometry_set_arrays(matrix, &bridge->points, bridge->solver) : 0;
}

/* starcg sets up in its first solve, which for b = 0 does nothing else. */
static PetscErrorCode set_up_now(struct bridge *bridge, int64_t rows, starcg_status *refusal)
{
    PetscScalar *b = NULL, *x = NULL;
    PetscCall(PetscCalloc2(rows, &b, rows, &x));
    *refusal = starcg_solve(bridge->solver, SCALAR_TYPE, 1, b, rows, x, rows, 0);
    PetscCall(PetscFree2(b, x));
    return *refusal == STARCG_OK ? bridge_summarise(bridge) : 0;
}

/* Gives the solver the new values, or makes one if the pattern is new too. */
static PetscErrorCode renew(struct bridge *bridge, Mat matrix, const struct rows *rows, starcg_keep keep,
                            starcg_status *refusal)
{
    bool is_new = false;
    PetscCall(on_any_rank(bridge, bridge->solver == NULL || rows->pattern != bridge->pattern, &is_new));
    bridge->pattern = rows->pattern;
    if (is_new)
        PetscCall(make_solver(bridge, matrix, rows, refusal));
    else
        *refusal =
            starcg_solver_update_values(bridge->solver, SCALAR_TYPE, rows->starts[rows->count], rows->values, keep);
    return *refusal == STARCG_OK && !bridge->serves_ksp ? set_up_now(bridge, rows->count, refusal) : 0;
}

/* As PETSc's preconditioner it is amg wherever the matrix allows: `auto` counts on starcg's own cheap iterations. */
static PetscErrorCode renew_as_pc(struct bridge *bridge, Mat matrix, struct rows *rows, starcg_status *refusal)
{
    PetscCall(rows_make_positive(bridge->communicator, rows, &bridge->negated));
    PetscCall(settings_default(&bridge->settings, "precond", "amg"));
    PetscCall(renew(bridge, matrix, rows, STARCG_KEEP_NOTHING, refusal));
    if (*refusal != STARCG_INVALID || settings_give(&bridge->settings, "precond"))
        return 0;
    PetscCall(PetscInfo(matrix, "starcg cannot use amg: %s\n", starcg_last_error()));
    PetscCall(settings_default(&bridge->settings, "precond", "auto"));
    bridge_reset(bridge);
    return renew(bridge, matrix, rows, STARCG_KEEP_NOTHING, refusal);
}

static PetscErrorCode follow_matrix(struct bridge *bridge, Mat matrix, starcg_keep keep)
{
    struct stamp stamp;
    struct rows rows;
    bool changed = false;
    starcg_status refusal = STARCG_OK;
    PetscCall(stamp_of(bridge, matrix, bridge->matrix, &stamp, &changed));
    if (!changed)
        return 0;
    PetscCall(check_matrix(bridge, matrix));
    PetscCall(rows_copy(matrix, &rows));
    bridge->negated = false;
    PetscCall(bridge->serves_ksp ? renew(bridge, matrix, &rows, keep, &refusal)
                                 : renew_as_pc(bridge, matrix, &rows, &refusal));
    PetscCall(rows_free(&rows));
    if (refusal != STARCG_OK)
        bridge_reset(bridge);
    else
        bridge->matrix = stamp;
    return check_status(bridge->communicator, refusal);
}

PetscErrorCode bridge_follow_for_pc(struct bridge *bridge, Mat matrix)
{
    return follow_matrix(bridge, matrix, STARCG_KEEP_NOTHING);
}

/* A second matrix that starcg cannot build from is passed over, which costs iterations at most. */
static PetscErrorCode follow_preconditioning(struct bridge *bridge, Mat preconditioning)
{
    struct stamp stamp;
    bool changed = false, stored = false;
    starcg_matrix *copy = NULL;
    PetscCall(stamp_of(bridge, preconditioning, bridge->preconditioning, &stamp, &changed));
    if (!changed)
        return 0;
    if (preconditioning != NULL)
        PetscCall(has_rows(preconditioning, &stored));
    if (stored) {
        struct rows rows;
        PetscCall(rows_copy(preconditioning, &rows));
        PetscCall(check_status(bridge->communicator, rows_to_matrix(&rows, bridge->ranks, &copy)));
        PetscCall(rows_free(&rows));
    }
    starcg_status status = starcg_solver_set_preconditioning_matrix(bridge->solver, copy);
    starcg_matrix_free(copy);
    if (status == STARCG_INVALID) {
        PetscCall(PetscInfo(preconditioning, "starcg builds the preconditioner from A: %s\n", starcg_last_error()));
        status = starcg_solver_set_preconditioning_matrix(bridge->solver, NULL);
    }
    bridge->preconditioning = stamp;
    return check_status(bridge->communicator, status);
}

PetscErrorCode bridge_follow_for_ksp(struct bridge *bridge, Mat matrix, Mat preconditioning, bool reuse_preconditioner)
{
    PetscCall(settings_default(&bridge->settings, "precond", "auto"));
    PetscCall(follow_matrix(bridge, matrix, reuse_preconditioner ? STARCG_KEEP_PRECONDITIONER : STARCG_KEEP_NOTHING));
    if (reuse_preconditioner && bridge->preconditioning.id != 0)
        return 0;
    return follow_preconditioning(bridge, preconditioning != matrix ? preconditioning : NULL);
}

static PetscErrorCode add_line(struct bridge *bridge, const char *name, int64_t index, bool *added)
{
    const char *text = NULL;
    size_t used = 0;
    PetscCall(check_status(bridge->communicator, starcg_solver_text(bridge->solver, name, index, &text)));
    PetscCall(PetscStrlen(bridge->summary, &used));
    if ((*added = *text != '\0'))
        PetscCall(PetscSNPrintf(bridge->summary + used, sizeof bridge->summary - used, "%s: %s\n", name, text));
    return 0;
}

PetscErrorCode bridge_summarise(struct bridge *bridge)
{
    static const char *const names[] = {"preconditioner", "preconditioning", "device", "placement"};
    bool added = false;
    bridge->summary[0] = '\0';
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        PetscCall(add_line(bridge, names[i], 0, &added));
    for (int64_t index = 0; index == 0 || added; index++)
        PetscCall(add_line(bridge, "warning", index, &added));
    return 0;
}
