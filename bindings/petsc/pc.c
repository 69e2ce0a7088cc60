/* -pc_type starcg: starcg's preconditioner under PETSc's methods. */
#include <petsc/private/pcimpl.h>
#include <string.h>

#include "bridge.h"

static PetscErrorCode set_up_pc(PC pc)
{
    struct bridge *const bridge = pc->data;
    return bridge->serves_ksp ? 0 : bridge_follow_for_pc(bridge, pc->pmat);
}

static PetscErrorCode apply(PC pc, Vec r, Vec z)
{
    struct bridge *const bridge = pc->data;
    const PetscScalar *in = NULL;
    PetscScalar *out = NULL;
    PetscInt rows = 0;
    if (bridge->solver == NULL)
        PetscCall(bridge_follow_for_pc(bridge, pc->pmat));
    PetscCall(VecGetLocalSize(r, &rows));
    PetscCall(VecGetArrayRead(r, &in));
    PetscCall(VecGetArrayWrite(z, &out));
    const starcg_status status = starcg_solver_precondition(bridge->solver, SCALAR_TYPE, 1, in, rows, out, rows);
    PetscCall(VecRestoreArrayWrite(z, &out));
    PetscCall(VecRestoreArrayRead(r, &in));
    PetscCall(check_status(bridge->communicator, status));
    return bridge->negated ? VecScale(z, -1) : 0;
}

/* The built-in preconditioners are Hermitian or diagonal, so the transpose of a real one is itself. */
static PetscErrorCode apply_transpose(PC pc, Vec r, Vec z)
{
    const struct bridge *const bridge = pc->data;
    PetscCheck(!IS_COMPLEX && !settings_give(&bridge->settings, "plugin"), bridge->communicator, PETSC_ERR_SUP,
               "starcg has no transpose of a complex preconditioner, or of a plug-in's");
    return apply(pc, r, z);
}

static PetscErrorCode set_points(PC pc, PetscInt dimensions, PetscInt count, const PetscReal *coordinates)
{
    struct bridge *const bridge = pc->data;
    PetscCall(PetscFree(bridge->points.coordinates));
    bridge->points = (struct points){dimensions, count, NULL};
    PetscCall(PetscMalloc1((size_t)dimensions * (size_t)count, &bridge->points.coordinates));
    PetscCall(PetscArraycpy(bridge->points.coordinates, coordinates, (size_t)dimensions * (size_t)count));
    bridge_reset(bridge);
    return 0;
}

static PetscErrorCode read_pc_options(PC pc, option_items PetscOptionsObject)
{
    struct bridge *const bridge = pc->data;
    bool changed = false;
    PetscOptionsHeadBegin(PetscOptionsObject, "starcg options");
    PetscCall(settings_read(&bridge->settings, PetscOptionsObject, &changed));
    if (changed)
        bridge_reset(bridge);
    PetscOptionsHeadEnd();
    return 0;
}

static PetscErrorCode view_pc(PC pc, PetscViewer viewer)
{
    const struct bridge *const bridge = pc->data;
    PetscBool is_text = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    if (!is_text)
        return 0;
    PetscCall(PetscViewerASCIIPrintf(viewer, "  starcg %s\n", starcg_version()));
    for (const char *line = bridge->summary, *end = NULL; (end = strchr(line, '\n')) != NULL; line = end + 1)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  %.*s\n", (int)(end - line), line));
    return 0;
}

static PetscErrorCode reset_pc(PC pc)
{
    bridge_reset(pc->data);
    return 0;
}

static PetscErrorCode destroy_pc(PC pc)
{
    struct bridge *const bridge = pc->data;
    bridge_reset(bridge);
    starcg_ranks_free(bridge->ranks);
    PetscCall(settings_free(&bridge->settings));
    PetscCall(PetscFree(bridge->points.coordinates));
    PetscCall(PetscFree(pc->data));
    return PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL);
}

PetscErrorCode create_pc(PC pc)
{
    struct bridge *bridge = NULL;
    PetscCall(PetscNew(&bridge));
    bridge->communicator = PetscObjectComm((PetscObject)pc);
    pc->data = bridge;
    pc->ops->setup = set_up_pc;
    pc->ops->apply = apply;
    pc->ops->applytranspose = apply_transpose;
    pc->ops->setfromoptions = read_pc_options;
    pc->ops->view = view_pc;
    pc->ops->reset = reset_pc;
    pc->ops->destroy = destroy_pc;
    PetscCall(settings_create(&bridge->settings));
    return PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", set_points);
}
