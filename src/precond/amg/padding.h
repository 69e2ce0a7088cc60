/* Coarsens a system whose nodes are not equal runs of rows, through a copy that is numbered node by node. Empty rows
 * stand for unknowns that were removed. It runs on one rank. */
#ifndef STARCG_PRECOND_AMG_PADDING_H
#define STARCG_PRECOND_AMG_PADDING_H

#include "linop/linop.h"
#include "precond/amg/coarsen.h"

struct padded_level {
    struct draft_level draft; /* its near-nullspace is the translations */
    struct partition partition;
    struct index_map map;
    const int32_t *rows_of_slots; /* the level's row for each of the copy's, or -1 */
    int64_t rows;                 /* of the level */
};

/* `order` is the caller's number of each row, in host memory, or NULL. Free the copy after a failure too. */
void pad_level(struct engine *engine, const struct draft_level *level, const struct partition *partition,
               const int32_t *order, const struct geometry *geometry, struct padded_level *padded);

/* Makes a coarsening of the copy one of the level. */
void unpad_coarsening(struct engine *engine, const struct padded_level *padded, struct coarsening *coarsening);

void padded_level_free(struct engine *engine, struct padded_level *padded);

#endif
