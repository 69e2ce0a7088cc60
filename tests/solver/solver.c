/* The solver through starcg.h, against a plain residual. */
#include <math.h>

#include "cuda/device.h"
#include "tests/support/solving.h"

enum { ROWS = 1500, LD = ROWS + 3, COLUMNS = 11 };

static double b[2 * LD * COLUMNS], x[2 * LD * COLUMNS], single_x[2 * LD];

static void *column_of(void *vectors, starcg_type type, int64_t column)
{
    return (char *)vectors + (size_t)(column * LD) * type_size(type);
}

static wide element(starcg_type type, const void *vector, int64_t i)
{
    return vector_element(type, vector, i).re + vector_element(type, vector, i).im * I;
}

static double true_residual(const starcg_matrix *matrix, starcg_type type, int64_t column)
{
    static wide solution[ROWS];
    long double rr = 0, bb = 0, scale = 0;
    for (int64_t i = 0; i < matrix->csr.rows; i++)
        solution[i] = element(type, column_of(x, type, column), i);
    for (int64_t i = 0; i < matrix->csr.rows; i++) {
        const wide wanted = element(type, column_of(b, type, column), i),
                   r = wanted - row_reference(&matrix->csr, i, solution, &scale);
        rr += creall(r * conjl(r));
        bb += creall(wanted * conjl(wanted));
    }
    return rr == 0 ? 0 : (double)sqrtl(rr / bb);
}

/* Columns of very different sizes; the third is zero. x is poisoned. */
static void draw_system(starcg_type type)
{
    for (int64_t i = 0; i < (int64_t)LD * COLUMNS; i++) {
        const double size = i / LD == 2 ? 0 : pow(10, (double)(i / LD * 5 - 25));
        const double re = size * random_real(), im = size * random_real();
        set_vector_element(type, b, i, (starcg_scalar){re, im});
        set_vector_element(type, x, i, (starcg_scalar){NAN, NAN});
    }
}

static bool check_columns(const starcg_matrix *matrix, starcg_solver *solver, starcg_type type)
{
    const double rtol = type_is_single(type) ? 1e-5 : 1e-8;
    draw_system(type);
    EXPECT(starcg_solve(solver, type, COLUMNS, b, LD, x, LD, 0) == STARCG_OK);
    for (int64_t column = 0; column < COLUMNS; column++) {
        const double residual = true_residual(matrix, type, column), *history = NULL;
        int64_t count = 0;
        EXPECT(residual <= rtol && fabs(residual - number(solver, "relative_residual", column)) <= 1e-3 * rtol);
        EXPECT(isnan(creall(element(type, column_of(x, type, column), ROWS))));
        EXPECT(starcg_solver_history(solver, column, &history, &count) == STARCG_OK);
        EXPECT((double)count == number(solver, "iterations", column) + 1 && history[0] == (column != 2));
        EXPECT(history[count - 1] <= rtol && (count == 1 || history[count - 2] > rtol / 2));
    }
    for (int64_t column = 0; column < COLUMNS; column += 5) {
        EXPECT(starcg_solve(solver, type, 1, column_of(b, type, column), LD, single_x, LD, 0) == STARCG_OK);
        EXPECT(memcmp(column_of(x, type, column), (const void *)single_x, ROWS * type_size(type)) == 0);
    }
    EXPECT(starcg_solve(solver, type, COLUMNS, b, LD, x, LD, STARCG_USE_GUESS) == STARCG_OK);
    for (int64_t column = 0; column < COLUMNS; column++)
        EXPECT(number(solver, "iterations", column) == 0);
    return true;
}

static bool solves_all_types(const char *device, const char *blocks, const char *precond)
{
    bool passed = true;
    for (int32_t is_complex = 0; is_complex < 2; is_complex++) {
        starcg_matrix *const matrix = random_definite_matrix(ROWS, is_complex);
        starcg_solver *const solver = SOLVER(matrix, "device", device, "blocks", blocks, "precond", precond);
        for (starcg_type type = type_of(true, is_complex); type < (starcg_type)TYPE_COUNT; type++)
            passed = passed && check_columns(matrix, solver, type);
        starcg_matrix_free(matrix);
        starcg_solver_free(solver);
    }
    return passed;
}

/* The eigenvalues of the five-point Laplacian are known. */
static bool estimates_the_condition(void)
{
    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_read("gen:poisson5:30", NULL, &matrix));
    starcg_solver *const solver = SOLVER(matrix, "rtol", "1e-12");
    starcg_matrix_free(matrix); /* the solver keeps its own hold */
    draw_system(STARCG_DOUBLE);
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, LD, x, LD, 0));
    const double ratio = number(solver, "condition_estimate", 0) * pow(tan(M_PI / 62), 2);
    starcg_solver_free(solver);
    return fabs(ratio - 1) < 1e-3;
}

