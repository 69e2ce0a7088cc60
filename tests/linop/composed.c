/* Preconditioners that are made of public operations: each call is a step in order, on any blocks. */
#include <math.h>

#include "runtime/starpu/runtime.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { SIDE = 12, ROWS = SIDE * SIDE * SIDE };

static const starcg_scalar ONE = {1, 0}, ZERO = {0, 0};
static starcg_matrix *matrix;
static double r[ROWS], z[ROWS];

struct parts {
    const starpu_data_handle_t *t, *u;
    starpu_data_handle_t sum, whole_sum;
    starcg_sparse *sparse;
};

static struct parts parts;

static starcg_status setup(void *data, starcg_context *context, void **state)
{
    (void)data, (void)state;
    MUST(starcg_context_vector(context, &parts.t) || starcg_context_vector(context, &parts.u));
    MUST(starcg_context_data(context, (double[]){0}, 1, sizeof(double), &parts.sum));
    return starcg_context_data(context, NULL, 2, sizeof(double), &parts.whole_sum);
}

static starcg_solver *solver_for(starcg_matrix *system, starcg_operation operation, const char *device,
                                 const char *blocks)
{
    operation.size = sizeof operation;
    operation.name = "composed";
    operation.setup = operation.setup != NULL ? operation.setup : setup;
    operation.where = STARPU_CPU | STARPU_CUDA;
    return solver_with(system, &operation, (const char *const[]){"device", device, "blocks", blocks, NULL});
}

/* ---- One starcg_spmv, by the inverse diagonal ---- */

static starcg_status setup_sparse(void *data, starcg_context *context, void **state)
{
    static int32_t indices[ROWS];
    static double values[ROWS];
    starcg_matrix *inverse = NULL;
    (void)data, (void)context, (void)state;
    for (int32_t i = 0; i < ROWS; i++)
        values[indices[i] = i] = 1 / csr_entry(&matrix->csr, i, i).re;
    MUST(starcg_matrix_from_coo(ROWS, ROWS, ROWS, indices, indices, STARCG_DOUBLE, values, 0, &inverse));
    const starcg_status status = starcg_sparse_create(inverse, STARCG_DOUBLE, &parts.sparse);
    starcg_matrix_free(inverse);
    return status;
}

static starcg_status apply_sparse(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                                  const starpu_data_handle_t *out)
{
    (void)data, (void)state, (void)context;
    return starcg_spmv(parts.sparse, ONE, in[0], ZERO, NULL, out[0]);
}

static void release_sparse(void *data, void *state)
{
    (void)data, (void)state;
    starcg_sparse_free(parts.sparse);
}

static bool one_spmv_is_jacobi(const char *device)
{
    starcg_solver *const jacobi = SOLVER(matrix, "device", device, "precond", "jacobi");
    MUST(starcg_solve(jacobi, STARCG_DOUBLE, 1, r, ROWS, z, ROWS, 0));
    const double iterations = number(jacobi, "iterations", 0);
    starcg_solver_free(jacobi);
    starcg_solver *const solver =
        solver_for(matrix, (starcg_operation){.setup = setup_sparse, .apply = apply_sparse, .release = release_sparse},
                   device, "1");
    EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, r, ROWS, z, ROWS, 0) == STARCG_OK &&
           real_residual(matrix, r, z) <= 1e-8);
    EXPECT(number(solver, "iterations", 0) == iterations &&
           all_tasks(solver) < iterations / 2); /* so they were batched */
    starcg_solver_free(solver);
    return true;
}

/* ---- A chain of every kind of operation ---- */

