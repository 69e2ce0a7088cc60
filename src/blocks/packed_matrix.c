#include "blocks/packed_matrix.h"

#include "base/memory.h"
#include "codelets/check.h"
#include "runtime/starpu/runtime.h"
#include "sparse/symmetry.h"

starcg_status sparse_pack(const struct csr *matrix, starcg_type type, starcg_sparse *sparse)
{
    *sparse = (starcg_sparse){.type = type,
                              .row_starts = {0, matrix->rows},
                              .column_starts = {0, matrix->cols},
                              .rows = {.blocks = 1, .starts = sparse->row_starts},
                              .cols = {.blocks = 1, .starts = sparse->column_starts}};
    const struct sell_source source = {
        .matrix = matrix, .type = type, .scale = 1, .symmetric = is_exactly_hermitian(matrix)};
    struct index_map map;
    starcg_status status = index_map_identity(matrix->cols, &map);
    if (status == STARCG_OK)
        status = block_matrix_create(NULL, source, &map, &sparse->rows, &sparse->cols, &sparse->blocked);
    index_map_free(&map);
    return status;
}

void submit_sparse(struct step_target target, const starcg_sparse *sparse, struct linear factors,
                   starpu_data_handle_t x, starpu_data_handle_t y, starpu_data_handle_t z)
{
    target.shape.rows = sparse->row_starts[1];
    submit_scaled_spmv(target, &sparse->blocked.blocks->layout,
                       (struct product_handles){.matrix = sparse->blocked.blocks->packed, .x = x, .y = z}, factors, y);
}

starcg_status starcg_sparse_create(const starcg_matrix *matrix, starcg_type type, starcg_sparse **sparse)
{
    REQUIRE(matrix && sparse);
    *sparse = NULL;
    TRY(check_start(type));
    TRY(matrix_check_whole(matrix));
    if (matrix->csr.parts > type_parts(type))
        return FAIL(STARCG_INVALID, "the matrix is complex, but the type is real");
    starcg_sparse *const made = allocate_zeroed(1, sizeof *made);
    if (made == NULL)
        return STARCG_NO_MEMORY;
    runtime_hold();
    const starcg_status status = sparse_pack(&matrix->csr, type, made);
    if (status != STARCG_OK) {
        starcg_sparse_free(made);
        return status;
    }
    /* So that freeing it waits for every product. */
    if (made->blocked.blocks != NULL && made->blocked.blocks->packed != NULL)
        starpu_data_set_sequential_consistency_flag(made->blocked.blocks->packed, 1);
    *sparse = made;
    return STARCG_OK;
}

starcg_status starcg_spmv(const starcg_sparse *matrix, starcg_scalar alpha, starpu_data_handle_t x, starcg_scalar beta,
                          starpu_data_handle_t y, starpu_data_handle_t z)
{
    REQUIRE(matrix);
    const size_t size = type_size(matrix->type);
    starcg_status status = STARCG_OK;
    TRY(check_scalar(matrix->type, alpha, "alpha"));
    TRY(check_scalar(matrix->type, beta, "beta"));
    TRY(check_exactly(x, size, "x", matrix->column_starts[1]));
    TRY(check_exactly(z, size, "z", matrix->row_starts[1]));
    TRY(check_distinct(x, z, "x and z"));
    if (!is_zero(beta))
        TRY(check_exactly(y, size, "y", matrix->row_starts[1]));
    submit_sparse(direct_target(&status, matrix->type, 0), matrix, (struct linear){alpha, beta}, x, y, z);
    return status;
}

void starcg_sparse_free(starcg_sparse *sparse)
{
    if (sparse == NULL)
        return;
    if (!runtime_is_inherited()) {
        block_matrix_free(&sparse->blocked);
        runtime_release();
    }
    free(sparse);
}
