/* The library inside an MPI program; ranks.py launches it. It prints what it has checked, or the first failure. */
#include <mpi.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "starcg/ranks.h"

enum { MOST_ROWS = 400 };

#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            printf("line %d: expected %s; the last error is '%s'\n", __LINE__, #condition, starcg_last_error());       \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)

static bool poses_as_another_mpi;

/* A program's MPI takes over the library's calls in just this way. */
__attribute__((visibility("default"))) int MPI_Get_library_version(char *version, int *length)
{
    const int result = PMPI_Get_library_version(version, length);
    if (poses_as_another_mpi)
        *length = sprintf(version, "%s",
                          strstr(version, "Open MPI") ? "MPICH Version:\t4.0.2\nMPICH Release date:"
                                                      : "Open MPI v4.0.2, package");
    return result;
}

static bool says(starcg_status status, starcg_status wanted, const char *words)
{
    return status == wanted && strstr(starcg_last_error(), words) != NULL;
}

static starcg_status solve(starcg_solver *solver)
{
    static double b[MOST_ROWS] = {1}, x[MOST_ROWS];
    return starcg_solve(solver, STARCG_DOUBLE, 1, b, MOST_ROWS, x, MOST_ROWS, 0);
}

static int count_cores(void *cores, int64_t column, int64_t iteration, double residual)
{
    cpu_set_t mask;
    (void)column, (void)iteration, (void)residual;
    *(int *)cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : 0;
    return 0;
}

static void check_a_child(starcg_ranks *ranks, starcg_matrix *matrix, starcg_solver *solver)
{
    int status = 0;
    const pid_t child = fork();
    if (child == 0) {
        starcg_ranks *others = NULL;
        alarm(120);
        const bool refused = says(solve(solver), STARCG_DEVICE_ERROR, "forked from an MPI rank") &&
                             says(starcg_ranks_create(MPI_COMM_WORLD, &others), STARCG_DEVICE_ERROR, "forked");
        starcg_solver_free(solver);
        starcg_matrix_free(matrix);
        starcg_ranks_free(ranks);
        _exit(!refused);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    starcg_ranks *ranks = NULL;
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;
    cpu_set_t before, after;
    int level = 0, cores = 0;
    double share = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    poses_as_another_mpi = true;
    CHECK(says(starcg_ranks_create(MPI_COMM_WORLD, &ranks), STARCG_INVALID, "4.0.2', but starcg was built with"));
    CHECK(says(starcg_ranks_start(&ranks), STARCG_INVALID, "build both with one MPI"));
    poses_as_another_mpi = false;

    CHECK(sched_getaffinity(0, sizeof before, &before) == 0 && unsetenv("STARPU_MPI_NOBIND") == 0);
    CHECK(starcg_ranks_create(MPI_COMM_WORLD, &ranks) == STARCG_OK);
    CHECK(starcg_matrix_read_rows(ranks, "gen:poisson5:20", NULL, &matrix) == STARCG_OK);
    CHECK(starcg_solver_create(matrix, NULL, &solver) == STARCG_OK);
    check_a_child(ranks, matrix, solver);
    CHECK(starcg_solver_set_monitor(solver, count_cores, &cores) == STARCG_OK && solve(solver) == STARCG_OK);
    CHECK(starcg_machine_number("cores", &share) == STARCG_OK && cores > 0);
    CHECK(cores < CPU_COUNT(&before) || share == 1);
    CHECK(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&before, &after));
    CHECK(getenv("STARPU_MPI_NOBIND") == NULL);
    check_a_child(ranks, matrix, solver);
    CHECK(solve(solver) == STARCG_OK);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    starcg_ranks_free(ranks);
    MPI_Finalize();
    printf("passed, on %d of %d CPUs while solving\n", cores, CPU_COUNT(&before));
    return 0;
}
