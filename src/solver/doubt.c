#include "solver/doubt.h"

#include <math.h>

#include "solver/scaling.h"

/* A system is small if a solve takes about as long as starting the runtime. */
enum { SMALL_ENTRIES = 50000 };

/* |x| / |b|, times a typical diagonal entry, that only a slender structure reaches. */
static const double LARGE_GROWTH = 1e5;

/* Only on a very ill-conditioned system does rounding delay CG to so many times n iterations. */
enum { LONG_DELAY = 4 };

bool is_small(const starcg_solver *solver)
{
    return solver->matrix->distribution.total_entries <= SMALL_ENTRIES;
}

/* A wide diagonal alone is usually a harmless penalty. It is a sign of soft modes if it spans more digits than single
 * precision has, or if the smallest Ritz value allows more than the target and no weakly held rows account for that. */
static bool has_suspect_diagonal(const starcg_solver *solver, const struct error_test *error)
{
    const double span = solver->diagonal.largest / solver->diagonal.smallest;
    return (span > WIDE_DIAGONAL && error->contrast == 0 && error->at_most > error->target) ||
           (type_is_single(solver->setup.type) && FLT_EPSILON * span > 1);
}

static bool shows_ill_conditioning(const struct group *group, int32_t i)
{
    const starcg_solver *const solver = group->solver;
    const struct error_test *const error = &group->errors[i];
    const double least = fabs(solver_scale(solver)) * solver->diagonal.smallest,
                 typical =
                     least * sqrt(fmin(solver->diagonal.largest / solver->diagonal.smallest, 1e4)); /* not a penalty */
    return has_suspect_diagonal(solver, error) || error->growth * typical > LARGE_GROWTH || estimate_is_weak(error) ||
           group->runs[i].iterations > LONG_DELAY * total_rows(solver->matrix) ||
           (!solver->setup.krylov.m->facts.pointwise &&
            (error->contrast > HIGH_CONTRAST || 10 * error->at_most > error->target));
}

/* Beside doubt, there are two grounds. The scaled residual only stands in for the error, so if rounding keeps it large,
 * the error itself decides. And a run of CG that left no estimate has broken down on the way. */
static bool must_measure(const struct group *group, int32_t i)
{
    const struct error_test *const error = &group->errors[i];
    return error_in_doubt(error) || fails_only_scaled(&group->tests[i]) ||
           (isnan(error->estimate) && group->runs[i].iterations > 0 && group->method->resume != NULL);
}

/* The estimate is least reliable on an ill-conditioned system, which is cheap to measure if it is small. */
static bool is_worth_measuring(const struct group *group, int32_t i)
{
    return !isnan(group->errors[i].estimate) && is_small(group->solver) && shows_ill_conditioning(group, i);
}

bool may_need_measuring(const struct group *group, int32_t i)
{
    const struct convergence_test *const test = &group->tests[i];
    const struct error_test *const error = &group->errors[i];
    const bool near_answer = test->outcome == STARCG_CONVERGED ? test->deciding != TEST_ABSOLUTE
                                                               : test->outcome == STARCG_STAGNATED && !test->rewound;
    return near_answer && error->target > 0 && !error->measured && !error->cut_short &&
           (must_measure(group, i) || is_worth_measuring(group, i));
}

/* The nullspace of a singular matrix spoils a measurement, so there it takes stronger grounds. */
bool needs_measuring(const struct group *group, int32_t i, bool floats)
{
    const struct error_test *const error = &group->errors[i];
    const bool singular = floats || group->solver->setup.krylov.m->facts.singular;
    return may_need_measuring(group, i) &&
           (must_measure(group, i) || !singular || error->contrast >= HIGH_CONTRAST || error->misled);
}
