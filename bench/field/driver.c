/* Times the C API from CSR arrays to x, and prints one line of JSON.
 *
 *     driver FOLDER [NAME=VALUE...]
 *
 * FOLDER is as field.py writes it, and the rest are the solver's options, apart from two: with pointers=device, A, b
 * and x are in GPU memory, and again=on also times new values and a warm solve's fixed cost. StarPU runs beforehand.
 * The figures are those of the fastest of up to three solvers that are made one after another. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cuda/device.h"
#include "examples/check.h"
#include "sparse/matrix.h"

enum { MOST_RUNS = 3, UNKNOWNS_PER_NODE = 3, PATH_BYTES = 4096, TEXT_BYTES = 1024 };

/* No further run begins after so many seconds. */
static const double PATIENCE = 4;

/* As the API is given them. */
struct arrays {
    void *starts, *columns, *values, *b, *x;
    uint32_t flags;
};

struct problem {
    struct csr csr;
    int32_t *starts;
    starcg_array *b, *coordinates;
    double *x;
    struct arrays given;
    bool again;
};

struct result {
    double import, setup, solve, iterations, complexity;
    double update, fixed;
    char preconditioner[64], phases[TEXT_BYTES];
    bool converged;
};

static starcg_array *read_array(const char *folder, const char *name, int64_t rows)
{
    char path[PATH_BYTES];
    starcg_array *array = NULL;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (access(path, F_OK) == 0)
        check(starcg_array_read(path, NULL, rows, &array));
    return array;
}

static double *elements(starcg_array *array)
{
    return starcg_array_data(array, NULL, NULL, NULL);
}

static double number(const starcg_solver *solver, const char *name, int64_t index)
{
    double value = NAN;
    check(starcg_solver_number(solver, name, index, &value));
    return value;
}

static void describe(const starcg_solver *solver, struct result *result)
{
    const char *text = "";
    result->iterations = number(solver, "iterations", 0);
    result->complexity = number(solver, "levels", 0) > 0 ? number(solver, "operator_complexity", 0) : 0;
    check(starcg_solver_text(solver, "preconditioner", 0, &text));
    snprintf(result->preconditioner, sizeof result->preconditioner, "%s", text);
    for (int64_t i = 0; starcg_solver_text(solver, "setup_phase", i, &text) == STARCG_OK && *text != '\0'; i++) {
        const size_t used = strlen(result->phases);
        snprintf(result->phases + used, sizeof result->phases - used, "%s\"%s\": %.5f", i > 0 ? ", " : "", text,
                 number(solver, "setup_phase_seconds", i));
    }
}

static starcg_matrix *import(const struct problem *problem)
{
    const struct arrays given = problem->given;
    starcg_matrix *matrix = NULL;
    check(starcg_matrix_from_csr(problem->csr.rows, problem->csr.cols, given.starts, given.columns, STARCG_DOUBLE,
                                 given.values, given.flags, &matrix));
    return matrix;
}

static starcg_status solve(const struct problem *problem, starcg_solver *solver)
{
    const struct arrays given = problem->given;
    return starcg_solve(solver, STARCG_DOUBLE, 1, given.b, problem->csr.rows, given.x, problem->csr.rows, given.flags);
}

static double warm_seconds(const struct problem *problem, starcg_solver *solver)
{
    double least = INFINITY;
    for (int32_t run = 0; run < 2 * MOST_RUNS; run++) {
        const double start = seconds_now();
        check(solve(problem, solver));
        least = fmin(least, seconds_now() - start);
    }
    return least;
}

/* What a warm solve takes beyond its iterations, each at the rate of a longer run. */
static double fixed_cost(const struct problem *problem, starcg_solver *solver)
{
    const double whole = warm_seconds(problem, solver), iterations = number(solver, "iterations", 0);
    check(starcg_solver_set(solver, "iterations", "20"));
    const double shorter = warm_seconds(problem, solver);
    check(starcg_solver_set(solver, "iterations", "120"));
    return whole - iterations * (warm_seconds(problem, solver) - shorter) / 100;
}

/* The same values stand for new ones. */
static double update_cost(const struct problem *problem, starcg_solver *solver)
{
    const struct csr *const csr = &problem->csr;
    const double start = seconds_now();
    starcg_matrix *const next = problem->given.flags & STARCG_ON_DEVICE ? import(problem) : NULL;
    check(next != NULL ? starcg_solver_update_matrix(solver, next, STARCG_KEEP_AGGREGATES)
                       : starcg_solver_update_values(solver, STARCG_DOUBLE, csr->starts[csr->rows], csr->values,
                                                     STARCG_KEEP_AGGREGATES));
    starcg_matrix_free(next);
    check(solve(problem, solver));
    return seconds_now() - start - number(solver, "solve_seconds", 0);
}

