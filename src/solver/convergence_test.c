#include "solver/convergence_test.h"

#include <math.h>

/* All norms here are squared. */

/* The recurrence drifts from b - Ax. When they disagree, the method restarts from b - Ax and aims below the tolerance,
 */
static const double RESTART_MARGIN = 0.25;
/* but it looks again after three digits, */
static const double RESTART_DEPTH = 1e-6;
/* and gives up after so many restarts in a row that did not gain a fifth. */
static const double PROGRESS = 0.64;
enum { IDLE_RUNS = 3 };

/* A Rayleigh quotient within so many roundings of zero cannot be told from it. */
static const double FLAT_ROUNDINGS = 4;

/* An eigenvalue below this power of the rounding may be that of a null space. */
static const double GAP = 0.6;

static double epsilon_of(const struct convergence_test *test)
{
    return test->criterion.single ? FLT_EPSILON : DBL_EPSILON;
}

struct convergence_test convergence_start(struct criterion criterion, const double *b_sums)
{
    const double square = criterion.rtol * criterion.rtol;
    return (struct convergence_test){.criterion = criterion,
                                     .goal = {fmin(criterion.atol * criterion.atol, DBL_MAX),
                                              square * b_sums[SUM_RESIDUAL],
                                              criterion.scaled_too ? square * b_sums[SUM_SCALED] : INFINITY},
                                     .b_square = b_sums[SUM_RESIDUAL],
                                     .best = {INFINITY, INFINITY}};
}

void convergence_start_over(struct convergence_test *test)
{
    *test = (struct convergence_test){test->criterion, test->goal, test->b_square, .best = {INFINITY, INFINITY}};
    test->criterion.singular = false;
}

/* Whether a norm that still misses its goal has fallen markedly below its best so far. */
static bool made_progress(struct convergence_test *test, const double *sums)
{
    const bool plain =
        sums[SUM_RESIDUAL] < PROGRESS * test->best[SUM_RESIDUAL] && test->best[SUM_RESIDUAL] > test->goal.relative;
    const bool scaled =
        sums[SUM_SCALED] < PROGRESS * test->best[SUM_SCALED] && test->best[SUM_SCALED] > test->goal.scaled;
    for (int32_t s = SUM_RESIDUAL; s <= SUM_SCALED; s++)
        test->best[s] = fmin(test->best[s], sums[s]);
    return plain || scaled;
}

static bool breakdown(enum stop stop, starcg_outcome *outcome)
{
    switch (stop) {
    case STOP_CURVATURE: *outcome = STARCG_INDEFINITE_MATRIX; return true;
    case STOP_PRECONDITIONER: *outcome = STARCG_INDEFINITE_PRECONDITIONER; return true;
    case STOP_NOT_FINITE: *outcome = STARCG_NOT_FINITE; return true;
    case STOP_INTERRUPTED: *outcome = STARCG_INTERRUPTED; return true;
    default: return false;
    }
}

/* After these, a restart from the true residual has every chance of going on. */
static bool is_lanczos_breakdown(enum stop stop)
{
    return stop >= STOP_PIVOT;
}

static bool is_done(struct convergence_test *test, const double *sums, const struct column_run *run)
{
    const bool fixed = test->criterion.fixed, spent = run->iterations >= test->criterion.max_iterations;
    if (test->rewound && goal_is_met(&test->goal, sums))
        test->outcome = STARCG_CONVERGED;
    if (test->rewound)
        return test->outcome == STARCG_CONVERGED || test->replay == 0 || spent || breakdown(run->stop, &test->outcome);
    test->outcome = STARCG_NOT_FINITE;
    if (!isfinite(sums[SUM_RESIDUAL]) || !isfinite(test->b_square) ||
        (test->criterion.scaled_too && !isfinite(sums[SUM_SCALED])))
        return true;
    test->outcome = fixed ? STARCG_COMPLETED : STARCG_CONVERGED;
    if ((!fixed && goal_is_met(&test->goal, sums)) || breakdown(run->stop, &test->outcome))
        return true;
    const bool broke_down = is_lanczos_breakdown(run->stop);
    if (broke_down)
        test->breakdown = run->stop;
    if (fixed && broke_down && sums[SUM_RESIDUAL] > 0)
        test->outcome = STARCG_BREAKDOWN;
    if (fixed)
        return spent || test->runs > 0 || sums[SUM_RESIDUAL] == 0;
    test->idle_runs = made_progress(test, sums) ? 0 : test->idle_runs + 1;
    test->outcome = spent ? STARCG_MAX_ITERATIONS : broke_down ? STARCG_BREAKDOWN : STARCG_STAGNATED;
    return spent || test->idle_runs >= IDLE_RUNS || run->rr == 0 || (broke_down && run->iterations == test->run_start);
}

