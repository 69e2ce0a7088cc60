#include "solver/auto/offered.h"

#include "linop/matrix_free.h"
#include "runtime/starpu/runtime.h"
#include "solver/compatibility.h"
#include "solver/default_source.h"
#include "solver/estimate.h"
#include "solver/scaling.h"

/* The points along a side from which multigrid repays its assembly and setup in one solve. On a GPU, a smaller system's
 * time is mostly fixed costs. */
static const double CPU_SIDE = 50, GPU_SIDE = 200;
enum { GPU_ROWS = 1000000 };

static const char *obstacle_to_amg(const starcg_solver *solver, int32_t columns)
{
    const struct placement *const placement = &solver->setup.placement;
    if (check_range(solver, solver->setup.type) != STARCG_OK)
        return "multigrid's matrix could not be made";
    if (check_precond(solver, &precond_amg) != STARCG_OK)
        return "the others need a matrix that is known to be definite";
    if (placement->first_gpu >= 0 && precond_memory(solver, &precond_amg, columns) > placement->spare_gpu_bytes)
        return "the GPU has no room for more";
    return NULL;
}

const char *weigh_offered_matrix(starcg_solver *solver, int32_t columns)
{
    const struct matrix_free *const own = solver->matrix->matrix_free;
    const bool on_gpu = solver->setup.placement.first_gpu >= 0;
    const double side = own->does->equivalent_side(own->operation.given.data);
    if (side == 0)
        return "the matrix is matrix-free";
    if (on_gpu ? side < GPU_SIDE || own_rows(solver->matrix) < GPU_ROWS : side < CPU_SIDE)
        return "the system is too small to repay multigrid's setup";
    runtime_leave(); /* the workers rest between the assembly's loops */
    const starcg_status status = adopt_default_source(solver);
    runtime_enter();
    const char *const obstacle =
        status != STARCG_OK ? "multigrid's matrix could not be made" : obstacle_to_amg(solver, columns);
    if (obstacle != NULL) {
        drop_default_source(solver);
        return obstacle;
    }
    solver->setup.precond = &precond_amg;
    return "the grid is fine, and its Laplacian dominates";
}
