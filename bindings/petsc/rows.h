/* A rank's rows of a PETSc matrix, in the form that starcg takes. */
#ifndef STARCG_PETSC_ROWS_H
#define STARCG_PETSC_ROWS_H

#include "plugin.h"

struct rows {
    int64_t count, *starts, *columns;
    PetscScalar *values;
    uint64_t pattern;  /* a hash of the starts and the columns */
    PetscInt negative; /* how many more of the diagonal's entries are negative than positive */
};

PetscErrorCode has_rows(Mat matrix, bool *has);
PetscErrorCode rows_copy(Mat matrix, struct rows *rows);
PetscErrorCode rows_free(struct rows *rows);

/* Negates the values if most of the diagonal is negative, over all ranks. */
PetscErrorCode rows_make_positive(MPI_Comm communicator, struct rows *rows, bool *negated);

/* `ranks` is NULL on one rank, where starcg needs no MPI. */
starcg_status rows_to_matrix(const struct rows *rows, starcg_ranks *ranks, starcg_matrix **matrix);

#endif
