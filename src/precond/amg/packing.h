/* Converts an engine's CSR matrix to a block matrix in sliced ELL, which the cycle multiplies by. */
#ifndef STARCG_PRECOND_AMG_PACKING_H
#define STARCG_PRECOND_AMG_PACKING_H

#include "blocks/block_matrix.h"
#include "sparse/engine/engine.h"

struct packing_order {
    const struct task_builder *builder;
    int32_t gpu_worker; /* the StarPU worker of a GPU engine */
    starcg_type type;
    const struct partition *rows, *cols;
    int64_t first_row; /* the first owned row */
    const struct index_map *columns;
};

/* A GPU engine packs a single block on the device; otherwise the CPU packs. Failures are recorded in the engines. Free
 * `blocked` after a failure too. */
void pack_rows(struct engine *engine, struct engine *host, const struct rows *rows, const struct packing_order *order,
               struct block_matrix *blocked);

#endif
