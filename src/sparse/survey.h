/* What kind of matrix a solver has been given, and so which methods can take it. */
#ifndef STARCG_SPARSE_SURVEY_H
#define STARCG_SPARSE_SURVEY_H

#include "sparse/matrix.h"

/* Of a matrix or a preconditioner, as bits. A matrix may lack them in its Dirichlet rows and their columns. */
enum property {
    LINEAR = 1,    /* and the same in every application */
    HERMITIAN = 2, /* its own conjugate transpose */
    SYMMETRIC = 4, /* its own transpose */
    DEFINITE = 8,  /* as far as is known: a matrix's diagonal has one sign */
    HERMITIAN_DEFINITE = LINEAR | HERMITIAN | DEFINITE,
};

/* A diagonal that spans more than this has penalties, mixed units or a high contrast. */
static const double WIDE_DIAGONAL = 1e6;

/* The arrays have an element for each local index, and the numbers are those of all ranks. */
struct diagonal {
    double *values; /* the real parts; unless the matrix is Hermitian and definite, the pivots of pivots.h instead */
    double smallest, largest; /* magnitudes */
    bool negative;            /* in most rows */
    bool mixed;               /* in sign, apart from Dirichlet rows */
    bool exactly_hermitian;   /* the rank's own square is */
    /* For each row, whether it holds only its diagonal; NULL unless such rows break the symmetry or the sign. */
    bool *dirichlet;

    uint32_t properties;
    bool one_triangle; /* the other has no entry, which suggests a file that was meant to be mirrored */
    char not_hermitian[400], not_symmetric[400], not_definite[200]; /* where, for each property that it lacks */
};

static inline bool is_constant(const struct diagonal *diagonal)
{
    return diagonal->smallest == diagonal->largest && !diagonal->mixed && diagonal->dirichlet == NULL;
}

void diagonal_free(struct diagonal *diagonal);

/* Sets the extremes and the signs from the values. `first_zero`, unless NULL, gets a local index or -1. */
starcg_status measure_diagonal(const starcg_matrix *matrix, struct diagonal *diagonal, int64_t *first_zero);

/* Refuses, with the place, only a matrix that no method can take: one that is not square and finite. `on_gpu` is NULL,
 * or a copy of it. Where it is on a GPU, only that reads a Hermitian matrix with a definite diagonal. Free the diagonal
 * after a failure too. */
starcg_status survey_matrix(const starcg_matrix *matrix, const struct gpu_rows *on_gpu, struct diagonal *diagonal);

/* Why it lacks one of these properties, or NULL if it has them all. */
const char *missing_property(const struct diagonal *diagonal, uint32_t wanted);

#endif
