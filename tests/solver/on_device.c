/* STARCG_ON_DEVICE: a system that is given on the GPU has the answers and the errors of one given on the host. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/device.h"
#include "solver/solver.h"
#include "tests/support/hard_systems.h"
#include "tests/support/solving.h"

enum { MOST_COPIES = 64 };

static void *copies[MOST_COPIES];
static int32_t copy_count;

static void *to_gpu(const void *array, size_t bytes)
{
    void *const copy = copies[copy_count++] = gpu_allocate(bytes + 1);
    MUST(copy == NULL || copy_count == MOST_COPIES || gpu_copy(copy, array, bytes) != NULL);
    return copy;
}

static void free_copies(void)
{
    while (copy_count > 0)
        gpu_free(copies[--copy_count]);
}

static starcg_status import_on_gpu(const struct csr *csr, uint32_t flags, starcg_matrix **matrix)
{
    const size_t entries = (size_t)csr->starts[csr->rows];
    int32_t *const starts = malloc((size_t)(csr->rows + 1) * sizeof *starts);
    for (int64_t row = 0; row <= csr->rows; row++)
        starts[row] = (int32_t)csr->starts[row];
    const void *const on_gpu = to_gpu(starts, (size_t)(csr->rows + 1) * sizeof *starts);
    free(starts);
    return starcg_matrix_from_csr(csr->rows, csr->cols, on_gpu, to_gpu(csr->columns, entries * sizeof(int32_t)),
                                  double_type(csr->parts), to_gpu(csr->values, entries * 8 * (size_t)csr->parts),
                                  flags | STARCG_ON_DEVICE, matrix);
}

static starcg_matrix *twin_on_gpu(const starcg_matrix *matrix, uint32_t flags)
{
    starcg_matrix *twin = NULL;
    MUST(import_on_gpu(&matrix->csr, flags, &twin));
    return twin;
}

static starcg_status solve_on_gpu(starcg_solver *solver, starcg_type type, int64_t columns, const void *b, void *x,
                                  uint32_t flags)
{
    const int64_t rows = own_rows(solver->matrix);
    const size_t bytes = (size_t)(rows * columns) * type_size(type);
    void *const own_x = to_gpu(x, bytes);
    const starcg_status status =
        starcg_solve(solver, type, columns, to_gpu(b, bytes), rows, own_x, rows, flags | STARCG_ON_DEVICE);
    MUST(gpu_copy(x, own_x, bytes) != NULL);
    return status;
}

static void *random_columns(starcg_type type, int64_t count)
{
    void *const vector = malloc((size_t)count * type_size(type));
    for (int64_t i = 0; i < count; i++)
        set_vector_element(type, vector, i, (starcg_scalar){random_real(), random_real()});
    return vector;
}

/* With the same options and a guess, both give the same bytes. */
static bool agrees_with_host(starcg_matrix *matrix, starcg_type type, int64_t columns, const char *const *settings,
                             bool stays)
{
    const int64_t rows = matrix->csr.rows;
    const size_t bytes = (size_t)(rows * columns) * type_size(type);
    starcg_matrix *const twin = twin_on_gpu(matrix, random_below(2) ? STARCG_BORROW : 0);
    starcg_solver *const from_host = solver_with(matrix, NULL, settings), *const solver =
                                                                              solver_with(twin, NULL, settings);
    void *const b = random_columns(type, rows * columns), *const expected = random_columns(type, rows * columns),
                *const x = memcpy(malloc(bytes), expected, bytes);
    const starcg_status status = starcg_solve(from_host, type, columns, b, rows, expected, rows, STARCG_USE_GUESS);
    const bool same = solve_on_gpu(solver, type, columns, b, x, STARCG_USE_GUESS) == STARCG_OK && status == STARCG_OK &&
                      memcmp(x, expected, bytes) == 0,
               stayed = twin->is_only_on_gpu;
    if (!same || (stays && !stayed))
        tap_note("%s %s, type %d, %d rows: same %d, stayed %d, %g against %g iterations; %s", settings[0], settings[1],
                 type, (int)rows, same, stayed, number(solver, "iterations", 0), number(from_host, "iterations", 0),
                 starcg_last_error());
    free(b), free(expected), free(x);
    starcg_solver_free(solver), starcg_solver_free(from_host), starcg_matrix_free(twin);
    free_copies();
    return same && (stayed || !stays);
}

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static starcg_matrix *generated(const char *name)
{
    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_read(name, NULL, &matrix));
    return matrix;
}

