#include "solver/auto/start.h"

#include <math.h>

#include "base/error.h"
#include "linop/matrix_free.h"
#include "precond/profile.h"
#include "runtime/starpu/runtime.h"
#include "solver/compatibility.h"
#include "solver/default_source.h"
#include "solver/estimate.h"
#include "solver/scaling.h"

/* Multigrid's setup costs a few hundred Jacobi iterations, and those grow with the points along a side of the mesh;
 * more quickly if the coefficients vary, and more still in the problems that come with modes. On a GPU, a smaller
 * system's time is mostly fixed costs. */
static const double LARGE_SIDE = 100, LARGER_SIDE = 200, VARYING = 3, TOLD = 8;
enum { GPU_ROWS = 1000000 };

/* For a matrix-free matrix that offers a preconditioning matrix, which must first be assembled and packed. */
static const double CPU_OFFERED_SIDE = 50, GPU_OFFERED_SIDE = 200;

static const double DIFFUSIVE_SHARE = 1.0 / 3, STIFF_SHARE = 0.5;

/* Iterations: at least so many, and so many for each point along the side of a plane mesh. */
enum { PATIENCE = 1000, PATIENCE_PER_SIDE = 10 };

/* With a constant diagonal, Chebyshev's sweeps are so cheap on the cores that multigrid pays only from the larger side.
 */
static const struct precond_type *choose_by_size(const starcg_solver *solver, bool on_gpu, bool told)
{
    if (on_gpu && own_rows(solver->matrix) < GPU_ROWS)
        return &precond_jacobi;
    const bool uniform = !told && source_diagonal(solver)->smallest == source_diagonal(solver)->largest;
    const double side = (told ? TOLD : uniform ? 1 : VARYING) * estimate_side(source_matrix(solver));
    if (side >= LARGER_SIDE)
        return &precond_amg;
    return on_gpu || side < LARGE_SIDE ? &precond_jacobi : uniform ? &precond_chebyshev : &precond_amg;
}

static const char TOO_SMALL[] = "the system is too small to repay multigrid's setup";

/* Why the options leave nothing to choose, or NULL. */
static const char *reason_in_options(const starcg_solver *solver)
{
    if (solver->options.reproducible)
        return "reproducible fixes it";
    return solver->options.iterations >= 0 ? "a fixed count of iterations is for timing" : NULL;
}

/* Why there is nothing to choose, or NULL. */
static const char *reason_to_keep_jacobi(const starcg_solver *solver, int32_t columns)
{
    const struct placement *const placement = &solver->setup.placement;
    if (source_matrix(solver)->matrix_free != NULL)
        return "the matrix is matrix-free";
    if (reason_in_options(solver) != NULL)
        return reason_in_options(solver);
    if ((solver->preconditioning == NULL && !(method_of(solver)->matrices & DEFINITE)) ||
        check_precond(solver, &precond_amg) != STARCG_OK)
        return "the others need a matrix that is known to be definite";
    if (placement->first_gpu >= 0 && precond_memory(solver, &precond_amg, columns) > placement->spare_gpu_bytes)
        return "the GPU has no room for more";
    return NULL;
}

/* The size is judged before the offered matrix is assembled, so that Jacobi pays nothing for it. Gives the reason. */
static const char *weigh_default_source(starcg_solver *solver, int32_t columns)
{
    const struct matrix_free *const own = solver->matrix->matrix_free;
    const bool on_gpu = solver->setup.placement.first_gpu >= 0;
    if (reason_in_options(solver) != NULL)
        return reason_in_options(solver);
    const double side = own->does->equivalent_side(own->operation.given.data);
    if (side == 0)
        return "the matrix is matrix-free";
    if (on_gpu ? side < GPU_OFFERED_SIDE || own_rows(solver->matrix) < GPU_ROWS : side < CPU_OFFERED_SIDE)
        return TOO_SMALL;
    runtime_leave(); /* the assembly runs on threads of its own */
    const starcg_status status = adopt_default_source(solver);
    runtime_enter();
    const char *const obstacle = status != STARCG_OK || check_range(solver, solver->setup.type) != STARCG_OK
                                     ? "multigrid's matrix could not be made"
                                     : reason_to_keep_jacobi(solver, columns);
    if (obstacle != NULL) {
        drop_default_source(solver);
        return obstacle;
    }
    solver->setup.precond = &precond_amg;
    return "the grid is fine, and its Laplacian dominates";
}

/* Gives the reason. */
static const char *apply_rule(starcg_solver *solver, int32_t columns)
{
    struct setup *const setup = &solver->setup;
    const bool on_gpu = setup->placement.first_gpu >= 0;
    if (offers_default_source(solver))
        return weigh_default_source(solver, columns);
    const char *const fixed = reason_to_keep_jacobi(solver, columns);
    if (fixed != NULL)
        return fixed;
    const struct profile profile = profile_of(source_matrix(solver), source_diagonal(solver)->values);
    const bool told = setup->geometry.coordinates != NULL || setup->geometry.near_nullspace != NULL,
               suits_amg = told || profile.diffusive >= DIFFUSIVE_SHARE;
    setup->precond = suits_amg ? choose_by_size(solver, on_gpu, told) : &precond_jacobi;
    if (setup->precond == &precond_amg)
        return told ? "the system is large, and its modes are known"
                    : "the system is large, and its rows are those of diffusion";
    if (!on_gpu && !suits_amg && profile.stiff >= STIFF_SHARE) {
        setup->precond = &precond_ic;
        return "the rows are far from diagonally dominant";
    }
    return suits_amg ? TOO_SMALL : "nothing in the rows promises that another would pay";
}

/* The rank with the most rows decides for all. */
starcg_status choose_preconditioner(starcg_solver *solver, int32_t columns)
{
    struct setup *const setup = &solver->setup;
    const int32_t deciding = largest_rank(map_of(solver->matrix));
    if (solver->options.precond != PRECOND_AUTO)
        return STARCG_OK;
    if (rank_of(ranks_of(solver)) == deciding)
        snprintf(setup->reason, sizeof setup->reason, "%s", apply_rule(solver, columns));
    int32_t index = precond_index(setup->precond);
    TRY(ranks_broadcast(ranks_of(solver), &index, sizeof index, deciding));
    TRY(ranks_broadcast(ranks_of(solver), setup->reason, sizeof setup->reason, deciding));
    setup->precond = precond_at(index);
    setup->chosen_for_timing = solver->options.iterations >= 0;
    return STARCG_OK;
}

int64_t patience_of(const starcg_solver *solver)
{
    const bool may_fall_back = solver->options.precond == PRECOND_AUTO && solver->options.iterations < 0;
    return may_fall_back && !solver->setup.m->facts.pointwise
               ? max64(PATIENCE, PATIENCE_PER_SIDE * (int64_t)sqrt((double)total_rows(solver->matrix)))
               : 0;
}
