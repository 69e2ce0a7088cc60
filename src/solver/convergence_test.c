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

/* Nor can a Ritz value within so many, which takes in the rounding of a whole run. */
static const double NULL_ROUNDINGS = 16;

/* An eigenvalue below this power of the rounding may be that of a null space. */
static const double GAP = 0.6;

double epsilon_of(const struct criterion *criterion)
{
    return criterion->single ? FLT_EPSILON : DBL_EPSILON;
}

double strict_rounding(const struct criterion *criterion)
{
    return (criterion->balanced ? 1 : -1) * FLAT_ROUNDINGS * epsilon_of(criterion);
}

/* Without atol, r'r = 0 is no absolute success: it may have underflowed. */
struct convergence_test convergence_start(struct criterion criterion, const double *b_sums)
{
    const double square = criterion.rtol * criterion.rtol;
    return (struct convergence_test){.criterion = criterion,
                                     .goal = {criterion.atol > 0 ? fmin(criterion.atol * criterion.atol, DBL_MAX) : -1,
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
    const bool vanished = run->rr == 0 && (!test->criterion.scaled_too || run->scaled_rr == 0);
    return spent || test->at_floor || test->idle_runs >= IDLE_RUNS || vanished ||
           (broke_down && run->iterations == test->run_start);
}

static struct goal next_goal(const struct convergence_test *test, const double *sums)
{
    const bool single = test->criterion.single, first = test->runs == 0;
    /* A fixed count ends early only where r is about to underflow, which would pass for a breakdown. */
    if (test->criterion.fixed)
        return (struct goal){single ? 1e-60 : 1e-280, -1, -1};
    const double epsilon = epsilon_of(&test->criterion);
    const double margin = first ? 1 : RESTART_MARGIN, depth = first ? epsilon * epsilon : RESTART_DEPTH;
    return (struct goal){margin * test->goal.absolute, fmax(margin * test->goal.relative, depth * sums[SUM_RESIDUAL]),
                         fmax(margin * test->goal.scaled, depth * sums[SUM_SCALED])};
}

static double rounding_of(const struct convergence_test *test)
{
    if (test->criterion.fixed)
        return 0;
    return test->criterion.singular ? pow(epsilon_of(&test->criterion), GAP) : strict_rounding(&test->criterion);
}

static enum stopping_test deciding_test(const struct convergence_test *test, const double *sums)
{
    const struct goal goal = test->goal, relative_only = {-1, goal.relative, goal.scaled};
    if (test->criterion.fixed)
        return TEST_NONE;
    if (!goal_is_met(&goal, sums))
        return sums[SUM_RESIDUAL] <= goal.relative ? TEST_SCALED : TEST_RESIDUAL;
    if (!goal_is_met(&relative_only, sums))
        return TEST_ABSOLUTE;
    return sums[SUM_SCALED] / goal.scaled > sums[SUM_RESIDUAL] / goal.relative ? TEST_SCALED : TEST_RESIDUAL;
}

void convergence_run(struct convergence_test *test, const double *sums, struct column_run *run)
{
    run->active = !is_done(test, sums, run);
    test->deciding = deciding_test(test, sums);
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

/* After it has found a Ritz value that is rounding, CG's recurrence tells nothing of b - Ax. */
static int64_t last_trusted(const struct criterion *criterion, const struct column_run *run, int64_t run_start)
{
    return run->history->kind == RECORDS_LANCZOS && criterion->balanced
               ? history_last_above(run->history, run_start, NULL_ROUNDINGS * epsilon_of(criterion) * run->top)
               : run->history->count;
}

/* The error that rounding leaves in MINRES's x grows with the square of the condition number (Sleijpen, van der Vorst
 * and Modersitzki, 2000). So its last sound iterate is the one before that passed 1 / sqrt(epsilon). */
int64_t last_sound_iteration(const struct criterion *criterion, const struct column_run *run, int64_t run_start)
{
    return run->history->kind == RECORDS_CONDITION
               ? history_last_below(run->history, run_start, 0.1 / sqrt(epsilon_of(criterion)))
               : history_best(run->history, run_start, last_trusted(criterion, run, run_start));
}

bool passed_through_nullspace(const struct criterion *criterion, const struct column_run *run, int64_t run_start)
{
    return last_trusted(criterion, run, run_start) < run->history->count && has_gap(criterion, run, run_start);
}

bool reached_rounding(const struct convergence_test *test, const struct evidence *evidence,
                      const struct column_run *run)
{
    const double epsilon = epsilon_of(&test->criterion);
    return !(run->history->residuals[last_sound_iteration(&test->criterion, run, test->run_start)] >
             pow(epsilon, 0.75) + 10 * epsilon * evidence->start);
}

bool has_gap(const struct criterion *criterion, const struct column_run *run, int64_t run_start)
{
    const int64_t last = min64(last_trusted(criterion, run, run_start) + 1, run->history->count);
    return run->history->kind != RECORDS_LANCZOS ||
           history_eigenvalues_below(run->history, run_start, last, pow(epsilon_of(criterion), GAP) * run->top) <= 1;
}

/* b is inconsistent if what is left of it lies well above rounding. */
static bool seems_inconsistent(const struct convergence_test *test, const struct evidence *evidence,
                               const struct column_run *run)
{
    return evidence->direction == DIRECTION_FLAT && evidence->sure && test->criterion.balanced &&
           has_gap(&test->criterion, run, test->run_start) && !reached_rounding(test, evidence, run);
}

void convergence_breakdown(struct convergence_test *test, const struct evidence *evidence, struct column_run *run)
{
    test->rounded = evidence->direction == DIRECTION_ROUNDED;
    test->outcome = test->rounded || evidence->direction == DIRECTION_INDEFINITE  ? STARCG_INDEFINITE_MATRIX
                    : evidence->proved || seems_inconsistent(test, evidence, run) ? STARCG_INCONSISTENT
                                                                                  : STARCG_STAGNATED;
    test->rewound = true;
    test->replay = last_sound_iteration(&test->criterion, run, test->run_start) - test->run_start;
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
