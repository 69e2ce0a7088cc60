/* A whole matrix as one packed block, for products outside the solver's own. */
#ifndef STARCG_BLOCKS_PACKED_MATRIX_H
#define STARCG_BLOCKS_PACKED_MATRIX_H

#include "blocks/block_matrix.h"

struct starcg_sparse {
    starcg_type type;
    int64_t row_starts[2], column_starts[2];
    struct partition rows, cols;
    struct block_matrix blocked;
};

/* With the runtime entered. Free it after a failure too, with block_matrix_free. */
starcg_status sparse_pack(const struct csr *matrix, starcg_type type, starcg_sparse *sparse);

void submit_sparse(struct step_target target, const starcg_sparse *sparse, struct linear factors,
                   starpu_data_handle_t x, starpu_data_handle_t y, starpu_data_handle_t z);

#endif
