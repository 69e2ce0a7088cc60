/* Times hypre's PCG with BoomerAMG on the ranks of a job, and prints one line of JSON.
 *
 *     mpirun -n 16 hypre FOLDER THRESHOLD AGGRESSIVE_LEVELS
 *
 * FOLDER is as field.py writes it. hypre is given the matrix in reverse Cuthill-McKee order and already distributed,
 * and neither is timed. With coordinates, it coarsens each of a node's three unknowns by itself. */
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "examples/check.h"
#include "sparse/matrix.h"
#include "sparse/ordering.h"

enum { UNKNOWNS_PER_NODE = 3, MOST_ITERATIONS = 2000, PATH_BYTES = 4096 };

/* In hypre's numbering of its methods. */
enum { HMIS = 10, EXTENDED_I = 6, MOST_WEIGHTS = 4 };

struct problem {
    struct csr csr;
    struct ordering ordering;
    starcg_array *b;
    int32_t node_size, first, last; /* the rank's rows */
};

static const char *path_in(const char *folder, const char *name)
{
    static char path[PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static struct problem read_problem(const char *folder, int rank, int ranks)
{
    struct problem problem = {.node_size =
                                  access(path_in(folder, "coordinates.npy"), F_OK) == 0 ? UNKNOWNS_PER_NODE : 1};
    starcg_matrix *matrix = NULL;
    check(starcg_matrix_read(path_in(folder, "A.npz"), NULL, &matrix));
    const int64_t rows = matrix->csr.rows, nodes = rows / problem.node_size;
    check(starcg_array_read(path_in(folder, "b.npy"), NULL, rows, &problem.b));
    check(ordering_create(&matrix->csr, problem.node_size, REORDER_RCM, &problem.ordering));
    check(ordering_apply(&problem.ordering, &matrix->csr, &problem.csr));
    starcg_matrix_free(matrix);
    problem.first = (int32_t)(nodes * rank / ranks) * problem.node_size;
    problem.last = (int32_t)(nodes * (rank + 1) / ranks) * problem.node_size - 1;
    return problem;
}

static HYPRE_ParCSRMatrix make_matrix(const struct problem *problem)
{
    const struct csr *const csr = &problem->csr;
    HYPRE_IJMatrix matrix = NULL;
    void *assembled = NULL;
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, problem->first, problem->last, problem->first, problem->last, &matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    HYPRE_IJMatrixInitialize(matrix);
    for (HYPRE_Int row = problem->first; row <= problem->last; row++) {
        const int64_t first = csr->starts[row];
        HYPRE_Int length = (HYPRE_Int)(csr->starts[row + 1] - first);
        HYPRE_IJMatrixSetValues(matrix, 1, &length, &row, csr->columns + first, csr->values + first);
    }
    HYPRE_IJMatrixAssemble(matrix);
    HYPRE_IJMatrixGetObject(matrix, &assembled);
    return assembled;
}

/* Zero without `values`. */
static HYPRE_ParVector make_vector(const struct problem *problem, const double *values)
{
    HYPRE_IJVector vector = NULL;
    void *assembled = NULL;
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, problem->first, problem->last, &vector);
    HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(vector);
    for (HYPRE_Int row = problem->first; row <= problem->last; row++) {
        const double value = values != NULL ? values[problem->ordering.order[row]] : 0;
        HYPRE_IJVectorSetValues(vector, 1, &row, &value);
    }
    HYPRE_IJVectorAssemble(vector);
    HYPRE_IJVectorGetObject(vector, &assembled);
    return assembled;
}

static HYPRE_Solver make_solver(int32_t node_size, double threshold, int32_t aggressive_levels)
{
    HYPRE_Solver pcg = NULL, amg = NULL;
    HYPRE_BoomerAMGCreate(&amg);
    HYPRE_BoomerAMGSetCoarsenType(amg, HMIS);
    HYPRE_BoomerAMGSetInterpType(amg, EXTENDED_I);
    HYPRE_BoomerAMGSetPMaxElmts(amg, MOST_WEIGHTS);
    HYPRE_BoomerAMGSetStrongThreshold(amg, threshold);
    HYPRE_BoomerAMGSetAggNumLevels(amg, aggressive_levels);
    HYPRE_BoomerAMGSetNumFunctions(amg, node_size);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &pcg);
    HYPRE_ParCSRPCGSetTol(pcg, 1e-8);
    HYPRE_ParCSRPCGSetTwoNorm(pcg, 1);
    HYPRE_ParCSRPCGSetMaxIter(pcg, MOST_ITERATIONS);
    HYPRE_ParCSRPCGSetPrecond(pcg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
    return pcg;
}

static double seconds_for_all(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

/* It overwrites b. */
static double true_residual(HYPRE_ParCSRMatrix a, HYPRE_ParVector b, HYPRE_ParVector x)
{
    double bb = 0, rr = 0;
    HYPRE_ParVectorInnerProd(b, b, &bb);
    HYPRE_ParCSRMatrixMatvec(-1, a, x, 1, b);
    HYPRE_ParVectorInnerProd(b, b, &rr);
    return isfinite(rr) ? sqrt(rr / bb) : 1;
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 1;
    HYPRE_Int iterations = 0;
    if (argc != 4) {
        fputs("usage: hypre FOLDER THRESHOLD AGGRESSIVE_LEVELS\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    HYPRE_Init();
    const struct problem problem = read_problem(argv[1], rank, ranks);
    HYPRE_ParCSRMatrix a = make_matrix(&problem);
    HYPRE_ParVector b = make_vector(&problem, starcg_array_data(problem.b, NULL, NULL, NULL)),
                    x = make_vector(&problem, NULL);
    HYPRE_Solver solver = make_solver(problem.node_size, strtod(argv[2], NULL), (int32_t)strtol(argv[3], NULL, 10));
    const double start = seconds_for_all();
    HYPRE_ParCSRPCGSetup(solver, a, b, x);
    const double set_up = seconds_for_all();
    HYPRE_ParCSRPCGSolve(solver, a, b, x);
    const double solved = seconds_for_all(), residual = true_residual(a, b, x);
    HYPRE_ParCSRPCGGetNumIterations(solver, &iterations);
    if (rank == 0)
        printf("{\"setup\": %.5f, \"solve\": %.5f, \"iterations\": %d, \"relative_residual\": %.3g}\n", set_up - start,
               solved - set_up, iterations, residual);
    MPI_Finalize();
    return 0;
}
