/* The CPU peer: PETSc's CG with Jacobi and the unpreconditioned norm, with an MPI rank on each core.
 *
 * usage: mpirun -np CORES petsc MATRIX N REPEATS
 * Solves for b = ones with N and with 2N iterations, and prints the times as JSON. */
#include <petscksp.h>

#include "base/text.h"
#include "matrix/csr.h"

static PetscErrorCode load_matrix(const char *source, Mat *matrix)
{
    starcg_matrix *a = NULL;
    PetscInt *starts = NULL, *columns = NULL, rows = PETSC_DECIDE, end = 0;
    PetscCheck(starcg_matrix_read(source, NULL, &a) == STARCG_OK && a->parts == 1, PETSC_COMM_WORLD,
               PETSC_ERR_FILE_READ, "expected a real matrix. %s", starcg_last_error());
    PetscInt n = (PetscInt)a->rows;
    PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &rows, &n));
    PetscCallMPI(MPI_Scan(&rows, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
    const int64_t *const own = a->starts + end - rows;
    PetscCall(PetscMalloc2(rows + 1, &starts, own[rows] - own[0], &columns));
    for (PetscInt row = 0; row <= rows; row++)
        starts[row] = (PetscInt)(own[row] - own[0]);
    for (PetscInt i = 0; i < starts[rows]; i++)
        columns[i] = a->columns[own[0] + i];
    PetscCall(
        MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, rows, rows, n, n, starts, columns, a->values + own[0], matrix));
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

static PetscErrorCode time_solves(Mat matrix, KSP solver, int64_t iterations, int64_t repeats)
{
    Vec x = NULL, b = NULL, r = NULL;
    PetscReal r_norm = 0, b_norm = 0;
    PetscInt done = 0;
    PetscCall(MatCreateVecs(matrix, &x, &b));
    PetscCall(VecDuplicate(b, &r));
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
    PetscCall(MatResidual(matrix, b, x, r));
    PetscCall(VecNorm(r, NORM_2, &r_norm));
    PetscCall(VecNorm(b, NORM_2, &b_norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "], \"relative_residual\": %.9e}", (double)(r_norm / b_norm)));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&b));
    return VecDestroy(&r);
}

int main(int argc, char **argv)
{
    Mat matrix = NULL;
    KSP solver = NULL;
    PC preconditioner = NULL;
    int64_t count = 0, repeats = 0;
    double bandwidth = 0;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCheck(argc >= 4 && parse_integer(argv[2], &count) && parse_integer(argv[3], &repeats), PETSC_COMM_WORLD,
               PETSC_ERR_USER_INPUT, "usage: petsc MATRIX N REPEATS");
    PetscCall(copy_bandwidth(&bandwidth));
    PetscCall(load_matrix(argv[1], &matrix));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetType(solver, KSPCG));
    PetscCall(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
    PetscCall(KSPSetConvergenceTest(solver, KSPConvergedSkip, NULL, NULL));
    PetscCall(KSPGetPC(solver, &preconditioner));
    PetscCall(PCSetType(preconditioner, PCJACOBI));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "{\"bandwidth\": %.6e, \"variants\": [{\"variant\": \"AIJ\", \"runs\": [",
                          bandwidth));
    PetscCall(time_solves(matrix, solver, count, repeats));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, ", "));
    PetscCall(time_solves(matrix, solver, 2 * count, repeats));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "]}]}\n"));
    PetscCall(KSPDestroy(&solver));
    PetscCall(MatDestroy(&matrix));
    return PetscFinalize();
}
