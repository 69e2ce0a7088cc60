#include "solver/automatic.h"

#include "base/error.h"
#include "linop/inverse_diagonal.h"
#include "precond/profile.h"
#include "solver/needs.h"

/* Multigrid's setup costs a few hundred Jacobi iterations, and those grow with the points along a side of the mesh;
 * more quickly if the coefficients vary, and more still in the problems that come with modes. On a GPU, a smaller
 * system's time is mostly fixed costs. */
static const double LARGE_SIDE = 100, LARGER_SIDE = 200, VARYING = 3, TOLD = 8;
enum { GPU_ROWS = 1000000 };

static const double DIFFUSIVE_SHARE = 1.0 / 3, STIFF_SHARE = 0.5;

/* Iterations: at least so many, and so many for each point along the side of a plane mesh. */
enum { PATIENCE = 1000, PATIENCE_PER_SIDE = 10 };

/* With a constant diagonal, Chebyshev's sweeps are so cheap on the cores that multigrid pays only from the larger side.
 */
static enum precond_choice kind_by_size(const starcg_solver *solver, bool on_gpu, bool told)
{
    if (on_gpu && own_rows(solver->matrix) < GPU_ROWS)
        return PRECOND_JACOBI;
    const bool uniform = !told && solver->diagonal.smallest == solver->diagonal.largest;
    const double side = (told ? TOLD : uniform ? 1 : VARYING) * estimate_side(solver->matrix);
    if (side >= LARGER_SIDE)
        return PRECOND_AMG;
    return on_gpu || side < LARGE_SIDE ? PRECOND_JACOBI : uniform ? PRECOND_CHEBYSHEV : PRECOND_AMG;
}

/* Gives the reason. */
static const char *apply_rule(starcg_solver *solver, int32_t columns)
{
    struct setup *const setup = &solver->setup;
    const struct placement *const placement = &setup->placement;
    const bool on_gpu = placement->first_gpu >= 0;
    if (solver->matrix->matrix_free != NULL)
        return "the matrix is matrix-free";
    if (solver->options.reproducible)
        return "reproducible fixes it";
    if (solver->options.iterations >= 0)
        return "a fixed count of iterations is for timing";
    if (on_gpu && precond_bytes(PRECOND_AMG, &solver->matrix->csr, setup->type, columns) > placement->spare_gpu_bytes)
        return "the GPU has no room for more";
    const struct profile profile = profile_of(solver->matrix, solver->diagonal.values);
    const bool told = setup->geometry.coordinates != NULL || setup->geometry.near_nullspace != NULL,
               suits_amg = told || profile.diffusive >= DIFFUSIVE_SHARE;
    setup->kind = suits_amg ? kind_by_size(solver, on_gpu, told) : PRECOND_JACOBI;
    if (setup->kind == PRECOND_AMG)
        return told ? "the system is large, and its modes are known"
                    : "the system is large, and its rows are those of diffusion";
    if (!on_gpu && !suits_amg && profile.stiff >= STIFF_SHARE) {
        setup->kind = PRECOND_IC;
        return "the rows are far from diagonally dominant";
    }
    return suits_amg ? "the system is too small to repay multigrid's setup"
                     : "nothing in the rows promises that another would pay";
}

/* The rank with the most rows decides for all. */
starcg_status choose_preconditioner(starcg_solver *solver, int32_t columns)
{
    struct setup *const setup = &solver->setup;
    const int32_t test = largest_rank(map_of(solver->matrix));
    if (solver->options.precond == PRECOND_AUTO && rank_of(ranks_of(solver)) == test)
        snprintf(setup->reason, sizeof setup->reason, "%s", apply_rule(solver, columns));
    TRY(ranks_broadcast(ranks_of(solver), &setup->kind, sizeof setup->kind, test));
    TRY(ranks_broadcast(ranks_of(solver), setup->reason, sizeof setup->reason, test));
    describe_preconditioner(solver, false);
    return STARCG_OK;
}

void describe_preconditioner(starcg_solver *solver, bool built)
{
    struct setup *const setup = &solver->setup;
    *setup->description = '\0';
    if (*setup->reason != '\0')
        snprintf(setup->description, sizeof setup->description, "preconditioner %s: %s", precond_name(setup->kind),
                 setup->reason);
    if (built)
        precond_describe(&setup->precond, setup->description, sizeof setup->description);
}

int64_t patience_of(const starcg_solver *solver)
{
    const bool may_fall_back = solver->options.precond == PRECOND_AUTO && solver->options.iterations < 0;
    return may_fall_back && solver->setup.cg.built_in != NULL
               ? max64(PATIENCE, PATIENCE_PER_SIDE * (int64_t)sqrt((double)total_rows(solver->matrix)))
               : 0;
}

void use_preconditioner(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    struct cg *const cg = &setup->cg;
    cg->users = setup->preconditioner.operation != NULL ? &setup->preconditioner : NULL;
    cg->built_in = takes_steps(setup->kind) ? &setup->precond : NULL;
    cg->inverse_diagonal = setup->inverse_diagonal;
    cg->jacobi = setup->kind == PRECOND_JACOBI && setup->inverse_diagonal != NULL;
    if (setup->fell_back)
        *setup->warning = '\0';
    setup->fell_back = false;
}

starcg_status fall_back(starcg_solver *solver, const char *failed)
{
    struct setup *const setup = &solver->setup;
    struct cg *const cg = &setup->cg;
    if (setup->spare_inverse_diagonal == NULL)
        setup->spare_inverse_diagonal =
            setup->inverse_diagonal != NULL
                ? setup->inverse_diagonal
                : inverse_diagonal_create(&setup->constants, &cg->layout, own_diagonal(solver), solver_scale(solver));
    snprintf(setup->warning, sizeof setup->warning, "%s %s, so jacobi took over", precond_name(setup->kind), failed);
    setup->fell_back = true;
    cg->built_in = NULL;
    cg->inverse_diagonal = setup->spare_inverse_diagonal;
    cg->jacobi = true;
    return setup->constants.status;
}
