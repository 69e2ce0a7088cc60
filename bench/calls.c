/* Prints the median seconds of a warm starcg_solve on a small system, which from_python.py compares with Python's. */
#include <starcg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

enum { ROWS = 27, CALLS = 2001 };

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
    static double b[ROWS], x[ROWS], seconds[CALLS];
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;
    for (int32_t row = 0; row < ROWS; row++)
        b[row] = 1;
    starcg_status status = starcg_matrix_read("gen:poisson7:3", NULL, &matrix);
    if (status == STARCG_OK)
        status = starcg_solver_create(matrix, NULL, &solver);
    for (int32_t call = 0; status == STARCG_OK && call < CALLS; call++) {
        const double start = seconds_now();
        status = starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0);
        seconds[call] = seconds_now() - start;
    }
    qsort(seconds, CALLS, sizeof *seconds, compare);
    if (status == STARCG_OK)
        printf("%g\n", seconds[CALLS / 2]);
    else
        fprintf(stderr, "%s\n", starcg_last_error());
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return status != STARCG_OK;
}
