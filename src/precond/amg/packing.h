/* From an engine's rows to a matrix that steps can multiply by. */
#ifndef STARCG_PRECOND_AMG_PACKING_H
#define STARCG_PRECOND_AMG_PACKING_H

#include "blocks/block_matrix.h"
#include "precond/amg/engine.h"

struct packing_order {
    const struct task_builder *builder;
    int32_t gpu_worker; /* the engine's, if that is a GPU */
    starcg_type type;
    const struct partition *rows, *cols;
    int64_t first_row; /* of the rank's own */
    const struct index_map *columns;
};

/* A GPU packs a single block itself; the cores pack all else. Failures go to the engines. Free the matrix after one
 * too. */
void pack_rows(struct engine *engine, struct engine *host, const struct rows *rows, const struct packing_order *order,
               struct block_matrix *blocked);

#endif
