/* Auto's reviews: within a solve, between solves, and with expected-solves. */
#include <math.h>
#include <stdlib.h>

#include "precond/cholesky/loader.h"
#include "solver/auto/weighing.h"
#include "tests/support/solving.h"

enum { SIDE = 120, ROWS = SIDE * SIDE, COLUMNS = 3 };

static double b[COLUMNS][ROWS], x[COLUMNS][ROWS];

/* A plane Laplacian plus `mass`, with its unknowns in random units. Its rows then do not show its condition. */
static starcg_matrix *disguised_laplacian(double mass)
{
    static int32_t rows[3 * ROWS], columns[3 * ROWS];
    static double values[3 * ROWS], units[ROWS];
    starcg_matrix *matrix = NULL;
    int32_t count = 0;
    random_seed(7);
    for (int32_t i = 0; i < ROWS; i++) {
        const int32_t others[] = {i, i % SIDE > 0 ? i - 1 : -1, i - SIDE};
        units[i] = exp2(random_real());
        for (int32_t j = 0; j < 3; j++)
            if (others[j] >= 0) {
                rows[count] = i, columns[count] = others[j];
                values[count++] = (j == 0 ? 4 + mass : -1) * units[i] * units[others[j]];
            }
        b[0][i] = units[i];
        b[2][i] = random_real();
    }
    MUST(starcg_matrix_from_coo(ROWS, ROWS, count, rows, columns, STARCG_DOUBLE, values, STARCG_ONE_TRIANGLE, &matrix));
    return matrix;
}

static bool says(const starcg_solver *solver, const char *name, const char *words)
{
    const char *text = NULL;
    MUST(starcg_solver_text(solver, name, 0, &text));
    return strstr(text, words) != NULL;
}

static bool solves(starcg_solver *solver, int64_t columns)
{
    EXPECT(starcg_solve(solver, STARCG_DOUBLE, columns, b, ROWS, x, ROWS, 0) == STARCG_OK);
    for (int64_t column = 0; column < columns; column += 2)
        EXPECT(real_residual(solver->matrix, b[column], x[column]) <= 1.01e-8);
    return true;
}

static const double *history_of(const starcg_solver *solver)
{
    const double *residuals = NULL;
    int64_t count = 0;
    MUST(starcg_solver_history(solver, 0, &residuals, &count));
    return residuals;
}

/* The iterations before it, by the report; 0 if there was none. */
static int64_t first_move(const starcg_solver *solver)
{
    const char *const words = strstr(solver->setup.description, "after ");
    return words != NULL ? strtoll(words + strlen("after "), NULL, 10) : 0;
}

/* Up to the move the run is Jacobi's. The next attempt starts from that run's residual, and not from b. */
static bool moves_and_keeps_x(const char *method, const char *blocks, int64_t columns)
{
    starcg_matrix *const matrix = disguised_laplacian(0);
    starcg_solver *const plain = SOLVER(matrix, "device", "cpu", "method", method, "precond", "jacobi"),
                         *const solver = SOLVER(matrix, "device", "cpu", "method", method, "blocks", blocks);
    EXPECT(solves(plain, 1) && solves(solver, columns));
    const int64_t moved = first_move(solver);
    const double first = number(solver, "iterations", 0);
    EXPECT(says(solver, "preconditioning", "began with jacobi") && says(solver, "preconditioning", "so moved to"));
    EXPECT(!says(solver, "preconditioner", "jacobi") && moved > 0 && 2 * first < number(plain, "iterations", 0));
    for (int64_t i = 0; i <= moved; i++)
        EXPECT(fabs(history_of(solver)[i] / history_of(plain)[i] - 1) < 1e-6);
    EXPECT(solves(solver, columns) && solver->results->history.abandoned == 0);
    EXPECT(number(solver, "iterations", 0) < first);
    starcg_solver_free(plain);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return true;
}

static bool batches_do_not_change_the_choice(void)
{
    static double first[ROWS];
    static const char *const batches[] = {"auto", "7", "off"};
    starcg_matrix *const matrix = disguised_laplacian(0);
    for (int32_t i = 0; i < 3; i++) {
        starcg_solver *const solver = SOLVER(matrix, "device", "cpu", "blocks", "1", "batch", batches[i]);
        EXPECT(solves(solver, 1) && solver->results->history.abandoned > 0);
        EXPECT(i == 0 || memcmp((const void *)first, x[0], sizeof first) == 0);
        memcpy(first, x[0], sizeof first);
        starcg_solver_free(solver);
    }
    starcg_matrix_free(matrix);
    return true;
}

/* A checkpoint ends a batch early, which shows in the number of tasks. */
static bool checkpoints_leave_the_bits_alone(void)
{
    static double expected[COLUMNS][ROWS];
    starcg_matrix *const matrix = disguised_laplacian(0.3);
    starcg_solver *const plain = SOLVER(matrix, "device", "cpu", "blocks", "1", "precond", "jacobi"),
                         *const solver = SOLVER(matrix, "device", "cpu", "blocks", "1");
    EXPECT(solves(plain, COLUMNS));
    memcpy(expected, x, sizeof x);
    EXPECT(solves(solver, COLUMNS) && says(solver, "preconditioner", "jacobi"));
    EXPECT(all_tasks(solver) > all_tasks(plain));
    EXPECT(memcmp((const void *)expected, x, sizeof x) == 0);
    starcg_solver_free(plain);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return true;
}

