/* Whether CG can take a matrix. */
#ifndef STARCG_SPARSE_SURVEY_H
#define STARCG_SPARSE_SURVEY_H

#include "sparse/matrix.h"

/* The arrays have an element for each place of a window, and the numbers are those of all ranks. */
struct diagonal {
    double *values;           /* the real parts */
    double smallest, largest; /* magnitudes */
    bool negative;
    bool exactly_hermitian; /* the rank's own square is */
    /* For each row, whether it holds only its diagonal; NULL unless such rows break the symmetry or the sign. */
    bool *dirichlet;
};

void diagonal_free(struct diagonal *diagonal);

/* Fills in the other members from the values, and refuses zeros and mixed signs. */
starcg_status check_diagonal(const starcg_matrix *matrix, struct diagonal *diagonal);

/* Refuses, with the place, a matrix that is not square, finite and Hermitian with a diagonal of one sign, apart from
 * Dirichlet rows and their columns. Free the diagonal after a failure too. */
starcg_status check_for_cg(const starcg_matrix *matrix, struct diagonal *diagonal);

#endif
