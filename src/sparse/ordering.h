/* New numberings of a square matrix's rows and columns. order[i] is the row that becomes row i. They depend on the
 * pattern alone, never on the machine. */
#ifndef STARCG_SPARSE_ORDERING_H
#define STARCG_SPARSE_ORDERING_H

#include "sparse/csr.h"

enum reorder_choice { REORDER_AUTO, REORDER_NONE, REORDER_RCM, REORDER_METIS };

struct ordering {
    enum reorder_choice method; /* never REORDER_AUTO */
    int32_t *order, *places;    /* places[order[i]] = i; NULL if the numbering is kept */
};

/* Free it after a failure too. */
starcg_status ordering_create(const struct csr *matrix, enum reorder_choice method, struct ordering *ordering);

/* Puts the `size` rows of each node together again, where the first of them had gone. */
void ordering_keep_nodes(const struct ordering *ordering, int64_t rows, int32_t size);

void ordering_free(struct ordering *ordering);

/* Makes the permuted matrix P A P'. The ordering must have an `order`. */
starcg_status ordering_apply(const struct ordering *ordering, const struct csr *matrix, struct csr *ordered);

static inline int64_t original_row(const int32_t *order, int64_t row)
{
    return order != NULL ? order[row] : row;
}

/* Reverse Cuthill-McKee. */
starcg_status order_by_levels(const struct csr *matrix, int32_t *order);

/* Gathers the rows of `order` into parts with few edges between them, and keeps their order within each. */
starcg_status order_by_parts(const struct csr *matrix, int32_t *order);

#endif
