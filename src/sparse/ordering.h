/* Symmetric permutations of a square matrix, for locality in the product. order[i] is the row that becomes row i. An
 * ordering depends on the sparsity pattern alone, never on the machine. */
#ifndef STARCG_SPARSE_ORDERING_H
#define STARCG_SPARSE_ORDERING_H

#include "sparse/csr.h"

enum reorder_choice { REORDER_AUTO, REORDER_NONE, REORDER_RCM, REORDER_METIS };

struct ordering {
    enum reorder_choice method; /* never REORDER_AUTO */
    int32_t *order, *places;    /* places is the inverse of order; both NULL for the identity */
};

/* Whether consecutive rows read parts of x that lie far apart. */
bool is_badly_numbered(const struct csr *matrix);

/* REORDER_AUTO takes RCM if the matrix is badly numbered and RCM helps. The `node_size` rows of each mesh node stay
 * together. Free the ordering after a failure too. */
starcg_status ordering_create(const struct csr *matrix, int32_t node_size, enum reorder_choice method,
                              struct ordering *ordering);

void ordering_free(struct ordering *ordering);

/* Makes the permuted matrix P A P'. The ordering must have an `order`. */
starcg_status ordering_apply(const struct ordering *ordering, const struct csr *matrix, struct csr *ordered);

static inline int64_t original_row(const int32_t *order, int64_t row)
{
    return order != NULL ? order[row] : row;
}

/* Reverse Cuthill-McKee on the nodes. Unless it is to be `narrow`, it starts anywhere and leaves neighbours unsorted.
 * That takes a third of the time, and loses little locality. */
starcg_status order_by_levels(const struct csr *matrix, int32_t node_size, bool narrow, int32_t *order);

/* Groups the rows of `order` by a graph partition with a small edge cut, and keeps their order within each part. */
starcg_status order_by_parts(const struct csr *matrix, int32_t *order);

#endif