static bool stays_on_gpu(void)
{
    bool passed = true;
    for (starcg_type type = STARCG_FLOAT; type <= STARCG_COMPLEX_DOUBLE; type++) {
        starcg_matrix *const matrix = random_definite_matrix(3000 + random_below(3000), type_is_complex(type));
        passed &= agrees_with_host(matrix, type, 3, SETTINGS("precond", "jacobi", "device", "cuda"), true);
        passed &= agrees_with_host(matrix, type, 1, SETTINGS("precond", "chebyshev", "device", "cuda"), true);
        starcg_matrix_free(matrix);
    }
    for (const char *const *name = SETTINGS("gen:poisson7:20", "gen:poisson7:48", "gen:poisson27:30"); *name != NULL;
         name++) {
        starcg_matrix *const matrix = generated(*name);
        passed &= agrees_with_host(matrix, STARCG_DOUBLE, 1, SETTINGS("precond", "amg", "device", "cuda"), true);
        passed &= agrees_with_host(matrix, STARCG_DOUBLE, 2, SETTINGS("precond", "none", "device", "cuda"), true);
        starcg_matrix_free(matrix);
    }
    return passed;
}

static bool host_can_take_over(void)
{
    starcg_matrix *const matrix = generated("gen:poisson7:17");
    const char *const *const each[] = {SETTINGS("device", "cpu", "precond", "amg"),
                                       SETTINGS("precond", "ic", "device", "cuda"),
                                       SETTINGS("reorder", "rcm", "device", "cuda", "precond", "amg"),
                                       SETTINGS("blocks", "3", "device", "cuda", "precond", "amg"),
                                       SETTINGS("device", "hybrid", "precond", "jacobi"),
                                       SETTINGS("reproducible", "on", "precond", "amg")};
    bool passed = true;
    for (size_t i = 0; i < sizeof each / sizeof *each; i++)
        passed &= agrees_with_host(matrix, STARCG_DOUBLE, 2, each[i], false);
    starcg_matrix_free(matrix);
    return passed;
}

static bool auto_stays_and_updates(void)
{
    enum { ROWS = 24 * 24 * 24 };
    static double b[ROWS], x[ROWS];
    starcg_matrix *const matrix = generated("gen:poisson7:24"), *const first = twin_on_gpu(matrix, 0);
    starcg_solver *const solver = SOLVER(first, "rtol", "1e-9");
    for (int32_t row = 0; row < ROWS; row++)
        b[row] = random_real();
    EXPECT(solve_on_gpu(solver, STARCG_DOUBLE, 1, b, x, 0) == STARCG_OK && real_residual(matrix, b, x) < 1.01e-9);
    EXPECT(solver->setup.placement.choice.device == DEVICE_CUDA);
    for (int64_t at = 0; at < matrix->csr.starts[ROWS]; at++)
        matrix->csr.values[at] *= matrix->csr.values[at] > 0 ? 3 : 2;
    starcg_matrix *const second = twin_on_gpu(matrix, STARCG_BORROW);
    MUST(starcg_solver_update_matrix(solver, second, STARCG_KEEP_AGGREGATES));
    EXPECT(solve_on_gpu(solver, STARCG_DOUBLE, 1, b, x, 0) == STARCG_OK && real_residual(matrix, b, x) < 1.01e-9);
    EXPECT(first->is_only_on_gpu && second->is_only_on_gpu && !solver->setup.has_old_pattern);
    starcg_solver_free(solver), starcg_matrix_free(matrix), starcg_matrix_free(first), starcg_matrix_free(second);
    free_copies();
    return true;
}

static bool hard_systems_end_alike(void)
{
    static struct hard_system system;
    static double x[MOST_ROWS], expected[MOST_ROWS];
    for (int32_t trial = 0; trial < 6 * FAMILIES; trial++) {
        make_hard_system(trial % FAMILIES, &system);
        starcg_matrix *const matrix = matrix_of(&system), *const twin = twin_on_gpu(matrix, 0);
        const char *const *const settings =
            SETTINGS("device", "cuda", "precond", trial / FAMILIES % 2 ? "amg" : "jacobi");
        starcg_solver *const from_host = solver_with(matrix, NULL, settings), *const solver =
                                                                                  solver_with(twin, NULL, settings);
        const starcg_status status =
            starcg_solve(from_host, STARCG_DOUBLE, 1, system.b, system.rows, expected, system.rows, 0);
        EXPECT(solve_on_gpu(solver, STARCG_DOUBLE, 1, system.b, x, 0) == status);
        EXPECT(solver->results->outcome == from_host->results->outcome);
        EXPECT(solver->holds.contrast == from_host->holds.contrast);
        EXPECT(memcmp(x, expected, (size_t)system.rows * sizeof *x) == 0);
        starcg_solver_free(solver), starcg_solver_free(from_host), starcg_matrix_free(twin), starcg_matrix_free(matrix);
        free_copies();
    }
    return true;
}

