/* Solves -u'' = 2 on (0, 1) with an ordinary StarPU codelet in place of the matrix.
 * cc matrix_free.c $(pkg-config --cflags --libs starcg-starpu) */
#include <starcg/codelet.h>

#include "check.h"

enum { N = 999 };

static void second_difference(void *buffers[], void *argument)
{
    const double weight = *(const double *)argument, *const u = (const double *)STARPU_VECTOR_GET_PTR(buffers[0]);
    double *const v = (double *)STARPU_VECTOR_GET_PTR(buffers[1]);
    for (int32_t i = 0; i < N; i++)
        v[i] = weight * (2 * u[i] - (i > 0 ? u[i - 1] : 0) - (i < N - 1 ? u[i + 1] : 0));
}

static struct starpu_codelet codelet = {
    .name = "second_difference", .cpu_funcs = {second_difference}, .nbuffers = 2, .modes = {STARPU_R, STARPU_W}};

static starcg_status apply(void *weight, void *state, starcg_context *context, const starpu_data_handle_t *u,
                           const starpu_data_handle_t *v)
{
    const struct starpu_data_descr buffers[] = {{u[0], STARPU_R}, {v[0], STARPU_W}};
    (void)state;
    return starcg_add_step(context, 0, &codelet, buffers, 2, weight, sizeof(double), STARCG_BATCHABLE);
}

int main(void)
{
    static double weight = (N + 1.0) * (N + 1.0), b[N], u[N];
    const starcg_operation operation = {.size = sizeof operation,
                                        .name = "laplacian",
                                        .data = &weight,
                                        .apply = apply,
                                        .where = STARPU_CPU,
                                        .max_blocks = 1};
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;
    for (int32_t i = 0; i < N; i++)
        b[i] = 2;
    check(starcg_matrix_from_operation(&operation, N, NULL, &matrix));
    check(starcg_solver_create(matrix, NULL, &solver));
    check(starcg_solve(solver, STARCG_DOUBLE, 1, b, N, u, N, 0));
    printf("u(0.5) = %.6f\n", u[N / 2]);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return 0;
}
