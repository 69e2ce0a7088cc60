#include "rows.h"

PetscErrorCode has_rows(Mat matrix, bool *has)
{
    PetscBool gives_rows = PETSC_FALSE;
    PetscCall(MatHasOperation(matrix, MATOP_GET_ROW, &gives_rows));
    *has = gives_rows;
    return 0;
}

static uint64_t mix(uint64_t hash, int64_t value)
{
    const uint64_t product = (hash ^ (uint64_t)value) * 0x9e3779b97f4a7c15U;
    return product ^ product >> 32;
}

static PetscErrorCode count_entries(Mat matrix, PetscInt first, struct rows *rows)
{
    PetscCall(PetscCalloc1(rows->count + 1, &rows->starts));
    for (PetscInt row = 0; row < rows->count; row++) {
        PetscInt length = 0;
        PetscCall(MatGetRow(matrix, first + row, &length, NULL, NULL));
        rows->starts[row + 1] = rows->starts[row] + length;
        rows->pattern = mix(rows->pattern, rows->starts[row + 1]);
        PetscCall(MatRestoreRow(matrix, first + row, &length, NULL, NULL));
    }
    return 0;
}

static PetscErrorCode copy_row(Mat matrix, PetscInt row, int64_t start, struct rows *rows)
{
    PetscInt length = 0;
    const PetscInt *columns = NULL;
    const PetscScalar *values = NULL;
    PetscCall(MatGetRow(matrix, row, &length, &columns, &values));
    for (PetscInt i = 0; i < length; i++) {
        rows->columns[start + i] = columns[i];
        rows->values[start + i] = values[i];
        rows->pattern = mix(rows->pattern, columns[i]);
        if (columns[i] == row)
            rows->negative += (PetscRealPart(values[i]) < 0) - (PetscRealPart(values[i]) > 0);
    }
    PetscCall(MatRestoreRow(matrix, row, &length, &columns, &values));
    return 0;
}

static PetscErrorCode copy_whole_rows(Mat matrix, struct rows *rows)
{
    PetscInt first = 0, end = 0;
    PetscCall(MatGetOwnershipRange(matrix, &first, &end));
    *rows = (struct rows){.count = end - first};
    PetscCall(count_entries(matrix, first, rows));
    PetscCall(PetscMalloc1(rows->starts[rows->count] + 1, &rows->columns));
    PetscCall(PetscMalloc1(rows->starts[rows->count] + 1, &rows->values));
    for (PetscInt row = first; row < end; row++)
        PetscCall(copy_row(matrix, row, rows->starts[row - first], rows));
    return 0;
}

PetscErrorCode rows_copy(Mat matrix, struct rows *rows)
{
    PetscBool is_triangle = PETSC_FALSE;
    Mat whole = NULL;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)matrix, &is_triangle, MATSEQSBAIJ, MATMPISBAIJ, ""));
    if (is_triangle)
        PetscCall(MatConvert(matrix, MATAIJ, MAT_INITIAL_MATRIX, &whole));
    PetscCall(copy_whole_rows(is_triangle ? whole : matrix, rows));
    PetscCall(MatDestroy(&whole));
    return 0;
}

PetscErrorCode rows_free(struct rows *rows)
{
    PetscCall(PetscFree(rows->starts));
    PetscCall(PetscFree(rows->columns));
    PetscCall(PetscFree(rows->values));
    return 0;
}

PetscErrorCode rows_make_positive(MPI_Comm communicator, struct rows *rows, bool *negated)
{
    PetscInt negative = 0;
    PetscCallMPI(MPI_Allreduce(&rows->negative, &negative, 1, MPIU_INT, MPI_SUM, communicator));
    *negated = negative > 0;
    for (int64_t at = 0; *negated && at < rows->starts[rows->count]; at++)
        rows->values[at] = -rows->values[at];
    return 0;
}

starcg_status rows_to_matrix(const struct rows *rows, starcg_ranks *ranks, starcg_matrix **matrix)
{
    if (ranks != NULL)
        return starcg_matrix_from_rows(ranks, rows->count, rows->starts, rows->columns, SCALAR_TYPE, rows->values, 0,
                                       matrix);
    return starcg_matrix_from_csr(rows->count, rows->count, rows->starts, rows->columns, SCALAR_TYPE, rows->values,
                                  STARCG_INDEX_64, matrix);
}
