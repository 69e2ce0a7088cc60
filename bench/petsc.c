/* The CPU peer: PETSc's CG with the unpreconditioned norm and b = ones, with an MPI rank on each core. It prints JSON.
 *
 * usage: mpirun -np CORES petsc MATRIX N REPEATS     times N and 2N iterations with Jacobi
 *        mpirun -np CORES petsc MATRIX solve OPTIONS times the setup and the solve to 1e-8, with PETSc's own options */
#include <petscksp.h>

#include "base/text.h"
#include "sparse/array.h"

/* The rigid-body modes, which multigrid uses. */
static PetscErrorCode give_modes(const starcg_array *coordinates, PetscInt rows, PetscInt end, Mat matrix)
{
    const PetscInt size = (PetscInt)coordinates->columns;
    Vec places = NULL;
    MatNullSpace modes = NULL;
    PetscCall(MatCreateVecs(matrix, &places, NULL));
    for (PetscInt row = end - rows; row < end; row++)
        PetscCall(
            VecSetValue(places, row, coordinates->values[row % size * coordinates->rows + row / size], INSERT_VALUES));
    PetscCall(VecAssemblyBegin(places));
    PetscCall(VecAssemblyEnd(places));
    PetscCall(MatNullSpaceCreateRigidBody(places, &modes));
    PetscCall(MatSetNearNullSpace(matrix, modes));
    PetscCall(MatNullSpaceDestroy(&modes));
    return VecDestroy(&places);
}

static PetscErrorCode load_matrix(const char *source, Mat *matrix)
{
    starcg_matrix *a = NULL;
    PetscInt *starts = NULL, *columns = NULL, rows = PETSC_DECIDE, end = 0;
    PetscCheck(starcg_matrix_read(source, NULL, &a) == STARCG_OK && a->csr.parts == 1, PETSC_COMM_WORLD,
               PETSC_ERR_FILE_READ, "expected a real matrix. %s", starcg_last_error());
    PetscInt n = (PetscInt)a->csr.rows,
             size = a->attachments.coordinates != NULL ? (PetscInt)a->attachments.coordinates->columns : 1;
    PetscCall(PetscSplitOwnershipBlock(PETSC_COMM_WORLD, size, &rows, &n));
    PetscCallMPI(MPI_Scan(&rows, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
    const int64_t *const own = a->csr.starts + end - rows;
    PetscCall(PetscMalloc2(rows + 1, &starts, own[rows] - own[0], &columns));
    for (PetscInt row = 0; row <= rows; row++)
        starts[row] = (PetscInt)(own[row] - own[0]);
    for (PetscInt i = 0; i < starts[rows]; i++)
        columns[i] = a->csr.columns[own[0] + i];
    PetscCall(MatCreate(PETSC_COMM_WORLD, matrix));
    PetscCall(MatSetSizes(*matrix, rows, rows, n, n));
    PetscCall(MatSetBlockSize(*matrix, size));
    PetscCall(MatSetType(*matrix, MATMPIAIJ));
    PetscCall(MatMPIAIJSetPreallocationCSR(*matrix, starts, columns, a->csr.values + own[0]));
    PetscCall(MatSetOption(*matrix, MAT_SPD, PETSC_TRUE));
    if (size > 1)
        PetscCall(give_modes(a->attachments.coordinates, rows, end, *matrix));
    PetscCall(PetscFree2(starts, columns));
    starcg_matrix_free(a);
    return 0;
}

/* Bytes read plus bytes written each second, by all ranks together: the best of a few copies. */
static PetscErrorCode copy_bandwidth(double *bandwidth)
{
    enum { ELEMENTS = 1 << 26, COPIES = 6 };
    Vec from = NULL, to = NULL;
    PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, ELEMENTS, &from));
    PetscCall(VecDuplicate(from, &to));
    PetscCall(VecSet(from, 1));
    *bandwidth = 0;
    for (int32_t copy = 0; copy < COPIES; copy++) {
        PetscCall(PetscBarrier(NULL));
        const double start = MPI_Wtime();
        PetscCall(VecCopy(from, to));
        PetscCall(PetscBarrier(NULL));
        *bandwidth = PetscMax(*bandwidth, 2.0 * ELEMENTS * sizeof(double) / (MPI_Wtime() - start));
    }
    PetscCall(VecDestroy(&from));
    return VecDestroy(&to);
}

