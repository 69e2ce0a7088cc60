/* Users' codelets as the preconditioner and as the operator. */
#include <math.h>

#include "tests/support/solving.h"

#if WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { ROWS = 1400 };

static double b[ROWS], x[ROWS], expected[ROWS];
static starcg_matrix *matrix;

/* ---- z = factor r, in three styles ---- */

static void scale_on_cpu(void *buffers[], void *argument)
{
    const double *const r = (double *)STARPU_VECTOR_GET_PTR(buffers[0]);
    for (size_t i = 0; i < STARPU_VECTOR_GET_NX(buffers[0]); i++)
        ((double *)STARPU_VECTOR_GET_PTR(buffers[1]))[i] = *(double *)argument * r[i];
}

#if WITH_CUDA
static void scale_on_gpu(void *buffers[], void *argument)
{
    cuda_axpby(&(struct axpby_call){{STARPU_VECTOR_GET_NX(buffers[0]), 1, STARCG_DOUBLE},
                                    {{*(double *)argument, 0}, {0, 0}},
                                    (void *)STARPU_VECTOR_GET_PTR(buffers[0]),
                                    (void *)STARPU_VECTOR_GET_PTR(buffers[1])},
               starpu_cuda_get_local_stream());
}

/* Does all that a batchable codelet must not. */
static void scale_carelessly(void *buffers[], void *argument)
{
    void *spare = NULL;
    MUST(cudaMalloc(&spare, 1000) || starpu_task_get_current()->cl_arg != argument);
    scale_on_gpu(buffers, argument);
    MUST(cudaDeviceSynchronize() || cudaFree(spare));
}
#define ON_GPU(function, flags) .cuda_funcs = {function}, .cuda_flags = {flags},
#else
#define ON_GPU(function, flags)
#endif

#define SCALING .cpu_funcs = {scale_on_cpu}, .nbuffers = 2, .modes = {STARPU_R, STARPU_W}

static struct starpu_codelet batchable = {.name = "batchable", ON_GPU(scale_on_gpu, STARPU_CUDA_ASYNC) SCALING};
static struct starpu_codelet careless = {.name = "careless", ON_GPU(scale_carelessly, 0) SCALING};
static struct starpu_codelet cpu_only = {SCALING};

struct user_scaling {
    struct starpu_codelet *codelet;
    uint32_t flags;
    double factor;
    size_t argument_size;
    int32_t setups, releases;
    starcg_status setup_result;
};

static starcg_status count_setup(void *data, starcg_context *context, void **state)
{
    struct user_scaling *const scaling = *state = data;
    scaling->setups += starcg_context_first_row(context, starcg_context_blocks(context)) == ROWS;
    return scaling->setup_result;
}

static void count_release(void *data, void *state)
{
    ((struct user_scaling *)data)->releases += state == data;
}

static starcg_status apply_scaling(void *data, void *state, starcg_context *context, const starpu_data_handle_t *r,
                                   const starpu_data_handle_t *z)
{
    const struct user_scaling *const scaling = data;
    const double argument[100] = {scaling->factor};
    (void)state;
    for (int32_t block = 0; block < starcg_context_blocks(context); block++)
        starcg_add_step(context, block, scaling->codelet,
                        (struct starpu_data_descr[]){{r[block], STARPU_R}, {z[block], STARPU_W}}, 2, argument,
                        scaling->argument_size, scaling->flags);
    return STARCG_OK;
}

static starcg_solver *scaled_solver(struct user_scaling *scaling, const char *device, const char *blocks)
{
    const starcg_operation operation = {.size = sizeof operation,
                                        .name = "scaling",
                                        .data = scaling,
                                        .setup = count_setup,
                                        .apply = apply_scaling,
                                        .release = count_release};
    return solver_with(matrix, &operation,
                       (const char *const[]){"device", device, "blocks", blocks, "batch", "4", NULL});
}

/* A power of two changes no bit of unpreconditioned CG. A negative factor shows that the new argument arrived. */
static bool check_scaling(starcg_solver *solver, struct user_scaling *scaling, bool merges)
{
    starcg_outcome outcome = STARCG_CONVERGED;
    for (int32_t round = 0; round < 3; round++) {
        scaling->factor = round == 1 ? -4 : 4;
        const starcg_status status = starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0);
        MUST(starcg_solver_outcome(solver, 0, &outcome));
        if (round == 1)
            EXPECT(status == STARCG_NOT_CONVERGED && outcome == STARCG_INDEFINITE_PRECONDITIONER);
        else
            EXPECT(status == STARCG_OK && memcmp((void *)x, expected, sizeof x) == 0);
    }
    EXPECT(merges == (all_tasks(solver) < number(solver, "iterations", 0)) && scaling->setups == 1);
    return true;
}

static bool takes_any_codelet(const char *device)
{
    const bool on_cpu = strcmp(device, "cpu") == 0, single_block = strcmp(device, "hybrid") != 0;
    struct user_scaling styles[] = {{.codelet = &batchable, .flags = STARCG_BATCHABLE, .argument_size = 8},
                                    {.codelet = &cpu_only, .flags = STARCG_BATCHABLE, .argument_size = 8},
                                    {.codelet = &careless, .argument_size = 8},
                                    {.codelet = &batchable, .flags = STARCG_BATCHABLE, .argument_size = 800}};
    for (int32_t i = 0; i < 4; i++) {
        starcg_solver *const solver = scaled_solver(&styles[i], device, single_block ? "1" : "8");
        const bool passed = check_scaling(solver, &styles[i], single_block && (i == 0 || (i == 1 && on_cpu)));
        starcg_solver_free(solver);
        EXPECT(passed && styles[i].releases == 1);
    }
    return true;
}

