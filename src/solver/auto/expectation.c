#include "solver/auto/expectation.h"

#include <math.h>

#include "solver/scaling.h"

/* The shares of the rows that make a matrix one of a kind. */
static const double ANNULLING_SHARE = 1.0 / 3, DIFFUSIVE_SHARE = 0.5, STIFF_SHARE = 0.5;

/* All counts are for this tolerance, and grow with the digits. */
static const double USUAL_RTOL = 1e-8;

/* For an elliptic operator, Jacobi needs so many iterations for each point along the side of the mesh: with a
 * constant diagonal, with varying coefficients, and where the rows are far from diagonally dominant. */
static const double UNIFORM_PER_SIDE = 2.5, VARYING_PER_SIDE = 10, STIFF_PER_SIDE = 30;

/* Those are about the least. On a GPU, a start with Jacobi that fails wastes much more than its iterations, so the
 * typical count is weighed there, which for varying coefficients is so many times as high. */
static const double TYPICAL_OVER_LEAST = 1.5;

/* Multigrid's iterations: for diffusion; with a near-nullspace; where the unknowns of a node are known; for other
 * rows that annul constants; and for those that are far from diagonally dominant too, as in fourth-order equations. */
static const double AMG_DIFFUSIVE = 20, AMG_WITH_MODES = 30, AMG_BY_NODES = 40, AMG_ANNULLING = 50, AMG_STIFF = 200;

/* A solid's spectrum varies more than this where its elements are flat or nearly incompressible. Many of its modes are
 * then soft, which neither a diagonal nor the rigid-body modes reach, and its counts grow by this power of the excess.
 */
static const double USUAL_VARIANCE = 0.4, LOCKING_POWER = 1.5, MOST_LOCKING = 4;

/* On any other matrix it is expected to need this share of Jacobi's iterations, or this multiple of their root. */
static const double AMG_SHARE = 0.25, AMG_PER_ROOT = 10;

/* Jacobi's iterations for each of these. */
static const double CHEBYSHEV_GAIN = 2.7, STENCIL_CHEBYSHEV_GAIN = 6, IC_GAIN = 3.2, STIFF_IC_GAIN = 4.5;

/* An iteration, the error estimate's use of the factor, and now and then a second iteration. A factor of another matrix
 * than A is about as good as multigrid at its best. */
static const double DIRECT_ITERATIONS = 2.5, INDIRECT_ITERATIONS = 15;

void take_profile(starcg_solver *solver)
{
    struct auto_state *const state = &solver->setup.automatic;
    if (find_profile(source_matrix(solver), source_diagonal(solver)->values, &state->profile) != STARCG_OK)
        state->profile = (struct profile){.skew = 1}; /* auto then learns from the iterations alone */
    const bool elliptic = state->profile.annulling >= ANNULLING_SHARE || state->profile.stiff >= STIFF_SHARE;
    state->side = elliptic ? estimate_side(source_matrix(solver)) : 0;
}

static double share_of_digits(const starcg_solver *solver)
{
    return log(fmin(fmax(solver_rtol(solver), DBL_EPSILON), 0.1)) / log(USUAL_RTOL);
}

static double locking_factor(const starcg_solver *solver)
{
    const struct geometry *const geometry = &solver->setup.geometry;
    const double excess = solver->setup.automatic.profile.variance / USUAL_VARIANCE;
    return geometry->node_size > 1 || geometry->padded_size > 1
               ? fmin(pow(fmax(1, excess), LOCKING_POWER), MOST_LOCKING)
               : 1;
}

bool is_diffusion(const starcg_solver *solver)
{
    return solver->setup.automatic.profile.diffusive >= DIFFUSIVE_SHARE;
}

double least_jacobi_iterations(const starcg_solver *solver)
{
    const struct auto_state *const state = &solver->setup.automatic;
    const double per_side = state->profile.stiff >= STIFF_SHARE    ? STIFF_PER_SIDE
                            : is_constant(source_diagonal(solver)) ? UNIFORM_PER_SIDE
                                                                   : VARYING_PER_SIDE;
    const bool typical = solver->setup.placement.first_gpu >= 0 && !is_constant(source_diagonal(solver));
    return (typical ? TYPICAL_OVER_LEAST : 1) * per_side * locking_factor(solver) * state->side *
           share_of_digits(solver);
}

/* Infinite for a matrix of no known kind. Stiff rows with a padded size are a solid's, and not of fourth order. */
static double usual_amg_iterations(const starcg_solver *solver)
{
    const struct geometry *const geometry = &solver->setup.geometry;
    const struct profile *const profile = &solver->setup.automatic.profile;
    if (geometry->coordinates != NULL || geometry->near_nullspace != NULL)
        return AMG_WITH_MODES;
    if (is_diffusion(solver))
        return AMG_DIFFUSIVE;
    if (geometry->node_size > 1)
        return AMG_BY_NODES;
    return profile->annulling < ANNULLING_SHARE                          ? INFINITY
           : profile->stiff >= STIFF_SHARE && geometry->padded_size == 0 ? AMG_STIFF
                                                                         : AMG_ANNULLING;
}

/* For all but amg and cholesky. */
static double gain_over_jacobi(const starcg_solver *solver, const struct precond_type *precond)
{
    if (precond == &precond_chebyshev)
        return is_constant(source_diagonal(solver)) ? STENCIL_CHEBYSHEV_GAIN : CHEBYSHEV_GAIN;
    if (precond == &precond_ic)
        return solver->setup.automatic.profile.stiff >= STIFF_SHARE ? STIFF_IC_GAIN : IC_GAIN;
    return 1;
}

/* With constant coefficients, CG stays on a plateau until it has crossed the mesh, and then converges at once. Its own
 * coefficients would forecast several times too many iterations. */
double foreseen_iterations(const starcg_solver *solver)
{
    const struct setup *const setup = &solver->setup;
    const bool is_plain = is_constant(source_diagonal(solver)) && is_diffusion(solver) &&
                          (setup->precond == &precond_jacobi || setup->precond == &precond_chebyshev);
    return is_plain ? least_jacobi_iterations(solver) / gain_over_jacobi(solver, setup->precond) : 0;
}

double expected_iterations(const starcg_solver *solver, const struct precond_type *next,
                           const struct precond_type *known, double iterations)
{
    const double jacobi = iterations * gain_over_jacobi(solver, known);
    if (next == &precond_cholesky)
        return solver->preconditioning == NULL ? DIRECT_ITERATIONS : INDIRECT_ITERATIONS * share_of_digits(solver);
    if (next != &precond_amg)
        return jacobi / gain_over_jacobi(solver, next);
    return fmin(usual_amg_iterations(solver) * locking_factor(solver) * share_of_digits(solver),
                fmin(AMG_SHARE * jacobi, AMG_PER_ROOT * sqrt(jacobi)));
}
