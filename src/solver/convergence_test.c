#include "solver/convergence_test.h"

#include <math.h>

/* All norms here are squared. */

/* The recurrence drifts from b - Ax. When they disagree, CG restarts from b - Ax and aims below the tolerance, */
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

static double epsilon_of(const struct judge *judge)
{
    return judge->criterion.single ? FLT_EPSILON : DBL_EPSILON;
}

struct judge judge_start(struct criterion criterion, const double *b_sums)
{
    const double square = criterion.rtol * criterion.rtol;
    return (struct judge){.criterion = criterion,
                          .goal = {fmin(criterion.atol * criterion.atol, DBL_MAX), square * b_sums[SUM_PLAIN],
                                   criterion.scaled_too ? square * b_sums[SUM_SCALED] : INFINITY},
                          .b_square = b_sums[SUM_PLAIN],
                          .best = {INFINITY, INFINITY, INFINITY}};
}

void judge_start_over(struct judge *judge)
{
    *judge = (struct judge){judge->criterion, judge->goal, judge->b_square, .best = {INFINITY, INFINITY, INFINITY}};
    judge->criterion.singular = false;
}

/* Whether a norm that still misses its goal has fallen markedly below its best so far. */
static bool made_progress(struct judge *judge, const double *sums)
{
    const bool plain =
        sums[SUM_PLAIN] < PROGRESS * judge->best[SUM_PLAIN] && judge->best[SUM_PLAIN] > judge->goal.relative;
    const bool scaled =
        sums[SUM_SCALED] < PROGRESS * judge->best[SUM_SCALED] && judge->best[SUM_SCALED] > judge->goal.scaled;
    for (int32_t s = 0; s < SUM_SLOTS; s++)
        judge->best[s] = fmin(judge->best[s], sums[s]);
    return plain || scaled;
}

static bool breakdown(enum cg_stop stop, starcg_outcome *outcome)
{
    switch (stop) {
    case STOP_CURVATURE: *outcome = STARCG_INDEFINITE_MATRIX; return true;
    case STOP_PRECONDITIONER: *outcome = STARCG_INDEFINITE_PRECONDITIONER; return true;
    case STOP_NOT_FINITE: *outcome = STARCG_NOT_FINITE; return true;
    case STOP_INTERRUPTED: *outcome = STARCG_INTERRUPTED; return true;
    default: return false;
    }
}

static bool is_done(struct judge *judge, const double *sums, const struct cg_run *run)
{
    const bool fixed = judge->criterion.fixed, spent = run->iterations >= judge->criterion.max_iterations;
    if (judge->rewound && cg_goal_met(&judge->goal, sums))
        judge->outcome = STARCG_CONVERGED;
    if (judge->rewound)
        return judge->outcome == STARCG_CONVERGED || judge->replay == 0 || spent ||
               breakdown(run->stop, &judge->outcome);
    judge->outcome = STARCG_NOT_FINITE;
    if (!isfinite(sums[SUM_PLAIN]) || !isfinite(judge->b_square) ||
        (judge->criterion.scaled_too && !isfinite(sums[SUM_SCALED])))
        return true;
    judge->outcome = fixed ? STARCG_COMPLETED : STARCG_CONVERGED;
    if ((!fixed && cg_goal_met(&judge->goal, sums)) || breakdown(run->stop, &judge->outcome))
        return true;
    if (fixed)
        return spent || judge->runs > 0 || sums[SUM_PLAIN] == 0;
    judge->idle_runs = made_progress(judge, sums) ? 0 : judge->idle_runs + 1;
    judge->outcome = spent ? STARCG_MAX_ITERATIONS : STARCG_STAGNATED;
    return spent || judge->idle_runs >= IDLE_RUNS || run->sums[SUM_PLAIN] == 0;
}

static struct cg_goal next_goal(const struct judge *judge, const double *sums)
{
    const bool single = judge->criterion.single, first = judge->runs == 0;
    /* A fixed count ends early only where r is about to underflow, which would pass for a breakdown. */
    if (judge->criterion.fixed)
        return (struct cg_goal){single ? 1e-60 : 1e-280, -1, -1};
    const double epsilon = epsilon_of(judge);
    const double margin = first ? 1 : RESTART_MARGIN, depth = first ? epsilon * epsilon : RESTART_DEPTH;
    return (struct cg_goal){margin * judge->goal.absolute, fmax(margin * judge->goal.relative, depth * sums[SUM_PLAIN]),
                            fmax(margin * judge->goal.scaled, depth * sums[SUM_SCALED])};
}

static double flatness_of(const struct judge *judge)
{
    if (judge->criterion.fixed)
        return 0;
    return judge->criterion.singular ? pow(epsilon_of(judge), GAP)
                                     : (judge->criterion.balanced ? 1 : -1) * FLAT_ROUNDINGS * epsilon_of(judge);
}

void judge_run(struct judge *judge, const double *sums, struct cg_run *run)
{
    run->active = !is_done(judge, sums, run);
    if (!run->active)
        return;
    if (judge->rewound) {
        run->max_iterations = min64(run->iterations + judge->replay, judge->criterion.max_iterations);
        judge->replay = 0;
        return;
    }
    run->goal = next_goal(judge, sums);
    run->max_iterations = judge->criterion.max_iterations;
    run->flatness = flatness_of(judge);
    judge->run_start = run->iterations;
    judge->runs++;
}

/* A semidefinite matrix is flat only where Ap is small too. It is singular, and not just ill-conditioned, if a gap
 * parts one eigenvalue near zero from the rest; and b is inconsistent if what is left of it lies well above rounding.
 */
void judge_breakdown(struct judge *judge, struct flat flat, struct cg_run *run)
{
    const double epsilon = epsilon_of(judge), small_slope = pow(epsilon, 0.25), gap = pow(epsilon, GAP) * run->top,
                 rounding = pow(epsilon, 0.75) + 10 * epsilon * flat.start;
    const int64_t best = history_best(run->history, judge->run_start);
    const bool singular =
        flat.sure && judge->criterion.balanced && history_eigenvalues_below(run->history, judge->run_start, gap) <= 1;
    judge->outcome = run->stop == STOP_CURVATURE || !(flat.slope <= small_slope) ? STARCG_INDEFINITE_MATRIX
                     : singular && run->history->residuals[best] > rounding      ? STARCG_INCONSISTENT
                                                                                 : STARCG_STAGNATED;
    judge->rewound = true;
    judge->replay = best - judge->run_start;
    run->stop = STOP_NONE;
}
