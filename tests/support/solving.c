#include "tests/support/solving.h"

#include <math.h>

#include "cuda/device.h"

starcg_solver *solver_with(starcg_matrix *matrix, const starcg_operation *preconditioner, const char *const *settings)
{
    starcg_options *options = NULL;
    starcg_solver *solver = NULL;
    MUST(starcg_options_create(&options));
    if (preconditioner != NULL)
        MUST(starcg_options_add_preconditioner(options, preconditioner));
    for (; *settings != NULL; settings += 2)
        MUST(starcg_options_set(options, settings[0], settings[1]));
    MUST(starcg_solver_create(matrix, options, &solver));
    starcg_options_free(options);
    return solver;
}

double number(const starcg_solver *solver, const char *name, int64_t index)
{
    double value = 0;
    MUST(starcg_solver_number(solver, name, index, &value));
    return value;
}

double all_tasks(const starcg_solver *solver)
{
    double tasks = 0;
    for (int64_t worker = 0; worker < (int64_t)number(solver, "workers", 0); worker++)
        tasks += number(solver, "worker_tasks", worker);
    return tasks;
}

double real_residual(const starcg_matrix *matrix, const double *b, const double *x)
{
    double rr = 0, bb = 0;
    for (int64_t row = 0; row < matrix->csr.rows; row++) {
        double r = b[row];
        for (int64_t at = matrix->csr.starts[row]; at < matrix->csr.starts[row + 1]; at++)
            r -= matrix->csr.values[at] * x[matrix->csr.columns[at]];
        rr += r * r;
        bb += b[row] * b[row];
    }
    return sqrt(rr / bb);
}

void on_each_device(const char *name, bool (*check)(const char *device))
{
    static const char *const devices[] = {"cpu", "cuda", "hybrid"};
    for (size_t i = 0; i < 3; i++) {
        char title[160];
        snprintf(title, sizeof title, "%s, on %s", name, devices[i]);
        if (i > 0 && gpu_count() == 0)
            tap_skip(title, "no GPU");
        else
            tap_result(check(devices[i]), "%s", title);
    }
}
