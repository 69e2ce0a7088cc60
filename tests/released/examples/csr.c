/* Solves a small system given in compressed rows.  cc csr.c $(pkg-config --cflags --libs starcg) */
#include <starcg.h>
#include <stdio.h>

int main(void)
{
    const int32_t starts[] = {0, 2, 5, 8, 10}, columns[] = {0, 1, 0, 1, 2, 1, 2, 3, 2, 3};
    const double values[] = {2, -1, -1, 2, -1, -1, 2, -1, -1, 2}, b[] = {0, 0, 0, 5};
    double x[4];
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;

    starcg_status status = starcg_matrix_from_csr(4, 4, starts, columns, STARCG_DOUBLE, values, 0, &matrix);
    if (status == STARCG_OK)
        status = starcg_solver_create(matrix, NULL, &solver);
    if (status == STARCG_OK)
        status = starcg_solve(solver, STARCG_DOUBLE, 1, b, 4, x, 4, 0);

    if (status == STARCG_OK)
        printf("x = %g %g %g %g\n", x[0], x[1], x[2], x[3]);
    else
        fprintf(stderr, "%s\n", starcg_last_error());
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return status != STARCG_OK;
}
