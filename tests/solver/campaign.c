/* Solves seeded hard systems under every preconditioner, and holds each verdict against the solution in quadruple
 * precision. usage: campaign.test [COUNT [FIRST]]. With FIRST, it describes every solve. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "cuda/device.h"
#include "precond/cholesky/loader.h"
#include "tests/support/hard_systems.h"
#include "tests/support/solving.h"

enum { QUICK_COUNT = 360, GPU_SHARE = 15 };

/* Systems whose soft modes hide from Jacobi's estimate: behind mixed units in single precision, and behind inclined
 * penalty springs. */
static const int64_t HARD_FOR_JACOBI[] = {466, 2058};

struct attempt {
    const char *precond, *rtol, *precision, *device;
    starcg_outcome outcome;
    double iterations, estimate, error, whole_error, residual;
};

struct tally {
    int64_t outcomes[STARCG_BREAKDOWN + 1], wrong_x, wrong_cause, estimated_well, by_error_test;
    double worst; /* error over the bound */
};

static double epsilon_in(const struct attempt *attempt)
{
    return *attempt->precision == 's' ? FLT_EPSILON : DBL_EPSILON;
}

static bool is_right_cause(const struct hard_system *system, const struct attempt *attempt)
{
    const double epsilon = epsilon_in(attempt), rtol = strtod(attempt->rtol, NULL);
    const bool unscaled = *attempt->precond == 'n', beyond_precision = 1e5 * epsilon * system->contrast > 1;
    switch (attempt->outcome) {
    case STARCG_CONVERGED: return !system->inconsistent;
    case STARCG_INCONSISTENT: return system->inconsistent;
    case STARCG_INDEFINITE_MATRIX: return system->indefinite;
    case STARCG_MAX_ITERATIONS: return true;
    case STARCG_STAGNATED:
        if (system->nullity > 0 && epsilon == FLT_EPSILON) /* which cannot tell singular from nearly so */
            return true;
        if (system->inconsistent)
            return false;
        return unscaled || beyond_precision || system->indefinite || 10 * residual_floor(system, epsilon) > rtol;
    default: return false;
    }
}

static const char *solve(const struct hard_system *system, struct attempt *attempt, starcg_solver **solver)
{
    static double x[MOST_ROWS];
    starcg_matrix *const matrix = matrix_of(system);
    const char *test = NULL;
    *solver = SOLVER(matrix, "precond", attempt->precond, "rtol", attempt->rtol, "precision", attempt->precision,
                     "device", attempt->device);
    const starcg_status status = starcg_solve(*solver, STARCG_DOUBLE, 1, system->b, MOST_ROWS, x, MOST_ROWS, 0);
    MUST(status == STARCG_NOT_CONVERGED ? STARCG_OK : status);
    MUST(starcg_solver_outcome(*solver, 0, &attempt->outcome));
    MUST(starcg_solver_text(*solver, "stopping_test", 0, &test));
    attempt->iterations = number(*solver, "iterations", 0);
    attempt->estimate = number(*solver, "error_estimate", 0);
    attempt->error = true_error(system, x, false);
    attempt->whole_error = true_error(system, x, true);
    attempt->residual = true_residual(system, x);
    starcg_matrix_free(matrix);
    return test;
}

static bool is_near(double estimate, double error)
{
    const double ratio = estimate / fmax(error, DBL_EPSILON / 4);
    return ratio >= 0.1 && ratio <= 10;
}

