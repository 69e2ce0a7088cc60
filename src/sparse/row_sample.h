/* Some rows of a stored matrix, for the host to read. Of a matrix that is only on a GPU, no more than these is fetched.
 */
#ifndef STARCG_SPARSE_ROW_SAMPLE_H
#define STARCG_SPARSE_ROW_SAMPLE_H

#include "sparse/matrix.h"

struct row_sample {
    struct csr csr; /* the matrix's own, or a copy that has only the sampled rows */
    const int32_t *rows;
    bool is_copy;
};

/* `rows` are local indices, and must outlive the sample. Free it after a failure too. */
starcg_status sample_rows(const starcg_matrix *matrix, const int32_t *rows, int64_t count, struct row_sample *sample);

/* Where the entries of its i-th row are in sample->csr. */
static inline struct range sampled_entries(const struct row_sample *sample, int64_t i)
{
    const int64_t row = sample->is_copy ? i : sample->rows[i];
    return (struct range){sample->csr.starts[row], sample->csr.starts[row + 1]};
}

/* Owned rows that are spread evenly, but not regularly. It gives their number: `most`, or all if there are fewer. */
int64_t spread_rows(const starcg_matrix *matrix, int64_t most, int32_t *rows);

void row_sample_free(struct row_sample *sample);

#endif
