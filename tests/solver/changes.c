/* New values that change what kind of matrix a solver has. */
#include <math.h>

#include "tests/support/solving.h"

enum { ROWS = 2000, ENTRIES = 3 * ROWS - 2 };

static int32_t rows[ENTRIES], columns[ENTRIES];
static double values[ENTRIES], b[ROWS], x[ROWS];

/* tridiag(-1, 2.5, -1) with a penalty on every fifth row from `first` on, and without row and column `empty`. */
static starcg_matrix *make_chain(int32_t first, int32_t empty)
{
    starcg_matrix *matrix = NULL;
    for (int32_t i = 0, at = 0; i < ROWS; i++) {
        b[i] = i == empty ? 0 : 1 + i % 3;
        for (int32_t j = i > 0 ? i - 1 : 0; j <= i + 1 && j < ROWS; j++, at++) {
            rows[at] = i, columns[at] = j;
            values[at] = i == empty || j == empty ? 0 : j != i ? -1 : 2.5 + (i % 5 == first ? 1e8 : 0);
        }
    }
    MUST(starcg_matrix_from_coo(ROWS, ROWS, ENTRIES, rows, columns, STARCG_DOUBLE, values, 0, &matrix));
    return matrix;
}

static bool solves_after_update(starcg_solver *solver, int32_t first, int32_t empty)
{
    starcg_matrix *const matrix = make_chain(first, empty);
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, ENTRIES, values, STARCG_KEEP_PRECONDITIONER));
    const bool solved = starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_OK &&
                        real_residual(matrix, b, x) <= 1.01e-8;
    starcg_matrix_free(matrix);
    return solved;
}

static starcg_solver *solved_once(const char *precond, const char *device)
{
    starcg_matrix *const matrix = make_chain(0, -1);
    starcg_solver *const solver = SOLVER(matrix, "precond", precond, "device", device);
    starcg_matrix_free(matrix);
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
    return solver;
}

static bool penalties_move_under_a_kept_preconditioner(const char *device)
{
    static const char *const preconds[] = {"amg", "ic", "chebyshev"};
    for (size_t i = 0; i < sizeof preconds / sizeof *preconds; i++) {
        starcg_solver *const solver = solved_once(preconds[i], device);
        EXPECT(solves_after_update(solver, 2, -1) && solves_after_update(solver, 0, -1));
        starcg_solver_free(solver);
    }
    return true;
}

static bool rows_empty_and_fill_again(const char *device)
{
    starcg_solver *const solver = solved_once("amg", device);
    EXPECT(solves_after_update(solver, 0, 77) && x[77] == 0);
    x[77] = 5;
    MUST(starcg_solver_multiply(solver, STARCG_DOUBLE, x, b));
    EXPECT(b[77] == 0);
    EXPECT(solves_after_update(solver, 0, 1001) && x[77] > 0 && x[1001] == 0);
    EXPECT(solves_after_update(solver, 0, -1) && x[1001] > 0);
    starcg_solver_free(solver);
    return true;
}

int main(void)
{
    MUST(starcg_init(-1, -1));
    on_each_device("penalties move under a kept preconditioner", penalties_move_under_a_kept_preconditioner);
    on_each_device("rows empty and fill again", rows_empty_and_fill_again);
    MUST(starcg_finalize());
    return tap_done();
}