/* t = 2 A r - r; u = t + D^-1 (r - A t) / 2; t = A u + 3 t; out = t - u, with its blocks pasted and cut on the way. */
static starcg_status apply_chain(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                                 const starpu_data_handle_t *out)
{
    (void)data, (void)state;
    MUST(starcg_context_spmv(context, (starcg_scalar){2, 0}, in, (starcg_scalar){-1, 0}, in, parts.t));
    MUST(starcg_context_relax(context, 0.5, in, parts.t, parts.u));
    MUST(starcg_context_spmv(context, ONE, parts.u, (starcg_scalar){3, 0}, parts.t, parts.t));
    MUST(starcg_zero(STARCG_DOUBLE, parts.sum));
    for (int32_t b = 0; b < starcg_context_blocks(context); b++) {
        const int64_t rows = starcg_context_first_row(context, b + 1) - starcg_context_first_row(context, b);
        const starcg_box box = {1, {1, 1, rows}, {1, 1, rows + 2}, {0, 0, 1}};
        starpu_data_handle_t padded = NULL; /* the caller's own, which goes before the steps have run */
        if (rows == 0)
            continue;
        starpu_vector_data_register(&padded, -1, 0, (uint32_t)rows + 2, sizeof(double));
        MUST(starcg_paste_zero(STARCG_DOUBLE, &box, parts.t[b], padded) ||
             starcg_cut(STARCG_DOUBLE, &box, ONE, padded, out[b]));
        starpu_data_unregister_submit(padded);
        MUST(starcg_axpby(STARCG_DOUBLE, (starcg_scalar){-1, 0}, parts.u[b], ONE, out[b]));
        MUST(starcg_dot(STARCG_DOUBLE, NULL, in[b], out[b], parts.sum, STARCG_ACCUMULATE));
    }
    return starcg_context_dot(context, in, out, parts.whole_sum);
}

static void plain_product(const double *x, double *y)
{
    for (int64_t i = 0; i < ROWS; i++) {
        y[i] = 0;
        for (int64_t at = matrix->csr.starts[i]; at < matrix->csr.starts[i + 1]; at++)
            y[i] += matrix->csr.values[at] * x[matrix->csr.columns[at]];
    }
}

static double first_of(starpu_data_handle_t handle)
{
    const double value = *(const double *)data_acquire(handle, STARPU_R);
    starpu_data_release(handle);
    return value;
}

static bool gives_the_chains_result(starcg_solver *solver)
{
    static double t[ROWS], u[ROWS], product[ROWS];
    double dot = 0, size = 0, error = 0;
    MUST(starcg_solver_precondition(solver, STARCG_DOUBLE, 1, r, ROWS, z, ROWS));
    plain_product(r, t);
    for (int64_t i = 0; i < ROWS; i++)
        t[i] = 2 * t[i] - r[i];
    plain_product(t, product);
    for (int64_t i = 0; i < ROWS; i++)
        u[i] = t[i] + (r[i] - product[i]) / csr_entry(&matrix->csr, i, i).re / 2;
    plain_product(u, product);
    for (int64_t i = 0; i < ROWS; i++) {
        const double expected = product[i] + 3 * t[i] - u[i];
        dot += r[i] * expected;
        size = fmax(size, fabs(expected));
        error = fmax(error, fabs(z[i] - expected));
    }
    EXPECT(error <= 1e-13 * size);
    MUST(runtime_keep_awake());
    EXPECT(fabs(first_of(parts.sum) / dot - 1) < 1e-12 && fabs(first_of(parts.whole_sum) / dot - 1) < 1e-12);
    return true;
}

static bool a_chain_runs_in_order(const char *device)
{
    static const char *const cuts[] = {"1", "3", "11"}; /* the last leaves some blocks empty */
    for (size_t i = strcmp(device, "hybrid") == 0; i < sizeof cuts / sizeof *cuts; i++) {
        starcg_solver *const solver = solver_for(matrix, (starcg_operation){.apply = apply_chain}, device, cuts[i]);
        EXPECT(gives_the_chains_result(solver) && gives_the_chains_result(solver));
        starcg_solver_free(solver);
    }
    return true;
}

/* The same on a matrix-free A, whose apply is then called from within the preconditioner's. */
static starcg_status setup_operator(void *data, starcg_context *context, void **state)
{
    (void)data, (void)context, (void)state;
    return starcg_sparse_create(matrix, STARCG_DOUBLE, &parts.sparse);
}