static bool check_refusals(starcg_solver *solver)
{
    const starcg_type type = STARCG_COMPLEX_DOUBLE;
    starcg_outcome outcome = STARCG_CONVERGED;
    double value = 0;
    draw_system(type);
    EXPECT(refused(starcg_solver_outcome(solver, 0, &outcome), "no finished solve"));
    EXPECT(refused(starcg_solve(solver, STARCG_DOUBLE, 1, b, LD, x, LD, 0), "complex"));
    EXPECT(refused(starcg_solve(solver, (starcg_type)9, 1, b, LD, x, LD, 0), "starcg_type"));
    EXPECT(refused(starcg_solve(solver, type, 0, b, LD, x, LD, 0), "columns"));
    EXPECT(refused(starcg_solve(solver, type, 1, b, ROWS - 1, x, LD, 0), "ldb"));
    EXPECT(refused(starcg_solve(solver, type, 1, NULL, LD, x, LD, 0), "NULL"));
    EXPECT(refused(starcg_solve(solver, type, 1, b, LD, b, LD, 0), "overlap"));
    EXPECT(refused(starcg_solve(solver, type, 1, b, LD, x, LD, 6), "flags"));
    EXPECT(refused(starcg_solve(solver, type, 1, b, LD, x, LD, STARCG_USE_GUESS), "guess is not finite in row 1 "));
    b[2 * (LD + 6) + 1] = INFINITY;
    EXPECT(refused(starcg_solve(solver, type, 2, b, LD, x, LD, 0), "row 7 of column 2") && isnan(x[0]));

    EXPECT(starcg_solve(solver, type, 1, b, LD, x, LD, 0) == STARCG_NOT_CONVERGED && isfinite(x[0]));
    EXPECT(starcg_solver_outcome(solver, 0, &outcome) == STARCG_OK && outcome == STARCG_MAX_ITERATIONS);
    EXPECT(number(solver, "iterations", 0) == 3);
    EXPECT(refused(starcg_solver_outcome(solver, 1, &outcome), "column"));
    EXPECT(refused(starcg_solver_number(solver, "block", 0, &value), "blocks"));
    return true;
}

static bool refuses_bad_calls(void)
{
    starcg_matrix *const matrix = random_definite_matrix(ROWS, true);
    starcg_solver *const solver = SOLVER(matrix, "max-iter", "3");
    const bool passed = check_refusals(solver);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return passed;
}

static bool shares_the_runtime(void)
{
    starcg_matrix *const matrix = random_definite_matrix(ROWS, false);
    starcg_solver *const first = SOLVER(matrix, "blocks", "2"), *const second = SOLVER(matrix, "blocks", "3");
    draw_system(STARCG_DOUBLE);
    MUST(starcg_solve(first, STARCG_DOUBLE, 1, b, LD, single_x, LD, 0));
    MUST(starcg_solve(second, STARCG_DOUBLE, 1, b, LD, single_x, LD, 0));
    starcg_solver_free(first);
    MUST(starcg_solve(second, STARCG_DOUBLE, 1, b, LD, x, LD, 0));
    const bool passed = true_residual(matrix, STARCG_DOUBLE, 0) <= 1e-8 && starpu_is_initialized();
    starcg_solver_free(second);
    starcg_matrix_free(matrix);
    return passed && !starpu_is_initialized();
}

int main(void)
{
    static const char *const cases[][3] = {{"cpu", "1", "jacobi"},
                                           {"cpu", "4", "none"},
                                           {"cuda", "1", "jacobi"},
                                           {"cuda", "3", "none"},
                                           {"hybrid", "5", "jacobi"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char title[96];
        snprintf(title, sizeof title, "all types and many columns: %s, %s blocks, %s", cases[i][0], cases[i][1],
                 cases[i][2]);
        if (strcmp(cases[i][0], "cpu") != 0 && gpu_count() == 0)
            tap_skip(title, "no GPU");
        else
            tap_result(solves_all_types(cases[i][0], cases[i][1], cases[i][2]), "%s", title);
    }
    tap_result(estimates_the_condition(), "the condition estimate matches the known spectrum");
    tap_result(refuses_bad_calls(), "bad calls are refused with the cause");
    tap_result(shares_the_runtime(), "StarPU runs until its last solver is freed");
    return tap_done();
}