static bool check_failures(starcg_solver *solver, struct user_scaling *scaling)
{
    static struct starpu_codelet other_modes = {
        .name = "odd", .cpu_funcs = {scale_on_cpu}, .nbuffers = 2, .modes = {STARPU_R, STARPU_RW}};
    EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_NO_MEMORY);
    EXPECT(strstr(starcg_last_error(), "the setup of 'scaling' failed") && scaling->releases == 1);
    scaling->setup_result = STARCG_OK;
    scaling->codelet = &other_modes;
    EXPECT(refused(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0), "buffer 1 of the codelet odd"));
    scaling->codelet = &batchable;
    EXPECT(refused(starcg_solve(solver, STARCG_FLOAT, 1, (float[ROWS]){1}, ROWS, x, ROWS, 0),
                   "does not take vectors of float"));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));

    const int32_t setups = scaling->setups;
    double *const values = calloc((size_t)matrix->assembly.count, sizeof *values);
    for (int64_t i = 0; values != NULL && i < matrix->assembly.count; i++)
        values[i] = matrix->assembly.origins[i].row == matrix->assembly.origins[i].column;
    for (starcg_keep keep = STARCG_KEEP_NOTHING; keep <= STARCG_KEEP_PRECONDITIONER; keep++)
        MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, matrix->assembly.count, values, keep));
    free(values);
    EXPECT(scaling->setups == setups + 1 && starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_OK);
    return true;
}

static bool reports_failures_and_recovers(void)
{
    struct user_scaling scaling = {
        .codelet = &batchable, .factor = 1, .argument_size = 8, .setup_result = STARCG_NO_MEMORY};
    starcg_solver *const solver = scaled_solver(&scaling, "cpu", "2");
    const bool passed = check_failures(solver, &scaling);
    starcg_solver_free(solver);
    return passed && scaling.setups == scaling.releases;
}

/* ---- The operator tridiag(-1, 3, -1), whose blocks read their neighbours' vectors ---- */

static void chain_on_cpu(void *buffers[], void *argument)
{
    const bool *const has = argument;
    const double *const u = (double *)STARPU_VECTOR_GET_PTR(buffers[1]);
    const size_t n = STARPU_VECTOR_GET_NX(buffers[1]);
    const double before =
        has[0] ? ((double *)STARPU_VECTOR_GET_PTR(buffers[0]))[STARPU_VECTOR_GET_NX(buffers[0]) - 1] : 0;
    const double after = has[1] ? *(double *)STARPU_VECTOR_GET_PTR(buffers[2]) : 0;
    for (size_t i = 0; i < n; i++)
        ((double *)STARPU_VECTOR_GET_PTR(buffers[3]))[i] =
            3 * u[i] - (i > 0 ? u[i - 1] : before) - (i + 1 < n ? u[i + 1] : after);
}

static starcg_status apply_chain(void *data, void *state, starcg_context *context, const starpu_data_handle_t *u,
                                 const starpu_data_handle_t *v)
{
    static struct starpu_codelet codelet = {
        .name = "chain", .cpu_funcs = {chain_on_cpu}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
    (void)state;
    for (int32_t k = 0; k < starcg_context_blocks(context); k++) {
        const bool has[] = {k > 0, k + 1 < starcg_context_blocks(context)};
        const struct starpu_data_descr buffers[] = {
            {u[k - has[0]], STARPU_R}, {u[k], STARPU_R}, {u[k + has[1]], STARPU_R}, {v[k], STARPU_W}};
        if (starcg_context_first_row(context, k) % 100 != 0)
            return STARCG_INVALID;
        starcg_add_step(context, k, &codelet, buffers, 4, has, sizeof has, *(uint32_t *)data);
    }
    return STARCG_OK;
}

static bool solves_without_a_matrix(const char *device)
{
    for (uint32_t flags = 0; flags <= STARCG_BATCHABLE; flags++) {
        const starcg_operation chain = {.size = sizeof chain,
                                        .name = "chain",
                                        .data = &flags,
                                        .apply = apply_chain,
                                        .max_blocks = 5,
                                        .row_multiple = 100};
        starcg_matrix *free_matrix = NULL;
        MUST(starcg_matrix_from_operation(&chain, ROWS, NULL, &free_matrix));
        starcg_solver *const solver = SOLVER(free_matrix, "device", device, "blocks", "8", "rtol", "1e-12");
        starcg_matrix_free(free_matrix);
        bool passed = starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_OK &&
                      number(solver, "blocks", 0) == 5;
        for (int32_t i = 0; i < ROWS; i++)
            passed = passed && fabs(3 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < ROWS ? x[i + 1] : 0) - b[i]) < 1e-10;
        MUST(starcg_solver_set(solver, "precond", "jacobi"));
        passed = passed && refused(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0), "needs a diagonal");
        starcg_solver_free(solver);
        EXPECT(passed);
    }
    return true;
}

int main(void)
{
    matrix = random_definite_matrix(ROWS, false);
    for (int32_t i = 0; i < ROWS; i++)
        b[i] = random_real();
    starcg_solver *const plain = SOLVER(matrix, "precond", "none");
    MUST(starcg_solve(plain, STARCG_DOUBLE, 1, b, ROWS, expected, ROWS, 0));
    starcg_solver_free(plain);
    on_each_device("any codelet can precondition, with an argument that changes", takes_any_codelet);
    on_each_device("a matrix-free operator across blocks", solves_without_a_matrix);
    tap_result(reports_failures_and_recovers(), "a failing operation is named, and the solver goes on");
    starcg_matrix_free(matrix);
    return tap_done();
}