/* A singular matrix that has been rounded is regular, so there the estimate may be that of the whole error. */
static void run_case(int64_t seed, const char *precond, bool verbose, struct tally *tally)
{
    static const char *const rtols[] = {"1e-8", "1e-8", "1e-8", "1e-10", "1e-6", "1e-4"};
    static struct hard_system system;
    starcg_solver *solver = NULL;
    random_seed((uint64_t)seed + 1);
    make_hard_system((enum family)(seed % FAMILIES), &system);
    const bool single = random_below(10) == 0;
    struct attempt attempt = {.precond = precond,
                              .rtol = single ? "1e-4" : rtols[random_below(6)],
                              .precision = single ? "single" : "double",
                              .device = gpu_count() > 0 && seed / FAMILIES % GPU_SHARE == 5 ? "cuda" : "cpu"};
    const char *const test = solve(&system, &attempt, &solver);
    const double bound = 3 * sqrt(strtod(attempt.rtol, NULL));
    const bool converged = attempt.outcome == STARCG_CONVERGED, wrong_x = converged && !(attempt.error <= bound),
               wrong_cause = !is_right_cause(&system, &attempt) ||
                             (attempt.outcome == STARCG_INCONSISTENT && !(attempt.residual <= 1 + 1e-12));
    tally->outcomes[attempt.outcome]++;
    tally->wrong_x += wrong_x;
    tally->wrong_cause += wrong_cause;
    tally->estimated_well +=
        converged && (is_near(attempt.estimate, attempt.error) ||
                      (seed % FAMILIES == ROUNDED && is_near(attempt.estimate, attempt.whole_error)));
    tally->by_error_test += converged && *test == 'e';
    tally->worst = converged ? fmax(tally->worst, attempt.error / bound) : tally->worst;
    if (verbose || wrong_x || wrong_cause)
        tap_note("%s %lld %s %s %s %s by %s after %.0f residual %.1e error %.1e estimate %.1e | %s",
                 wrong_x       ? "WRONG-X"
                 : wrong_cause ? "WRONG-CAUSE"
                               : "fine",
                 (long long)seed, attempt.precond, attempt.precision, attempt.rtol,
                 starcg_outcome_name(attempt.outcome), test, attempt.iterations, attempt.residual, attempt.error,
                 attempt.estimate, system.name);
    starcg_solver_free(solver);
}

int main(int argc, char **argv)
{
    static const char *const preconds[] = {"auto", "none", "jacobi", "chebyshev", "ic", "amg"};
    const int64_t count = argc > 1 ? strtoll(argv[1], NULL, 10) : QUICK_COUNT,
                  first = argc > 2 ? strtoll(argv[2], NULL, 10) : 0;
    struct tally tallies[FAMILIES] = {0}, direct = {0};
    int64_t converged = 0, estimated_well = 0, by_error_test = 0;
    MUST(starcg_init(1, gpu_count() > 0));
    for (int64_t seed = first; seed < first + count; seed++) {
        const int64_t turn = seed / FAMILIES % 6;
        run_case(seed, preconds[turn], argc > 2, &tallies[seed % FAMILIES]);
        if (turn == 0 && cholesky_module_exists())
            run_case(seed, "cholesky", argc > 2, &direct);
    }
    for (size_t i = 0; i < sizeof HARD_FOR_JACOBI / sizeof *HARD_FOR_JACOBI; i++)
        run_case(HARD_FOR_JACOBI[i], "jacobi", false, &tallies[HARD_FOR_JACOBI[i] % FAMILIES]);
    for (int32_t family = 0; family < FAMILIES; family++) {
        const struct tally *const tally = &tallies[family];
        const char *const name = family_name((enum family)family);
        for (int32_t outcome = 0; outcome <= STARCG_BREAKDOWN; outcome++)
            if (tally->outcomes[outcome] > 0)
                tap_note("%s: %lld %s", name, (long long)tally->outcomes[outcome],
                         starcg_outcome_name((starcg_outcome)outcome));
        tap_result(tally->wrong_x == 0, "%s: converged means an error below 3 sqrt(rtol); the worst is %.2g of that",
                   name, tally->worst);
        tap_result(tally->wrong_cause == 0, "%s: no failure names a wrong cause", name);
        converged += tally->outcomes[STARCG_CONVERGED];
        estimated_well += tally->estimated_well;
        by_error_test += tally->by_error_test;
    }
    if (cholesky_module_exists())
        tap_result(direct.wrong_x + direct.wrong_cause == 0 && direct.outcomes[STARCG_CONVERGED] > 0,
                   "cholesky, on a sixth of them again: %lld converged, and no x or cause is wrong",
                   (long long)direct.outcomes[STARCG_CONVERGED]);
    else
        tap_skip("cholesky", "built without CHOLMOD");
    tap_result(2 * converged > count && 10 * by_error_test > converged,
               "%lld converged, and the error test decided %lld", (long long)converged, (long long)by_error_test);
    tap_result(100 * estimated_well >= 95 * converged, "the estimate is within a factor of 10 in %lld of those",
               (long long)estimated_well);
    MUST(starcg_finalize());
    return tap_done();
}