static struct result run_once(const struct problem *problem, const starcg_options *options)
{
    starcg_solver *solver = NULL;
    const double start = seconds_now();
    starcg_matrix *const matrix = import(problem);
    struct result result = {.import = seconds_now() - start};
    check(starcg_solver_create(matrix, options, &solver));
    if (problem->coordinates != NULL)
        check(starcg_solver_set_array(solver, "coordinates", problem->coordinates));
    const starcg_status status = solve(problem, solver);
    const double total = seconds_now() - start;
    check(status == STARCG_NOT_CONVERGED ? STARCG_OK : status);
    result.converged = status == STARCG_OK;
    result.solve = number(solver, "solve_seconds", 0);
    result.setup = total - result.import - result.solve;
    describe(solver, &result);
    if (problem->given.flags & STARCG_ON_DEVICE)
        gpu_copy(problem->x, problem->given.x, (size_t)problem->csr.rows * sizeof *problem->x);
    if (problem->again && result.converged) {
        update_cost(problem, solver); /* from which on the solver expects more */
        result.update = update_cost(problem, solver);
        result.fixed = result.complexity == 0 ? fixed_cost(problem, solver) : 0;
        check(starcg_solver_set(solver, "iterations", "off"));
        check(solve(problem, solver));
    }
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return result;
}

static double total_of(struct result result)
{
    return result.import + result.setup + result.solve;
}

static double true_residual(const struct problem *problem)
{
    const struct csr *const csr = &problem->csr;
    const double *const b = elements(problem->b);
    double rr = 0, bb = 0;
    for (int64_t row = 0; row < csr->rows; row++) {
        double r = b[row];
        for (int64_t at = csr->starts[row]; at < csr->starts[row + 1]; at++)
            r -= csr->values[at] * problem->x[csr->columns[at]];
        rr += r * r;
        bb += b[row] * b[row];
    }
    return sqrt(rr / bb);
}

static void time_problem(const struct problem *problem, const starcg_options *options)
{
    struct rusage usage;
    const double start = seconds_now();
    const struct result first = run_once(problem, options);
    struct result best = first;
    for (int32_t run = 1; run < MOST_RUNS && seconds_now() - start < PATIENCE; run++) {
        const struct result result = run_once(problem, options);
        best = total_of(result) < total_of(best) ? result : best;
    }
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"import\": %.5f, \"setup\": %.5f, \"solve\": %.5f, \"first_total\": %.5f, \"iterations\": %.0f, "
           "\"preconditioner\": \"%s\", \"operator_complexity\": %.3f, \"converged\": %s, \"relative_residual\": %.3g, "
           "\"update\": %.5f, \"fixed\": %.5f, \"peak_kb\": %ld, \"setup_phases\": {%s}}\n",
           best.import, best.setup, best.solve, total_of(first), best.iterations, best.preconditioner, best.complexity,
           best.converged ? "true" : "false", true_residual(problem), best.update, best.fixed, usage.ru_maxrss,
           best.phases);
}

static void *place(void *array, int64_t count, size_t size, bool on_gpu)
{
    void *const copy = on_gpu ? gpu_allocate((size_t)count * size) : array;
    check(copy != NULL && (!on_gpu || gpu_copy(copy, array, (size_t)count * size) == NULL) ? STARCG_OK
                                                                                           : STARCG_NO_MEMORY);
    return copy;
}

/* Copies on a GPU last until the program ends. */
static struct arrays arrays_of(const struct problem *problem, bool on_gpu)
{
    const struct csr *const csr = &problem->csr;
    return (struct arrays){place(problem->starts, csr->rows + 1, sizeof(int32_t), on_gpu),
                           place(csr->columns, csr->starts[csr->rows], sizeof(int32_t), on_gpu),
                           place(csr->values, csr->starts[csr->rows], sizeof(double), on_gpu),
                           place(elements(problem->b), csr->rows, sizeof(double), on_gpu),
                           place(problem->x, csr->rows, sizeof(double), on_gpu),
                           on_gpu ? STARCG_ON_DEVICE : 0};
}

int main(int argc, char **argv)
{
    char path[PATH_BYTES];
    starcg_options *options = NULL;
    starcg_matrix *stored = NULL;
    bool on_gpu = false, again = false;
    check(starcg_options_create(&options));
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[i], "pointers=device") == 0) {
            on_gpu = true;
        } else if (strcmp(argv[i], "again=on") == 0) {
            again = true;
        } else {
            const char *const name = strsep(&argv[i], "=");
            check(starcg_options_set(options, name, argv[i] != NULL ? argv[i] : ""));
        }
    }
    snprintf(path, sizeof path, "%s/A.npz", argc > 1 ? argv[1] : ".");
    check(starcg_matrix_read(path, NULL, &stored));
    const int64_t rows = stored->csr.rows;
    struct problem problem = {.csr = stored->csr,
                              .starts = allocate(rows + 1, sizeof(int32_t)),
                              .b = read_array(argv[1], "b.npy", rows),
                              .coordinates = read_array(argv[1], "coordinates.npy", rows / UNKNOWNS_PER_NODE),
                              .x = allocate_zeroed(rows, sizeof(double)),
                              .again = again};
    check(problem.starts != NULL && problem.x != NULL ? STARCG_OK : STARCG_NO_MEMORY);
    for (int64_t row = 0; row <= rows; row++)
        problem.starts[row] = (int32_t)stored->csr.starts[row];
    check(starcg_init(-1, -1));
    problem.given = arrays_of(&problem, on_gpu);
    time_problem(&problem, options);
    check(starcg_finalize());
    free(problem.starts);
    free(problem.x);
    starcg_array_free(problem.b);
    starcg_array_free(problem.coordinates);
    starcg_matrix_free(stored);
    starcg_options_free(options);
    return 0;
}