/* The message for arrays on the host or the GPU, from the import or the solver's checks. */
static void first_error(const struct csr *csr, bool on_gpu, char *message, size_t size)
{
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;
    int32_t *const starts = malloc((size_t)(csr->rows + 1) * sizeof *starts);
    for (int64_t row = 0; row <= csr->rows; row++)
        starts[row] = (int32_t)csr->starts[row];
    starcg_status status = on_gpu ? import_on_gpu(csr, 0, &matrix)
                                  : starcg_matrix_from_csr(csr->rows, csr->cols, starts, csr->columns, STARCG_DOUBLE,
                                                           csr->values, 0, &matrix);
    if (status == STARCG_OK)
        status = starcg_solver_create(matrix, NULL, &solver);
    snprintf(message, size, "%d %s", status, status != STARCG_OK ? starcg_last_error() : "");
    starcg_solver_free(solver), starcg_matrix_free(matrix), free(starts);
    free_copies();
}

static bool errors_are_the_same(void)
{
    for (int32_t trial = 0; trial < 20; trial++) {
        starcg_matrix *const matrix = generated("gen:poisson7:9");
        struct csr *const csr = &matrix->csr;
        char expected[600], message[600];
        for (int32_t fault = 0; fault < 2; fault++) {
            const int64_t at = csr->starts[100 + random_below(500)];
            if (trial % 4 < 2)
                csr->values[at] = trial % 4 == 0 ? NAN : 0.5;
            else
                csr->columns[at] = trial % 4 == 2 ? -1 : INT32_MAX;
        }
        first_error(csr, false, expected, sizeof expected);
        first_error(csr, true, message, sizeof message);
        starcg_matrix_free(matrix);
        EXPECT(*expected != '0' && strcmp(message, expected) == 0);
    }
    return true;
}

static bool bad_vectors_are_refused(void)
{
    static double b[1000], x[1000];
    starcg_matrix *const matrix = generated("gen:poisson7:10");
    starcg_solver *const solver = SOLVER(matrix, "device", "cuda");
    EXPECT(refused(starcg_solve(solver, STARCG_DOUBLE, 1, to_gpu(b, sizeof b), 1000, x, 1000, STARCG_ON_DEVICE),
                   "the pointer to x is not one to GPU memory"));
    b[700] = b[41] = NAN;
    EXPECT(refused(solve_on_gpu(solver, STARCG_DOUBLE, 1, b, x, 0), "b is not finite in row 42 of column 1"));
    starcg_solver_free(solver), starcg_matrix_free(matrix);
    free_copies();
    return true;
}

static bool host_pointers_are_refused(void)
{
    const int32_t starts[] = {0, 1}, columns[] = {0};
    const double one = 1;
    double x = 7;
    starcg_matrix *matrix = NULL;
    EXPECT(refused(starcg_matrix_from_csr(1, 1, starts, columns, STARCG_DOUBLE, &one, STARCG_ON_DEVICE, &matrix),
                   "STARCG_ON_DEVICE is set, but"));
    MUST(starcg_matrix_from_csr(1, 1, starts, columns, STARCG_DOUBLE, &one, 0, &matrix));
    starcg_solver *const solver = SOLVER(matrix, "device", "cpu");
    EXPECT(refused(starcg_solve(solver, STARCG_DOUBLE, 1, &one, 1, &x, 1, STARCG_ON_DEVICE),
                   "STARCG_ON_DEVICE is set, but"));
    starcg_solver_free(solver), starcg_matrix_free(matrix);
    return x == 7;
}

/* A large matrix from the host is uploaded before its checks, and the copy goes after the solve. */
static bool host_matrix_crosses_once(void)
{
    enum { ROWS = 48 * 48 * 48 };
    static double b[ROWS], x[ROWS];
    starcg_matrix *const matrix = generated("gen:poisson7:48");
    starcg_solver *const solver = SOLVER(matrix, "device", "cuda", "precond", "amg");
    const double upload = solver->phases.seconds[SETUP_UPLOAD];
    b[5] = 1;
    EXPECT(solver->on_gpu != NULL && upload > 0);
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
    EXPECT(real_residual(matrix, b, x) < 1.01e-8);
    EXPECT(solver->on_gpu == NULL && solver->phases.seconds[SETUP_UPLOAD] == upload);
    starcg_solver_free(solver), starcg_matrix_free(matrix);
    return true;
}

static void on_gpu(const char *name, bool (*check)(void))
{
    if (gpu_count() > 0)
        tap_result(check(), "%s", name);
    else
        tap_skip(name, "no GPU");
}

int main(void)
{
    random_seed(17);
    tap_result(host_pointers_are_refused(), "a host pointer with STARCG_ON_DEVICE is refused");
    MUST(starcg_init(-1, gpu_count() > 0));
    on_gpu("a system given on the GPU stays there, and gives the host's bytes", stays_on_gpu);
    on_gpu("options that need the host fetch the matrix", host_can_take_over);
    on_gpu("auto keeps to the GPU, also through an update", auto_stays_and_updates);
    on_gpu("hard systems end as they do from the host", hard_systems_end_alike);
    on_gpu("a bad matrix gets the host's message", errors_are_the_same);
    on_gpu("bad vectors are refused", bad_vectors_are_refused);
    on_gpu("a matrix from the host crosses the bus once", host_matrix_crosses_once);
    MUST(starcg_finalize());
    return tap_done();
}
