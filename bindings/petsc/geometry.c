#include "geometry.h"

/* starcg's limit on the unknowns of a node, and on the vectors of a near-nullspace. */
enum { MAX_MODES = 12 };

PetscErrorCode geometry_set_node_size(Mat matrix, struct settings *settings)
{
    PetscInt size = 1;
    char text[16] = "auto";
    PetscCall(MatGetBlockSize(matrix, &size));
    if (size > 1 && size <= MAX_MODES)
        PetscCall(PetscSNPrintf(text, sizeof text, "%d", (int)size));
    return settings_default(settings, "dofs-per-node", text);
}

/* These are hints, which a program may give for any problem. starcg takes only coordinates of nodes that can move. */
static PetscErrorCode hand_over(Mat matrix, const char *name, starcg_array *array, starcg_solver *solver)
{
    const starcg_status status = starcg_solver_set_array(solver, name, array);
    starcg_array_free(array);
    if (status == STARCG_INVALID)
        return PetscInfo(matrix, "starcg does without the %s: %s\n", name, starcg_last_error());
    return check_status(PetscObjectComm((PetscObject)matrix), status);
}

/* As with PCGAMG, there is a point for each node or for each row. */
static PetscErrorCode set_coordinates(Mat matrix, const struct points *points, starcg_solver *solver)
{
    PetscInt rows = 0, node_size = 1;
    starcg_array *array = NULL;
    PetscCall(MatGetLocalSize(matrix, &rows, NULL));
    PetscCall(MatGetBlockSize(matrix, &node_size));
    const int64_t step = points->count == rows ? node_size : 1, nodes = points->count / step;
    PetscCall(check_status(PETSC_COMM_SELF, starcg_array_create(STARCG_DOUBLE, nodes, points->dimensions, &array)));
    double *const columns = starcg_array_data(array, NULL, NULL, NULL);
    for (int64_t node = 0; node < nodes; node++)
        for (int64_t axis = 0; axis < points->dimensions; axis++)
            columns[axis * nodes + node] = points->coordinates[node * step * points->dimensions + axis];
    return hand_over(matrix, "coordinates", array, solver);
}

/* A NULL vector is the constant one. */
static PetscErrorCode copy_mode(Vec vector, int64_t rows, double *column)
{
    const PetscScalar *elements = NULL;
    if (vector != NULL)
        PetscCall(VecGetArrayRead(vector, &elements));
    for (int64_t row = 0; row < rows; row++) {
        const PetscScalar element = vector != NULL ? elements[row] : 1;
        *column++ = PetscRealPart(element);
        if (IS_COMPLEX)
            *column++ = PetscImaginaryPart(element);
    }
    if (vector != NULL)
        PetscCall(VecRestoreArrayRead(vector, &elements));
    return 0;
}

static PetscErrorCode set_modes(Mat matrix, MatNullSpace space, starcg_solver *solver)
{
    PetscBool has_constant = PETSC_FALSE;
    PetscInt rows = 0, count = 0;
    const Vec *vectors = NULL;
    starcg_array *array = NULL;
    PetscCall(MatGetLocalSize(matrix, &rows, NULL));
    PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
    const int64_t modes = PetscMin(count + (has_constant ? 1 : 0), MAX_MODES);
    if (modes == 0)
        return 0;
    PetscCall(check_status(PETSC_COMM_SELF, starcg_array_create(WIDE_TYPE, rows, modes, &array)));
    double *const columns = starcg_array_data(array, NULL, NULL, NULL);
    for (int64_t mode = 0; mode < modes; mode++)
        PetscCall(copy_mode(mode < count ? vectors[mode] : NULL, rows, columns + mode * rows * (IS_COMPLEX ? 2 : 1)));
    return hand_over(matrix, "near-nullspace", array, solver);
}

PetscErrorCode geometry_set_arrays(Mat matrix, const struct points *points, starcg_solver *solver)
{
    MatNullSpace space = NULL;
    PetscCall(MatGetNearNullSpace(matrix, &space));
    if (space != NULL)
        return set_modes(matrix, space, solver);
    return points->dimensions > 1 ? set_coordinates(matrix, points, solver) : 0;
}
