#ifndef STARCG_SPARSE_SORT_ROWS_H
#define STARCG_SPARSE_SORT_ROWS_H

#include "sparse/csr.h"

/* Makes the columns of each row ascend, and sums duplicates in the order that they had. */
starcg_status sort_rows(struct csr *matrix);

#endif
