#include "solver/error_test.h"

#include <math.h>

/* The target is sqrt(rtol) over this, and the manual promises an error below sqrt(rtol) times this. */
static const double SAFETY = 3;

/* Holds are rough, so what they might hide must lie this far below the target. */
static const double HIDDEN_MARGIN = 30;

/* The amplification of the smallest Ritz value is often a million times too large. But while the error that it allows
 * is this far above the target, a still softer mode may lie just below the residual. */
static const double RITZ_ALLOWANCE = 50;

/* A fall of the residual in one iteration that the error need not follow. */
static const double SHARP_FALL = 30;

/* A run that goes on aims for a residual between these shares of the last, and then looks again. */
static const double LEAST_STEP = 0.5, DEEPEST_STEP = 0.25;

/* The share of epsilon times a condition number that rounding typically leaves in x. */
static const double TYPICAL_ROUNDING = 0.01;

double error_target(double rtol, double epsilon)
{
    return fmax(rtol, sqrt(fmax(rtol, epsilon)) / SAFETY);
}

void error_test_start(struct error_test *test)
{
    *test = (struct error_test){test->target,          test->epsilon,   test->contrast,
                                test->unscaled_weight, .estimate = NAN, .hidden = test->contrast > 0 ? NAN : 0};
}

static double last_fall(const struct history *history)
{
    return history->residuals[history->count] / history->residuals[history->count - 1];
}

bool needs_preconditioned_norm(const struct history *history)
{
    return last_fall(history) * SHARP_FALL < 1;
}

/* The error is the preconditioned residual times an amplification, which lies between the inverses of the extreme
 * eigenvalues. The estimate takes the amplification that the last iterations showed.
 *
 * CG's residual jumps, so both use the smoothed one of the minimal-residual method. Preconditioned, that is p / length.
 * The last iteration has no p yet; its step is taken from the fall of |r|. */
void estimate_error(struct error_test *test, const struct history *history, const struct paused_norms *norms)
{
    const double length = history->coefficients[history->count - 1].length, fall = last_fall(history);
    const double smoothed_fall = fall / sqrt(fall * fall + 1 / length);
    const double residual = needs_preconditioned_norm(history)
                                ? (norms->preconditioned + fall * fall * norms->direction) / (1 + fall * fall * length)
                                : norms->direction / length * smoothed_fall;
    test->estimate = history_amplification(history) * residual / norms->x;
    test->at_most = residual / history_least_eigenvalue(history) / norms->x;
    test->hidden = fmax(norms->held,
                        test->unscaled_weight * history->residuals[history->count] * history->b_norm / HIDDEN_MARGIN) /
                   norms->x;
    test->misled = test->misled || test->estimate > SAFETY * test->target;
    test->growth = norms->x / history->b_norm;
}

bool aim_lower(struct error_test *test, int64_t run_start, struct column_run *run)
{
    const struct history *const history = run->history;
    const double excess = fmax(fmax(test->estimate, test->at_most / RITZ_ALLOWANCE), HIDDEN_MARGIN * test->hidden) /
                          test->target,
                 residual = history->residuals[history->count], rr = pow(residual * history->b_norm, 2);
    /* Below rounding, a singular system's recurrence would turn to its nullspace. Refinement can go further. */
    const bool has_room = residual == 0 || residual > test->epsilon * history->residuals[run_start];
    if (!(excess > 1) || !has_room || run->iterations >= run->max_iterations || rr <= run->goal.absolute) {
        test->condition = history_condition(history);
        return false;
    }
    const double step = fmin(fmax(LEAST_STEP / excess, DEEPEST_STEP), test->target / HIDDEN_MARGIN / test->hidden);
    run->goal.relative = step * step * fmin(run->goal.relative, rr);
    run->goal.scaled *= step * step;
    return test->decided = true;
}

bool error_in_doubt(const struct error_test *test)
{
    if (test->target == 0)
        return false;
    if (test->measured)
        return test->suspect || !(test->estimate <= test->target);
    return test->suspect || test->corrections > 0 || test->estimate > test->target ||
           !(HIDDEN_MARGIN * test->hidden <= test->target) ||
           HIDDEN_MARGIN * test->epsilon * test->contrast > test->target ||
           test->epsilon * test->condition > SAFETY * test->target;
}

static double rounding_error(const struct error_test *test)
{
    return TYPICAL_ROUNDING * test->epsilon * fmax(test->contrast, test->condition);
}

bool estimate_is_weak(const struct error_test *test)
{
    return test->misled || (test->contrast > 0 && rounding_error(test) > 100 * test->estimate) ||
           (test->contrast > HIGH_CONTRAST && 1000 * test->estimate > test->target);
}

/* What rounding has added to the residual is noise, and leaves an error of about its own relative size or more. */
double reported_error(const struct error_test *test, double recurrence, double recomputed)
{
    const double drift = recomputed > 2 * recurrence ? recomputed / 4 : 0;
    if (isnan(test->estimate))
        return NAN;
    return fmax(fmax(test->estimate, test->epsilon / 4), test->measured ? 0 : fmax(rounding_error(test), drift));
}
