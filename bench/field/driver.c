/* Times the C API from CSR arrays in host memory to x in host memory, and prints one line of JSON.
 *
 *     driver FOLDER [NAME=VALUE...]
 *
 * FOLDER is as field.py writes it, and the rest are the solver's options. StarPU runs beforehand. The figures are those
 * of the fastest of up to three solvers that are made one after another. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "examples/check.h"
#include "sparse/matrix.h"

enum { MOST_RUNS = 3, UNKNOWNS_PER_NODE = 3, PATH_BYTES = 4096, TEXT_BYTES = 1024 };

/* No further run begins after so many seconds. */
static const double PATIENCE = 4;

struct problem {
    struct csr csr;
    int32_t *starts;
    starcg_array *b, *coordinates;
    double *x;
};

struct result {
    double import, setup, solve, iterations, complexity;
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

static struct result run_once(const struct problem *problem, const starcg_options *options)
{
    const struct csr *const csr = &problem->csr;
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;
    const double start = seconds_now();
    check(starcg_matrix_from_csr(csr->rows, csr->cols, problem->starts, csr->columns, STARCG_DOUBLE, csr->values, 0,
                                 &matrix));
    struct result result = {.import = seconds_now() - start};
    check(starcg_solver_create(matrix, options, &solver));
    if (problem->coordinates != NULL)
        check(starcg_solver_set_array(solver, "coordinates", problem->coordinates));
    const starcg_status status =
        starcg_solve(solver, STARCG_DOUBLE, 1, elements(problem->b), csr->rows, problem->x, csr->rows, 0);
    const double total = seconds_now() - start;
    check(status == STARCG_NOT_CONVERGED ? STARCG_OK : status);
    result.converged = status == STARCG_OK;
    result.solve = number(solver, "solve_seconds", 0);
    result.setup = total - result.import - result.solve;
    describe(solver, &result);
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
           "\"peak_kb\": %ld, \"setup_phases\": {%s}}\n",
           best.import, best.setup, best.solve, total_of(first), best.iterations, best.preconditioner, best.complexity,
           best.converged ? "true" : "false", true_residual(problem), usage.ru_maxrss, best.phases);
}

int main(int argc, char **argv)
{
    char path[PATH_BYTES];
    starcg_options *options = NULL;
    starcg_matrix *stored = NULL;
    check(starcg_options_create(&options));
    for (int i = 2; i < argc; i++) {
        const char *const name = strsep(&argv[i], "=");
        check(starcg_options_set(options, name, argv[i] != NULL ? argv[i] : ""));
    }
    snprintf(path, sizeof path, "%s/A.npz", argc > 1 ? argv[1] : ".");
    check(starcg_matrix_read(path, NULL, &stored));
    const int64_t rows = stored->csr.rows;
    const struct problem problem = {
        stored->csr, allocate(rows + 1, sizeof(int32_t)), read_array(argv[1], "b.npy", rows),
        read_array(argv[1], "coordinates.npy", rows / UNKNOWNS_PER_NODE), allocate_zeroed(rows, sizeof(double))};
    check(problem.starts != NULL && problem.x != NULL ? STARCG_OK : STARCG_NO_MEMORY);
    for (int64_t row = 0; row <= rows; row++)
        problem.starts[row] = (int32_t)stored->csr.starts[row];
    check(starcg_init(-1, -1));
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