/* On this system only a factor is faster than Jacobi. */
static bool many_solves_repay_a_setup(void)
{
    starcg_matrix *const matrix = disguised_laplacian(0.05);
    starcg_solver *const untold = SOLVER(matrix, "device", "cpu", "blocks", "1"), *const told = SOLVER(
                                                                                      matrix, "device", "cpu", "blocks",
                                                                                      "1", "expected-solves", "100");
    int32_t solved = 0;
    EXPECT(solves(told, 1) && !says(told, "preconditioner", "jacobi"));
    do
        EXPECT(solves(untold, 1) && ++solved < 12);
    while (says(untold, "preconditioner", "jacobi"));
    EXPECT(solved > 1 && says(untold, "preconditioning", "iterations in a solve, so moved to"));
    starcg_solver_free(untold);
    starcg_solver_free(told);
    starcg_matrix_free(matrix);
    return true;
}

static int stop_at(void *data, int64_t column, int64_t iteration, double residual)
{
    (void)column, (void)residual;
    return iteration >= *(const int64_t *)data;
}

/* Whether they come before, at or after a checkpoint. */
static bool limits_and_interrupts_keep_their_outcome(void)
{
    starcg_matrix *const matrix = disguised_laplacian(0.05);
    for (int64_t count = 14; count < 32; count++) {
        char text[24];
        starcg_outcome outcome = STARCG_CONVERGED;
        starcg_solver *const solver = SOLVER(matrix, "device", "cpu", "blocks", "1");
        MUST(starcg_solver_set_monitor(solver, stop_at, &count));
        EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_NOT_CONVERGED);
        MUST(starcg_solver_outcome(solver, 0, &outcome));
        EXPECT(outcome == STARCG_INTERRUPTED);
        snprintf(text, sizeof text, "%d", (int)count);
        MUST(starcg_solver_set(solver, "blocks", "1"));
        MUST(starcg_solver_set(solver, "max-iter", text));
        MUST(starcg_solver_set_monitor(solver, NULL, NULL));
        EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_NOT_CONVERGED);
        MUST(starcg_solver_outcome(solver, 0, &outcome));
        EXPECT(outcome == STARCG_MAX_ITERATIONS && number(solver, "iterations", 0) == (double)count);
        starcg_solver_free(solver);
    }
    starcg_matrix_free(matrix);
    return true;
}

/* With cholesky kept out, the move goes to multigrid, whose steps are those of a GPU too. */
static bool moves_to_multigrid(const char *device)
{
    starcg_matrix *const matrix = disguised_laplacian(0);
    starcg_solver *const solver = SOLVER(matrix, "device", device);
    MUST(starcg_solver_precondition(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS));
    exclude(solver, &precond_cholesky);
    solver->options.expected_solves = 1000;
    if (strcmp(device, "cpu") != 0) /* where Jacobi's iterations are too cheap for this system to move by itself */
        solver->setup.automatic.packed_bytes *= 1000;
    EXPECT(solves(solver, 1) && solver->results->history.abandoned > 0);
    EXPECT(says(solver, "preconditioner", "amg") && number(solver, "levels", 0) > 1);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return true;
}

/* The eigenvalues of D^-1 A are 1 - (cos s + cos t) / 2, whatever the units. */
static bool the_profile_has_the_variance_of_the_spectrum(void)
{
    starcg_matrix *const matrix = disguised_laplacian(0);
    starcg_solver *const solver = SOLVER(matrix, "device", "cpu");
    const double step = acos(-1) / (SIDE + 1);
    double variance = 0;
    for (int32_t i = 1; i <= SIDE; i++)
        for (int32_t j = 1; j <= SIDE; j++)
            variance += pow((cos(i * step) + cos(j * step)) / 2, 2) / ROWS;
    EXPECT(solves(solver, 1) && fabs(solver->setup.automatic.profile.variance - variance) < 0.01 * variance);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return true;
}

int main(void)
{
    MUST(starcg_init(1, -1));
    tap_result(moves_and_keeps_x("cg", "1", 1), "a slow run moves on, keeps x, and is remembered");
    tap_result(moves_and_keeps_x("single-reduction", "3", 1), "so it does with one reduction, on three blocks");
    tap_result(moves_and_keeps_x("flexible-cg", "1", COLUMNS), "and with flexible CG, on three columns");
    tap_result(batches_do_not_change_the_choice(), "batches do not change the choice");
    tap_result(checkpoints_leave_the_bits_alone(), "a run that stays has Jacobi's bits");
    if (cholesky_module_exists())
        tap_result(many_solves_repay_a_setup(), "many solves repay a setup, whether they are announced or not");
    else
        tap_skip("many solves repay a setup", "built without CHOLMOD");
    tap_result(limits_and_interrupts_keep_their_outcome(), "limits and interrupts keep their outcome");
    tap_result(the_profile_has_the_variance_of_the_spectrum(), "the profile has the variance of the spectrum");
    on_each_device("a run moves to multigrid", moves_to_multigrid);
    MUST(starcg_finalize());
    return tap_done();
}
