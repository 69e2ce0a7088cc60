#include "codelets/define.h"

enum { VALUES, COLUMNS, LENGTHS, ROW_MAP, X, Y, Z };

struct argument {
    struct frame frame;
    struct ell_layout layout;
    struct linear factors;
};

static struct ell_spmv_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    void *const y = operand_data(buffers, frame, Y), *const z = operand_data(buffers, frame, Z);
    return (struct ell_spmv_call){.shape = frame->shape,
                                  .layout = argument->layout,
                                  .factors = argument->factors,
                                  .columns = operand_data(buffers, frame, COLUMNS),
                                  .lengths = operand_data(buffers, frame, LENGTHS),
                                  .row_map = operand_data(buffers, frame, ROW_MAP),
                                  .values = operand_data(buffers, frame, VALUES),
                                  .x = operand_data(buffers, frame, X),
                                  .y = y != NULL ? y : z,
                                  .z = z};
}

DEFINE_CODELET(ell_spmv);

static starcg_status check_matrix(starcg_type type, const starcg_ell *a)
{
    TRY(check_struct(a, sizeof *a, "starcg_ell"));
    TRY(check_between(a->rows, 0, UINT32_MAX, "rows"));
    TRY(check_between(a->width, 0, INT32_MAX, "width"));
    TRY(check_between(a->base, 0, 1, "base"));
    if (a->rows > 0 && a->width > 0) {
        TRY(check_between(a->value_pitch, a->rows, INT64_MAX, "value_pitch"));
        TRY(check_between(a->column_pitch, a->rows, INT64_MAX, "column_pitch"));
        TRY(check_at_least(a->values, type_size(type), "values", saturated(a->width - 1, a->value_pitch, a->rows)));
        TRY(check_at_least(a->columns, sizeof(int32_t), "columns", saturated(a->width - 1, a->column_pitch, a->rows)));
    }
    if (a->lengths != NULL)
        TRY(check_at_least(a->lengths, sizeof(int32_t), "lengths", a->rows));
    return a->row_map != NULL ? check_at_least(a->row_map, sizeof(int32_t), "row_map", a->rows) : STARCG_OK;
}

starcg_status starcg_ell_spmv(starcg_type type, const starcg_ell *matrix, starcg_scalar alpha, starpu_data_handle_t x,
                              starcg_scalar beta, starpu_data_handle_t y, starpu_data_handle_t z)
{
    REQUIRE(matrix);
    starcg_status status = STARCG_OK;
    int64_t x_rows = 0, z_rows = 0;
    const bool reads_y = !is_zero(beta);
    TRY(check_start(type));
    TRY(check_matrix(type, matrix));
    TRY(check_scalar(type, alpha, "alpha"));
    TRY(check_scalar(type, beta, "beta"));
    TRY(count_elements(x, type_size(type), "x", &x_rows));
    TRY(count_elements(z, type_size(type), "z", &z_rows));
    TRY(check_at_least(z, type_size(type), "z", matrix->rows));
    TRY(check_distinct(x, z, "x and z"));
    TRY(check_distinct(matrix->values, z, "values and z"));
    if (reads_y)
        TRY(check_exactly(y, type_size(type), "y", z_rows));

    const struct step_target target = direct_target(&status, type, matrix->rows);
    const bool empty = matrix->width == 0 || x_rows == 0, whole = z_rows == matrix->rows && matrix->row_map == NULL;
    const struct argument argument = {frame_of(target),
                                      {empty ? 0 : matrix->width, matrix->value_pitch, matrix->column_pitch,
                                       matrix->base, min64(x_rows, INT32_MAX), z_rows},
                                      {alpha, beta}};
    const struct starpu_data_descr operands[] = {{empty ? NULL : matrix->values, STARPU_R},
                                                 {empty ? NULL : matrix->columns, STARPU_R},
                                                 {matrix->lengths, STARPU_R},
                                                 {matrix->row_map, STARPU_R},
                                                 {empty ? NULL : x, STARPU_R},
                                                 {reads_y && y != z ? y : NULL, STARPU_R},
                                                 {z, whole && !(reads_y && y == z) ? STARPU_W : STARPU_RW}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
    return status;
}
