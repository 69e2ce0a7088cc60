/* MINRES takes over from CG on a singular matrix with rounded entries, but only if its further vectors have room. */
#include <math.h>
#include <stdlib.h>

#include "linop/stored.h"
#include "solver/solver.h"
#include "tests/support/solving.h"

enum { WIDTH = 16, ROWS = 25 * WIDTH, MOST_ENTRIES = 3 * ROWS };

static double b[ROWS], x[ROWS];

/* A pure Neumann sheet with five decimals, whose diagonal was rounded down. b is in the range of the exact one. */
static starcg_matrix *rounded_sheet(void)
{
    int32_t rows[MOST_ENTRIES], columns[MOST_ENTRIES], count = ROWS;
    double values[MOST_ENTRIES] = {0};
    starcg_matrix *matrix = NULL;
    random_seed(1);
    memset(b, 0, sizeof b);
    for (int32_t i = 0; i < ROWS; i++) {
        const int32_t others[] = {i % WIDTH > 0 ? i - 1 : -1, i - WIDTH};
        rows[i] = columns[i] = i;
        for (int32_t side = 0; side < 2; side++) {
            const int32_t j = others[side];
            if (j < 0)
                continue;
            const double conductance = 2 + random_real(), flow = conductance * (sin(i / 50.0) - sin(j / 50.0));
            rows[count] = i, columns[count] = j;
            values[count++] = -conductance;
            values[i] += conductance, values[j] += conductance;
            b[i] += flow, b[j] -= flow;
        }
    }
    for (int32_t i = 0; i < count; i++)
        values[i] = (i < ROWS ? floor(values[i] * 1e5) : round(values[i] * 1e5)) / 1e5;
    MUST(starcg_matrix_from_coo(ROWS, ROWS, count, rows, columns, STARCG_DOUBLE, values, STARCG_ONE_TRIANGLE, &matrix));
    return matrix;
}

static bool warns(const starcg_solver *solver, const char *words)
{
    const char *text = NULL;
    for (int64_t i = 0; text == NULL || (*text != '\0' && strstr(text, words) == NULL); i++)
        MUST(starcg_solver_text(solver, "warning", i, &text));
    return *text != '\0';
}

/* Has each block's worker seem to hold the block and so many vectors. */
static starcg_status solve_with_room(starcg_solver *solver, double vectors)
{
    struct setup *const setup = &solver->setup;
    for (int32_t block = 0; block < setup->partition.blocks; block++) {
        const struct sell_layout *const layout = &setup->a->stored->matrix->blocks[block].layout;
        setup->placement.rooms[block] = (double)layout->bytes + vectors * layout->rows * sizeof(double);
    }
    return starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0);
}

static bool takes_over_only_with_room(const char *device)
{
    starcg_matrix *const matrix = rounded_sheet();
    starcg_solver *const solver = SOLVER(matrix, "device", device, "precond", "jacobi");
    starcg_outcome outcome = STARCG_CONVERGED;
    MUST(solver_leave(solver, solver_prepare(solver, STARCG_DOUBLE, 1)));

    EXPECT(solve_with_room(solver, 9) == STARCG_NOT_CONVERGED && solver->setup.method == &method_cg);
    MUST(starcg_solver_outcome(solver, 0, &outcome));
    EXPECT(outcome == STARCG_INDEFINITE_MATRIX && warns(solver, "minres had no memory left"));

    EXPECT(solve_with_room(solver, 10) == STARCG_OK && solver->setup.method == &method_minres);
    EXPECT(real_residual(matrix, b, x) <= 1.01e-8 && warns(solver, "minres took over"));
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return true;
}

int main(void)
{
    on_each_device("MINRES takes over with room for ten vectors, and says why not with nine",
                   takes_over_only_with_room);
    return tap_done();
}
