/* A parameter sweep: many independent systems, each with a solver of its own, on several threads. StarPU's scheduler
 * spreads them over the cores and the GPUs.
 *
 *     cc sweep.c $(pkg-config --cflags --libs starcg) -pthread -lm
 *     ./a.out [THREADS [SYSTEMS [SIDE [LARGEST_SIDE]]]]
 *
 * System k is -laplacian(u) + c u = 1 with c = k, on a cube of SIDE^3 points with u = 0 around it. With LARGEST_SIDE,
 * the cubes have various sizes up to that. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "check.h"

enum { MOST_THREADS = 256, SIZES = 8 };

static int32_t systems, side, largest_side;
static _Atomic int32_t next_system;
static double *mean_u; /* the results */

static void *must_allocate(int32_t count, size_t size)
{
    void *const memory = calloc((size_t)count, size);
    if (memory == NULL)
        abort();
    return memory;
}

static starcg_matrix *assemble(int32_t n, double c)
{
    const int32_t rows = n * n * n, strides[] = {-n * n, -n, -1, 0, 1, n, n * n};
    int32_t *const starts = must_allocate(rows + 1, sizeof *starts), *const columns =
                                                                         must_allocate(7 * rows, sizeof *columns);
    double *const values = must_allocate(7 * rows, sizeof *values), coupling = (n + 1) * (n + 1);
    starcg_matrix *matrix = NULL;
    for (int32_t row = 0, at = 0; row < rows; starts[++row] = at) {
        const int32_t x = row % n, y = row / n % n, z = row / n / n;
        const int inside[] = {z > 0, y > 0, x > 0, 1, x < n - 1, y < n - 1, z < n - 1};
        for (int32_t i = 0; i < 7; at += inside[i++]) {
            columns[at] = row + strides[i];
            values[at] = i == 3 ? 6 * coupling + c : -coupling;
        }
    }
    check(starcg_matrix_from_csr(rows, rows, starts, columns, STARCG_DOUBLE, values, 0, &matrix));
    free(starts);
    free(columns);
    free(values);
    return matrix;
}

static double solve_system(int32_t k)
{
    const int32_t n = (int32_t)lround(side * pow((double)largest_side / side, k % SIZES / (SIZES - 1.0))),
                  rows = n * n * n;
    double *const b = must_allocate(rows, sizeof *b), *const u = must_allocate(rows, sizeof *u), sum = 0;
    starcg_matrix *const matrix = assemble(n, k);
    starcg_solver *solver = NULL;
    for (int32_t i = 0; i < rows; i++)
        b[i] = 1;
    check(starcg_solver_create(matrix, NULL, &solver));
    check(starcg_solve(solver, STARCG_DOUBLE, 1, b, rows, u, rows, 0));
    for (int32_t i = 0; i < rows; i++)
        sum += u[i];
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    free(b);
    free(u);
    return sum / rows;
}

static void *solve_systems(void *unused)
{
    for (int32_t k; (k = next_system++) < systems;)
        mean_u[k] = solve_system(k);
    return unused;
}

static int32_t argument(int argc, char **argv, int32_t index, int32_t otherwise, int32_t most)
{
    const long value = index < argc ? strtol(argv[index], NULL, 10) : otherwise;
    if (value < 1 || value > most) {
        fprintf(stderr, "argument %d must be a number from 1 to %d\n", index, most);
        exit(2);
    }
    return (int32_t)value;
}

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    const int32_t count = argument(argc, argv, 1, 4, MOST_THREADS);
    systems = argument(argc, argv, 2, 16, 1000000);
    side = argument(argc, argv, 3, 12, 500);
    largest_side = argument(argc, argv, 4, side, 500);
    mean_u = must_allocate(systems, sizeof *mean_u);

    check(starcg_init(-1, -1)); /* every core and GPU; the first solver would start only what it needs itself */
    const double start = seconds();
    for (int32_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, solve_systems, NULL) != 0)
            abort();
    for (int32_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    const double elapsed = seconds() - start;
    check(starcg_finalize());

    for (int32_t k = 0; k < systems; k++)
        printf("c = %d: mean u = %.8e\n", k, mean_u[k]);
    printf("%d systems in %.4f s\n", systems, elapsed);
    free(mean_u);
    return 0;
}
