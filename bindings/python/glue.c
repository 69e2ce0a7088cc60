#include "glue.h"

#include <starcg/codelet.h>
#include <string.h>
#include <time.h>

static uint64_t traits_for(const char *method, int is_operator)
{
    if (strcmp(method, "bicgstab") == 0 || strcmp(method, "auto") == 0)
        return STARCG_UNSYMMETRIC;
    if (strcmp(method, "cocg") == 0)
        return STARCG_COMPLEX_SYMMETRIC;
    if (is_operator)
        return strcmp(method, "minres") == 0 ? STARCG_INDEFINITE : 0;
    return strcmp(method, "flexible-cg") == 0 ? STARCG_VARYING : 0;
}

static starcg_operation operation_of(const char *name, glue_function *function, int is_complex, uint64_t traits)
{
    const uint32_t real_types = 1U << STARCG_FLOAT | 1U << STARCG_DOUBLE;
    const uint32_t complex_types = 1U << STARCG_COMPLEX_FLOAT | 1U << STARCG_COMPLEX_DOUBLE;
    return (starcg_operation){.size = sizeof(starcg_operation),
                              .name = name,
                              .types = is_complex ? complex_types : real_types | complex_types,
                              .where = STARPU_CPU,
                              .traits = traits,
                              .compute = function};
}

starcg_status glue_make_operator(glue_function *function, int is_complex, const char *method, int64_t rows,
                                 starcg_matrix **matrix)
{
    const starcg_operation operation = operation_of("A", function, is_complex, traits_for(method, 1));
    return starcg_matrix_from_operation(&operation, rows, NULL, matrix);
}

starcg_status glue_add_preconditioner(glue_function *function, int is_complex, const char *method,
                                      starcg_options *options)
{
    const starcg_operation operation = operation_of("M", function, is_complex, traits_for(method, 0));
    return starcg_options_add_preconditioner(options, &operation);
}

static int call_if_due(void *data, int64_t column, int64_t iteration, double residual)
{
    glue_watch *const watch = data;
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    const double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (now - watch->last_call < watch->interval_seconds)
        return 0;
    watch->last_call = now;
    return watch->monitor(NULL, column, iteration, residual);
}

starcg_status glue_set_watch(starcg_solver *solver, glue_watch *watch)
{
    return starcg_solver_set_monitor(solver, call_if_due, watch);
}
