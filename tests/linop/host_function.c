/* Operations with `compute`: plain functions as the operator and as the preconditioner. */
#include <math.h>

#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { SIDE = 40, ROWS = SIDE * SIDE };

static double b[2 * ROWS], x[2 * ROWS];
static starcg_matrix *matrix;

struct caller {
    pthread_t thread;
    int64_t calls, failing_call;
    bool elsewhere;
    starcg_solver *inner;
};

static starcg_status count_call(struct caller *caller)
{
    caller->elsewhere = caller->elsewhere || !pthread_equal(caller->thread, pthread_self());
    return ++caller->calls == caller->failing_call ? STARCG_IO_ERROR : STARCG_OK;
}

static starcg_status multiply(void *data, void *state, starcg_type type, const void *in, void *out)
{
    const struct csr *const csr = &matrix->csr;
    (void)state, (void)type;
    for (int64_t row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int64_t at = csr->starts[row]; at < csr->starts[row + 1]; at++)
            sum += csr->values[at] * ((const double *)in)[csr->columns[at]];
        ((double *)out)[row] = sum;
    }
    return count_call(data);
}

static starcg_status precondition_with_another_solver(void *data, void *state, starcg_type type, const void *in,
                                                      void *out)
{
    struct caller *const caller = data;
    (void)state;
    MUST(starcg_solver_precondition(caller->inner, type, 1, in, ROWS, out, ROWS));
    return count_call(caller);
}

static starcg_solver *matrix_free_solver(struct caller *caller, const char *const *settings)
{
    const starcg_operation product = {.size = sizeof product, .name = "product", .data = caller, .compute = multiply};
    starcg_matrix *free_of_entries = NULL;
    MUST(starcg_matrix_from_operation(&product, ROWS, NULL, &free_of_entries));
    starcg_solver *const solver = solver_with(free_of_entries, NULL, settings);
    starcg_matrix_free(free_of_entries);
    return solver;
}

static bool serves_as_the_operator(const char *device)
{
    static const char *const methods[] = {"cg", "single-reduction", "flexible-cg", "minres", "cocg", "bicgstab"};
    for (size_t i = 0; i < 6; i++) {
        struct caller caller = {.thread = pthread_self()};
        starcg_solver *const solver = matrix_free_solver(
            &caller, (const char *[]){"device", device, "method", methods[i], "blocks", i % 2 ? "3" : "2", NULL});
        MUST(starcg_solve(solver, STARCG_DOUBLE, 2, b, ROWS, x, ROWS, 0));
        const double products = (number(solver, "iterations", 0) + number(solver, "iterations", 1)) * (i == 5 ? 2 : 1);
        starcg_solver_free(solver);
        EXPECT(real_residual(matrix, b, x) <= 1e-8 && real_residual(matrix, b + ROWS, x + ROWS) <= 1e-8);
        EXPECT(!caller.elsewhere && (double)caller.calls >= products - 2 && (double)caller.calls <= products + 12);
    }
    return true;
}

static bool may_call_another_solver(const char *device)
{
    struct caller caller = {.thread = pthread_self(), .inner = SOLVER(matrix, "precond", "amg", "device", device)};
    const starcg_operation cycle = {
        .size = sizeof cycle, .name = "cycle", .data = &caller, .compute = precondition_with_another_solver};
    starcg_solver *const solver = solver_with(matrix, &cycle, (const char *[]){"device", device, NULL});
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
    MUST(starcg_solve(caller.inner, STARCG_DOUBLE, 1, b, ROWS, x + ROWS, ROWS, 0));
    const double iterations = number(solver, "iterations", 0), direct = number(caller.inner, "iterations", 0);
    starcg_solver_free(solver);
    starcg_solver_free(caller.inner);
    EXPECT(real_residual(matrix, b, x) <= 1e-8 && fabs(iterations - direct) <= 2 && (double)caller.calls >= iterations);
    return true;
}

static bool a_failure_ends_the_solve_and_not_the_solver(const char *device)
{
    for (int64_t failing = 1; failing < 20; failing += 6) {
        struct caller caller = {.thread = pthread_self(), .failing_call = failing};
        starcg_solver *const solver = matrix_free_solver(&caller, (const char *[]){"device", device, NULL});
        EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_IO_ERROR);
        EXPECT(strstr(starcg_last_error(), "product") != NULL && caller.calls == failing);
        MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
        starcg_solver_free(solver);
        EXPECT(real_residual(matrix, b, x) <= 1e-8);
    }
    return true;
}

static starcg_status add_nothing(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                                 const starpu_data_handle_t *out)
{
    (void)data, (void)state, (void)context, (void)in, (void)out;
    return STARCG_OK;
}

int main(void)
{
    const starcg_operation both = {.size = sizeof both, .name = "both", .apply = add_nothing, .compute = multiply};
    starcg_matrix *unmade = NULL;
    random_seed(5);
    matrix = random_laplacian(SIDE, false);
    for (size_t i = 0; i < sizeof b / sizeof *b; i++)
        b[i] = random_real();
    MUST(starcg_init(-1, -1));
    on_each_device("a function is the operator of each method", serves_as_the_operator);
    on_each_device("a preconditioner calls another solver", may_call_another_solver);
    on_each_device("a failure ends the solve, and not the solver", a_failure_ends_the_solve_and_not_the_solver);
    tap_result(refused(starcg_matrix_from_operation(&both, ROWS, NULL, &unmade), "both apply and compute"),
               "apply and compute together are refused");
    starcg_matrix_free(matrix);
    MUST(starcg_finalize());
    return tap_done();
}