static struct goal next_goal(const struct convergence_test *test, const double *sums)
{
    const bool single = test->criterion.single, first = test->runs == 0;
    /* A fixed count ends early only where r is about to underflow, which would pass for a breakdown. */
    if (test->criterion.fixed)
        return (struct goal){single ? 1e-60 : 1e-280, -1, -1};
    const double epsilon = epsilon_of(test);
    const double margin = first ? 1 : RESTART_MARGIN, depth = first ? epsilon * epsilon : RESTART_DEPTH;
    return (struct goal){margin * test->goal.absolute, fmax(margin * test->goal.relative, depth * sums[SUM_RESIDUAL]),
                         fmax(margin * test->goal.scaled, depth * sums[SUM_SCALED])};
}

static double rounding_of(const struct convergence_test *test)
{
    if (test->criterion.fixed)
        return 0;
    return test->criterion.singular ? pow(epsilon_of(test), GAP)
                                    : (test->criterion.balanced ? 1 : -1) * FLAT_ROUNDINGS * epsilon_of(test);
}

void convergence_run(struct convergence_test *test, const double *sums, struct column_run *run)
{
    run->active = !is_done(test, sums, run);
    if (!run->active)
        return;
    if (test->rewound) {
        run->max_iterations = min64(run->iterations + test->replay, test->criterion.max_iterations);
        test->replay = 0;
        return;
    }
    run->goal = next_goal(test, sums);
    run->max_iterations = test->criterion.max_iterations;
    run->rounding = rounding_of(test);
    test->run_start = run->iterations;
    test->runs++;
}

/* The error that rounding leaves in MINRES's x grows with the square of the condition number (Sleijpen, van der Vorst
 * and Modersitzki, 2000). So its last sound iterate is the one before that passed 1 / sqrt(epsilon). */
static int64_t last_sound_iteration(const struct convergence_test *test, const struct history *history)
{
    return history->kind == RECORDS_CONDITION
               ? history_last_below(history, test->run_start, 0.1 / sqrt(epsilon_of(test)))
               : history_best(history, test->run_start, history->count);
}

/* A semidefinite matrix is flat only where Ap is small too. It is singular, and not just ill-conditioned, if a gap
 * parts one eigenvalue near zero from the rest; and b is inconsistent if what is left of it lies well above rounding.
 */
void convergence_breakdown(struct convergence_test *test, struct flat flat, struct column_run *run)
{
    const double epsilon = epsilon_of(test), small_slope = pow(epsilon, 0.25), gap = pow(epsilon, GAP) * run->top,
                 rounding = pow(epsilon, 0.75) + 10 * epsilon * flat.start;
    const int64_t best = last_sound_iteration(test, run->history);
    const bool definite = run->history->kind == RECORDS_LANCZOS; /* as the method takes it to be */
    const bool singular =
        flat.sure && test->criterion.balanced &&
        (!definite || history_eigenvalues_below(run->history, test->run_start, run->history->count, gap) <= 1);
    test->outcome = definite && (run->stop == STOP_CURVATURE || !(flat.slope <= small_slope)) ? STARCG_INDEFINITE_MATRIX
                    : singular && run->history->residuals[best] > rounding                    ? STARCG_INCONSISTENT
                                                                                              : STARCG_STAGNATED;
    test->rewound = true;
    test->replay = best - test->run_start;
    run->stop = STOP_NONE;
}

const char *describe_breakdown(enum stop stop)
{
    switch (stop) {
    case STOP_PIVOT: return "the denominator of its step length was zero (a pivot breakdown)";
    case STOP_LANCZOS: return "the residual became orthogonal to its shadow (a Lanczos breakdown)";
    case STOP_STABILISER: return "its minimal-residual step had length zero (a stabilisation breakdown)";
    default: return "the residual grew until rounding had swallowed the answer (divergence)";
    }
}
