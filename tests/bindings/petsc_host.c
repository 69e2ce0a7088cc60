/* A PETSc program that knows nothing of starcg. It solves a sequence of systems whose solution it knows, and prints a
 * line for each. The matrix couples nodes of two unknowns on a square grid. */
#include <petscksp.h>

enum { SIDE = 24, NODES = SIDE * SIDE };

static PetscReal drift, sign = 1;

static PetscErrorCode link_nodes(Mat a, PetscInt node, PetscInt other, PetscReal weight)
{
    const PetscScalar block[] = {2 * sign * weight, sign * weight, sign * weight, 2 * sign * weight};
    return other >= 0 && other < NODES ? MatSetValuesBlocked(a, 1, &node, 1, &other, block, ADD_VALUES) : 0;
}

/* Nodes are also linked to those `reach` away. */
static PetscErrorCode make_matrix(PetscInt reach, Mat *a)
{
    PetscInt first = 0, end = 0;
    PetscCall(MatCreate(PETSC_COMM_WORLD, a));
    PetscCall(MatSetSizes(*a, PETSC_DECIDE, PETSC_DECIDE, 2 * NODES, 2 * NODES));
    PetscCall(MatSetBlockSize(*a, 2));
    PetscCall(MatSetFromOptions(*a));
    PetscCall(MatSetUp(*a));
    PetscCall(MatGetOwnershipRange(*a, &first, &end));
    for (PetscInt node = first / 2; node < end / 2; node++) {
        PetscCall(link_nodes(*a, node, node, 4));
        PetscCall(link_nodes(*a, node, node - 1, -1 - drift));
        PetscCall(link_nodes(*a, node, node + 1, -1 + drift));
        PetscCall(link_nodes(*a, node, node - reach, -1));
        PetscCall(link_nodes(*a, node, node + reach, -1));
    }
    PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode solve(KSP ksp, Mat a, const char *title)
{
    Vec wanted, x, b;
    PetscReal error = 0;
    PetscInt iterations = 0;
    KSPConvergedReason reason;
    PetscCall(MatCreateVecs(a, &x, &b));
    PetscCall(VecDuplicate(x, &wanted));
    PetscCall(VecSetRandom(wanted, NULL));
    PetscCall(MatMult(a, wanted, b));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(VecAXPY(x, -1, wanted));
    PetscCall(VecNorm(x, NORM_INFINITY, &error));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solved %s %s %d %e\n", title, KSPConvergedReasons[reason], (int)iterations,
                          (double)error));
    PetscCall(VecDestroy(&wanted));
    PetscCall(VecDestroy(&x));
    return VecDestroy(&b);
}

static PetscErrorCode stop_at_third(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason, void *data)
{
    (void)ksp, (void)norm, (void)data;
    *reason = iteration == 3 ? KSP_CONVERGED_STEP_LENGTH : KSP_CONVERGED_ITERATING;
    return 0;
}

int main(int argc, char **argv)
{
    KSP ksp;
    Mat a, other;
    PetscBool own_test = PETSC_FALSE;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetReal(NULL, NULL, "-drift", &drift, NULL));
    PetscCall(PetscOptionsGetReal(NULL, NULL, "-sign", &sign, NULL));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-own_test", &own_test, NULL));
    PetscCall(make_matrix(SIDE, &a));
    PetscCall(make_matrix(SIDE + 1, &other));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetTolerances(ksp, 1e-11, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(KSPSetFromOptions(ksp));
    if (own_test)
        PetscCall(KSPSetConvergenceTest(ksp, stop_at_third, NULL, NULL));
    PetscCall(solve(ksp, a, "first"));
    PetscCall(MatShift(a, 0.01 * sign));
    PetscCall(solve(ksp, a, "new_values"));
    PetscCall(KSPSetOperators(ksp, other, other));
    PetscCall(solve(ksp, other, "new_pattern"));
    PetscCall(KSPSetOperators(ksp, other, a));
    PetscCall(solve(ksp, other, "second_matrix"));
    PetscCall(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
    PetscCall(MatScale(other, 3));
    PetscCall(solve(ksp, other, "reused"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&other));
    return PetscFinalize();
}
