/* Converts a whole CSR matrix on a GPU to sliced ELL there, as one block. The encodings are those of sell_pack.h. */
#ifndef STARCG_BLOCKS_GPU_PACK_H
#define STARCG_BLOCKS_GPU_PACK_H

#include "blocks/block_matrix.h"
#include "kernel/setup/rows.h"

struct engine;
struct gpu_rows;

struct gpu_source {
    struct rows rows;
    starcg_type type;
    bool symmetric, irregular; /* as in a sell_source */
};

/* The bytes that a product would read of the packed block. */
starcg_status gpu_measure(const struct gpu_rows *rows, starcg_type type, bool symmetric, double *bytes);

/* The result is not in the engine's arena. It is NULL after a failure, which the engine records, here and below. */
void *gpu_pack(struct engine *engine, const struct gpu_source *source, struct sell_layout *layout);

/* Packs it in a task, and makes it the one block of a matrix whose home is that of the engine's `worker`. Free it after
 * a failure too. */
void block_matrix_pack_on_gpu(struct engine *engine, int32_t worker, const struct gpu_source *source,
                              const struct partition *rows, const struct partition *cols, struct block_matrix *blocked);

#endif
