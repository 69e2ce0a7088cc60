/* A preconditioner plug-in: z = w r, where 1 / w[i] is the sum of the magnitudes in row i. */
#include <math.h>
#include <starcg/codelet.h>

#include "l1.h"

static void l1_on_cpu(void *buffers[], void *argument)
{
    const double *const w = (const double *)STARPU_VECTOR_GET_PTR(buffers[0]);
    const double *const r = (const double *)STARPU_VECTOR_GET_PTR(buffers[1]);
    double *const z = (double *)STARPU_VECTOR_GET_PTR(buffers[2]);
    const size_t rows = STARPU_VECTOR_GET_NX(buffers[2]);
    (void)argument;
    for (size_t i = 0; i < rows; i++)
        z[i] = w[i] * r[i];
}

static struct starpu_codelet codelet = {
    .name = "l1",
    .cpu_funcs = {l1_on_cpu},
#ifdef L1_CUDA
    .cuda_funcs = {l1_on_gpu},
    .cuda_flags = {STARPU_CUDA_ASYNC},
#endif
    .nbuffers = 3,
    .modes = {STARPU_R, STARPU_R, STARPU_W},
};

static starcg_status make_weights(starcg_context *context, int32_t block, starpu_data_handle_t *handle)
{
    const int64_t first = starcg_context_first_row(context, block);
    const int64_t rows = starcg_context_first_row(context, block + 1) - first;
    double *const w = calloc((size_t)rows + 1, sizeof *w);
    starcg_status status = w != NULL ? STARCG_OK : STARCG_NO_MEMORY;
    for (int64_t i = 0; status == STARCG_OK && i < rows; i++) {
        int64_t length = 0;
        const int32_t *columns = NULL;
        const double *values = NULL;
        status = starcg_matrix_row(starcg_context_matrix(context), first + i, &length, &columns, &values);
        for (int64_t j = 0; j < length; j++)
            w[i] += fabs(values[j]);
        w[i] = 1 / w[i];
    }
    if (status == STARCG_OK)
        status = starcg_context_data(context, w, rows, sizeof *w, handle);
    free(w);
    return status;
}

static starcg_status setup(void *data, starcg_context *context, void **state)
{
    starpu_data_handle_t *const weights = *state =
        calloc((size_t)starcg_context_blocks(context), sizeof(starpu_data_handle_t));
    starcg_status status = weights != NULL ? STARCG_OK : STARCG_NO_MEMORY;
    (void)data;
    for (int32_t block = 0; status == STARCG_OK && block < starcg_context_blocks(context); block++)
        status = make_weights(context, block, &weights[block]);
    return status;
}

static starcg_status apply(void *data, void *state, starcg_context *context, const starpu_data_handle_t *r,
                           const starpu_data_handle_t *z)
{
    const starpu_data_handle_t *const w = state;
    starcg_status status = STARCG_OK;
    (void)data;
    for (int32_t b = 0; status == STARCG_OK && b < starcg_context_blocks(context); b++) {
        const struct starpu_data_descr buffers[] = {{w[b], STARPU_R}, {r[b], STARPU_R}, {z[b], STARPU_W}};
        status = starcg_add_step(context, b, &codelet, buffers, 3, NULL, 0, STARCG_BATCHABLE);
    }
    return status;
}

static void release(void *data, void *state)
{
    (void)data;
    free(state);
}

starcg_status starcg_plugin(starcg_options *options)
{
    const starcg_operation l1 = {.size = sizeof l1, .name = "l1", .setup = setup, .apply = apply, .release = release};
    return starcg_options_add_preconditioner(options, &l1);
}
