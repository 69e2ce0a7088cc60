/* An operator plug-in: op:squared is B B + shift I, which is never formed. The setting `matrix` names B, which must be
 * real and symmetric; for a Laplacian, this is a plate's operator. */
#include <starcg/codelet.h>
#include <starcg/operations.h>

struct squared {
    starcg_sparse *b;
    double shift;
    const starpu_data_handle_t *bx;
};

static starcg_status read_b(const char *source, starcg_sparse **b)
{
    starcg_matrix *matrix = NULL;
    starcg_status status = starcg_matrix_read(source, NULL, &matrix);
    if (status == STARCG_OK)
        status = starcg_sparse_create(matrix, STARCG_DOUBLE, b);
    starcg_matrix_free(matrix);
    return status;
}

static starcg_status setup(void *data, starcg_context *context, void **state)
{
    struct squared *const own = *state = calloc(1, sizeof *own);
    const char *source = NULL;
    starcg_status status = own != NULL ? starcg_context_setting(context, "shift", NULL, &own->shift) : STARCG_NO_MEMORY;
    (void)data;
    if (status == STARCG_OK)
        status = starcg_context_setting(context, "matrix", &source, NULL);
    if (status == STARCG_OK)
        status = read_b(source, &own->b);
    return status == STARCG_OK ? starcg_context_vector(context, &own->bx) : status;
}

static starcg_status apply(void *data, void *state, starcg_context *context, const starpu_data_handle_t *x,
                           const starpu_data_handle_t *y)
{
    const struct squared *const own = state;
    const starcg_scalar one = {1, 0}, zero = {0, 0};
    const starcg_status status = starcg_spmv(own->b, one, x[0], zero, NULL, own->bx[0]);
    (void)data, (void)context;
    return status == STARCG_OK ? starcg_spmv(own->b, one, own->bx[0], (starcg_scalar){own->shift, 0}, x[0], y[0])
                               : status;
}

static void release(void *data, void *state)
{
    struct squared *const own = state;
    (void)data;
    if (own != NULL)
        starcg_sparse_free(own->b);
    free(own);
}

static starcg_status make(void *data, const starcg_options *options, starcg_matrix **squared)
{
    const starcg_operation operation = {.size = sizeof operation,
                                        .name = "squared",
                                        .setup = setup,
                                        .apply = apply,
                                        .release = release,
                                        .where = STARPU_CPU | STARPU_CUDA,
                                        .max_blocks = 1};
    const char *source = NULL;
    starcg_matrix *b = NULL;
    double rows = 0;
    starcg_status status = starcg_options_setting(options, "matrix", &source, NULL);
    (void)data;
    if (status == STARCG_OK)
        status = starcg_matrix_read(source, NULL, &b);
    if (status == STARCG_OK)
        status = starcg_matrix_number(b, "rows", &rows);
    starcg_matrix_free(b);
    return status == STARCG_OK ? starcg_matrix_from_operation(&operation, (int64_t)rows, NULL, squared) : status;
}

starcg_status starcg_plugin(starcg_options *options)
{
    starcg_status status = starcg_options_add_setting(options, "matrix", "gen:poisson5:20");
    if (status == STARCG_OK)
        status = starcg_options_add_setting(options, "shift", "0");
    return status == STARCG_OK ? starcg_options_add_operator(options, "squared", make, NULL) : status;
}
