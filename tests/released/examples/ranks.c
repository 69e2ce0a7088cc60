/* Solves -u'' = 2 on (0, 1) with a run of the points on each rank.
 * mpicc ranks.c $(pkg-config --cflags --libs starcg) && mpirun -np 3 ./a.out */
#include <mpi.h>
#include <starcg/ranks.h>

#include "check.h"

enum { POINTS = 199, MIDDLE = POINTS / 2 };

int main(void)
{
    static int64_t starts[POINTS + 1], columns[3 * POINTS];
    static double values[3 * POINTS], b[POINTS], u[POINTS];
    int level = 0, rank = 0, size = 1;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    const int64_t first = (int64_t)POINTS * rank / size, rows = (int64_t)POINTS * (rank + 1) / size - first;
    for (int64_t row = 0, count = 0; row < rows; starts[++row] = count) {
        b[row] = 2.0 / ((POINTS + 1) * (POINTS + 1));
        for (int64_t column = first + row - 1; column <= first + row + 1; column++)
            if (column >= 0 && column < POINTS) {
                columns[count] = column; /* numbered over all ranks */
                values[count++] = column == first + row ? 2 : -1;
            }
    }

    starcg_ranks *ranks = NULL;
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;
    check(starcg_ranks_create(MPI_COMM_WORLD, &ranks));
    check(starcg_matrix_from_rows(ranks, rows, starts, columns, STARCG_DOUBLE, values, 0, &matrix));
    check(starcg_solver_create(matrix, NULL, &solver));
    check(starcg_solve(solver, STARCG_DOUBLE, 1, b, rows, u, rows, 0));
    if (first <= MIDDLE && MIDDLE < first + rows)
        printf("u(0.5) = %f\n", u[MIDDLE - first]);

    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    starcg_ranks_free(ranks);
    MPI_Finalize();
    return 0;
}
