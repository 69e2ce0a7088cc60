#ifndef STARCG_SPARSE_SORT_ROWS_H
#define STARCG_SPARSE_SORT_ROWS_H

#include "sparse/csr.h"

/* Sorts each row by column, and sums duplicates in their original order. */
starcg_status sort_rows(struct csr *matrix);

#endif
