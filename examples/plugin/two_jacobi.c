/* A preconditioner plug-in from starcg's own operations: two damped Jacobi steps on A z = r, from z = 0. */
#include <starcg/codelet.h>

static starcg_status setup(void *data, starcg_context *context, void **state)
{
    (void)data;
    return starcg_context_vector(context, (const starpu_data_handle_t **)state);
}

static starcg_status apply(void *data, void *first, starcg_context *context, const starpu_data_handle_t *r,
                           const starpu_data_handle_t *z)
{
    double weight = 0;
    starcg_status status = starcg_context_setting(context, "weight", NULL, &weight);
    (void)data;
    if (status == STARCG_OK)
        status = starcg_context_relax(context, weight, r, NULL, first); /* first = weight D^-1 r */
    return status != STARCG_OK ? status : starcg_context_relax(context, weight, r, first, z);
}

starcg_status starcg_plugin(starcg_options *options)
{
    const starcg_operation steps = {
        .size = sizeof steps, .name = "two-jacobi", .setup = setup, .apply = apply, .where = STARPU_CPU | STARPU_CUDA};
    const starcg_status status = starcg_options_add_setting(options, "weight", "0.7");
    return status != STARCG_OK ? status : starcg_options_add_preconditioner(options, &steps);
}
