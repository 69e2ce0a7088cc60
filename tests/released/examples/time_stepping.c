/* The heat equation u' = u'' on (0, 1) by backward Euler. One setup serves every step, each starts from the last u, and
 * the step size changes half way.  cc time_stepping.c $(pkg-config --cflags --libs starcg) -lm */
#include <math.h>
#include <string.h>

#include "check.h"

enum { N = 199, ENTRIES = 2 * N - 1, STEPS = 20 };

static int32_t rows[ENTRIES], columns[ENTRIES];
static double values[ENTRIES], u[N], previous[N];

/* The lower triangle of I + dt K. */
static void assemble(double dt)
{
    const double coupling = dt * (N + 1) * (N + 1);
    for (int32_t entry = 0; entry < ENTRIES; entry++) {
        rows[entry] = (entry + 1) / 2;
        columns[entry] = entry / 2;
        values[entry] = entry % 2 == 0 ? 1 + 2 * coupling : -coupling;
    }
}

int main(void)
{
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;
    assemble(0.001);
    check(starcg_matrix_from_coo(N, N, ENTRIES, rows, columns, STARCG_DOUBLE, values, STARCG_ONE_TRIANGLE, &matrix));
    check(starcg_solver_create(matrix, NULL, &solver));
    starcg_matrix_free(matrix);

    for (int32_t i = 0; i < N; i++)
        u[i] = sin(acos(-1) * (i + 1) / (N + 1));
    for (int32_t step = 0; step < STEPS; step++) {
        if (step == STEPS / 2) {
            assemble(0.004);
            check(starcg_solver_update_values(solver, STARCG_DOUBLE, ENTRIES, values, STARCG_KEEP_NOTHING));
        }
        memcpy(previous, u, sizeof u);
        check(starcg_solve(solver, STARCG_DOUBLE, 1, previous, N, u, N, STARCG_USE_GUESS));
    }
    printf("u(0.5) = %.8f\n", u[N / 2]);
    starcg_solver_free(solver);
    return 0;
}
