/* Whether a matrix is its own transpose, with or without conjugation. */
#ifndef STARCG_SPARSE_SYMMETRY_H
#define STARCG_SPARSE_SYMMETRY_H

#include "comm/index_map.h"
#include "sparse/csr.h"

/* The real parts, for the caller to free; NULL if memory ran out. */
double *diagonal_of(const struct csr *matrix);

/* An entry and its mirror image. The row and the column are numbered over all ranks. */
struct asymmetry {
    bool found;
    int64_t row, column;
    starcg_scalar value, image;
};

/* How an entry is compared with its mirror image. Asymmetry is measured against the diagonal. */
struct mirror_test {
    bool conjugate;
    const double *diagonal;
    const bool *dirichlet; /* marks rows and columns that may differ; or NULL */
};

/* The first stored entry that is not finite, or differs from its mirror image by more than rounding. It looks at the
 * rank's own rows and columns. */
struct asymmetry first_asymmetry(const struct csr *matrix, const struct index_map *map, struct mirror_test test);

/* The same for the other ranks' entries in this one's columns. One that was found before is kept. */
starcg_status find_border_asymmetry(const struct csr *matrix, const struct index_map *map, struct mirror_test test,
                                    struct asymmetry *asymmetry);

/* Exact means in the values, which are finite, and in which entries are stored. Close means that first_asymmetry would
 * find nothing under a conjugating test with the same diagonal. */
enum mirror_match { MATCH_IN_DOUBT, MATCH_CLOSE, MATCH_EXACT };

/* One quick pass over the rank's own rows and columns, against the conjugate transpose. With a NULL diagonal, all but
 * an exact match is in doubt. */
enum mirror_match match_mirror_images(const struct csr *matrix, struct range own, const double *diagonal);

static inline bool is_exactly_hermitian(const struct csr *matrix)
{
    return match_mirror_images(matrix, (struct range){0, matrix->rows}, NULL) == MATCH_EXACT;
}

#endif