static bool a_chain_may_call_an_operator(const char *device)
{
    static double diagonal[ROWS];
    const starcg_operation operation = {.size = sizeof operation,
                                        .name = "free",
                                        .setup = setup_operator,
                                        .apply = apply_sparse,
                                        .release = release_sparse,
                                        .where = STARPU_CPU | STARPU_CUDA,
                                        .max_blocks = 1};
    starcg_matrix *free_matrix = NULL;
    for (int64_t i = 0; i < ROWS; i++)
        diagonal[i] = csr_entry(&matrix->csr, i, i).re;
    MUST(starcg_matrix_from_operation(&operation, ROWS, diagonal, &free_matrix));
    starcg_solver *const solver = solver_for(free_matrix, (starcg_operation){.apply = apply_chain}, device, "1");
    EXPECT(gives_the_chains_result(solver));

    MUST(starcg_solver_set(solver, "precond", "amg"));
    EXPECT(refused(starcg_solve(solver, STARCG_DOUBLE, 1, r, ROWS, z, ROWS, 0), "preconditioning matrix"));
    MUST(starcg_solver_set_preconditioning_matrix(solver, matrix));
    EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, r, ROWS, z, ROWS, 0) == STARCG_OK &&
           real_residual(matrix, r, z) <= 1e-8);
    EXPECT(number(solver, "levels", 0) > 1 && number(solver, "iterations", 0) < 20);
    MUST(starcg_solver_set_preconditioning_matrix(solver, NULL));
    EXPECT(refused(starcg_solve(solver, STARCG_DOUBLE, 1, r, ROWS, z, ROWS, 0), "matrix-free"));
    starcg_solver_free(solver);
    starcg_matrix_free(free_matrix);
    return true;
}

/* ---- Bad calls ---- */

static starcg_status apply_badly(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                                 const starpu_data_handle_t *out)
{
    const starpu_data_handle_t *vector = NULL;
    (void)state;
    switch (*(const int32_t *)data) {
    case 0: return starcg_context_spmv(context, ONE, out, ZERO, NULL, out);
    case 1: return starcg_context_spmv(context, ONE, in, ONE, NULL, out);
    case 2: return starcg_context_relax(context, 0, in, NULL, out);
    case 3: return starcg_context_relax(context, 1, in, &parts.sum, out);
    case 4: return starcg_context_dot(context, in, in, parts.sum);
    case 5: return starcg_context_vector(context, &vector);
    default: return starcg_context_setting(context, "absent", NULL, NULL);
    }
}

static bool bad_calls_are_refused(void)
{
    static const char *const words[] = {"x and z must be different",
                                        "y is NULL",
                                        "weight",
                                        "x must have 1728 elements",
                                        "the result must have 2",
                                        "is for setup",
                                        "no plug-in has a setting named 'absent'"};
    for (int32_t which = 0; which < (int32_t)(sizeof words / sizeof *words); which++) {
        starcg_solver *const solver =
            solver_for(matrix, (starcg_operation){.data = &which, .apply = apply_badly}, "cpu", "1");
        EXPECT(refused(starcg_solve(solver, STARCG_DOUBLE, 1, r, ROWS, z, ROWS, 0), words[which]));
        starcg_solver_free(solver);
    }
    return true;
}

int main(void)
{
    matrix = generated_matrix("gen:diffusion7:12");
    for (int64_t i = 0; i < ROWS; i++)
        r[i] = i == 0 ? 1 : random_real(); /* with a largest element of 1, it is not scaled */
    on_each_device("a preconditioner that is one starcg_spmv works, in batches", one_spmv_is_jacobi);
    on_each_device("a chain of operations runs in order, with its halos", a_chain_runs_in_order);
    on_each_device("a preconditioner may multiply by a matrix-free matrix", a_chain_may_call_an_operator);
    tap_result(bad_calls_are_refused(), "bad calls in apply are refused");
    starcg_matrix_free(matrix);
    return tap_done();
}