static PetscErrorCode relative_residual(Mat matrix, Vec b, Vec x, PetscReal *relative)
{
    Vec r = NULL;
    PetscReal b_norm = 0;
    PetscCall(VecDuplicate(b, &r));
    PetscCall(MatResidual(matrix, b, x, r));
    PetscCall(VecNorm(r, NORM_2, relative));
    PetscCall(VecNorm(b, NORM_2, &b_norm));
    *relative /= b_norm;
    return VecDestroy(&r);
}

static PetscErrorCode time_solves(Mat matrix, KSP solver, int64_t iterations, int64_t repeats)
{
    Vec x = NULL, b = NULL;
    PetscReal residual = 0;
    PetscInt done = 0;
    PetscCall(MatCreateVecs(matrix, &x, &b));
    PetscCall(VecSet(b, 1));
    PetscCall(KSPSetTolerances(solver, 0, 0, PETSC_DEFAULT, (PetscInt)iterations));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "{\"repeat_seconds\": ["));
    for (int64_t repeat = 0; repeat < repeats; repeat++) {
        PetscCall(PetscBarrier(NULL));
        const double start = MPI_Wtime();
        PetscCall(KSPSolve(solver, b, x));
        PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s%.9f", repeat > 0 ? ", " : "", MPI_Wtime() - start));
    }
    PetscCall(KSPGetIterationNumber(solver, &done));
    PetscCheck(done == iterations, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "stopped early; lower N");
    PetscCall(relative_residual(matrix, b, x, &residual));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "], \"relative_residual\": %.9e}", (double)residual));
    PetscCall(VecDestroy(&x));
    return VecDestroy(&b);
}

static PetscErrorCode time_iterations(Mat matrix, KSP solver, int64_t count, int64_t repeats, double bandwidth)
{
    PC preconditioner = NULL;
    PetscCall(KSPSetConvergenceTest(solver, KSPConvergedSkip, NULL, NULL));
    PetscCall(KSPGetPC(solver, &preconditioner));
    PetscCall(PCSetType(preconditioner, PCJACOBI));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "{\"bandwidth\": %.6e, \"variants\": [{\"variant\": \"AIJ\", \"runs\": [",
                          bandwidth));
    PetscCall(time_solves(matrix, solver, count, repeats));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, ", "));
    PetscCall(time_solves(matrix, solver, 2 * count, repeats));
    return PetscPrintf(PETSC_COMM_WORLD, "]}]}\n");
}

static PetscErrorCode time_solution(Mat matrix, KSP solver)
{
    Vec x = NULL, b = NULL;
    PetscInt iterations = 0;
    PetscReal residual = 0;
    PetscCall(MatCreateVecs(matrix, &x, &b));
    PetscCall(VecSet(b, 1));
    PetscCall(KSPSetTolerances(solver, 1e-8, 0, PETSC_DEFAULT, 100000));
    PetscCall(KSPSetFromOptions(solver));
    PetscCall(PetscBarrier(NULL));
    const double start = MPI_Wtime();
    PetscCall(KSPSetUp(solver));
    PetscCall(KSPSetUpOnBlocks(solver));
    const double ready = MPI_Wtime();
    PetscCall(KSPSolve(solver, b, x));
    const double end = MPI_Wtime();
    PetscCall(KSPGetIterationNumber(solver, &iterations));
    PetscCall(relative_residual(matrix, b, x, &residual));
    PetscCall(PetscPrintf(
        PETSC_COMM_WORLD,
        "{\"iterations\": %d, \"relative_residual\": %.9e, \"seconds\": {\"setup\": %.6f, \"solve\": %.6f}}\n",
        (int)iterations, (double)residual, ready - start, end - ready));
    PetscCall(VecDestroy(&x));
    return VecDestroy(&b);
}

int main(int argc, char **argv)
{
    Mat matrix = NULL;
    KSP solver = NULL;
    int64_t count = 0, repeats = 0;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    const bool to_solution = argc >= 3 && strcmp(argv[2], "solve") == 0;
    PetscCheck(to_solution || (argc >= 4 && parse_integer(argv[2], &count) && parse_integer(argv[3], &repeats)),
               PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "usage: petsc MATRIX N REPEATS, or petsc MATRIX solve OPTIONS");
    double bandwidth = 0;
    if (!to_solution)
        PetscCall(copy_bandwidth(&bandwidth));
    PetscCall(load_matrix(argv[1], &matrix));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetType(solver, KSPCG));
    PetscCall(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
    PetscCall(to_solution ? time_solution(matrix, solver) : time_iterations(matrix, solver, count, repeats, bandwidth));
    PetscCall(KSPDestroy(&solver));
    PetscCall(MatDestroy(&matrix));
    return PetscFinalize();
}
