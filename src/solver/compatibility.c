#include "solver/compatibility.h"

#include "base/error.h"
#include "solver/scaling.h"
#include "solver/user_operations.h"
#include "sparse/array.h"

const struct precond_type *asked_precond(const starcg_solver *solver)
{
    if (solver->options.precond != PRECOND_AUTO)
        return solver->options.precond >= PRECOND_USERS ? &precond_user : precond_at(solver->options.precond - 1);
    return source_diagonal(solver)->values != NULL ? &precond_jacobi : &precond_none;
}

/* A built-in one is real, and so symmetric, unless it is made from the entries of a complex matrix. */
static uint32_t precond_properties(const starcg_solver *solver, const struct precond_type *precond)
{
    if (precond == &precond_user)
        return chosen_preconditioner(&solver->options)->properties;
    return HERMITIAN_DEFINITE |
           (precond->needs == NEEDS_ENTRIES ? source_diagonal(solver)->properties & SYMMETRIC : SYMMETRIC);
}

static bool takes(const struct krylov_method *method, uint32_t matrix, uint32_t preconditioner)
{
    return (method->matrices & ~matrix) == 0 && (method->preconditioners & ~preconditioner) == 0;
}

/* The list runs from the cheapest method to the most general. NULL if none takes them. */
static const struct krylov_method *first_method(uint32_t matrix, uint32_t preconditioner)
{
    int32_t index = 0;
    while (method_at(index) != NULL && !takes(method_at(index), matrix, preconditioner))
        index++;
    return method_at(index);
}

static const struct krylov_method *suitable_method(const starcg_solver *solver, uint32_t matrix)
{
    return first_method(matrix, precond_properties(solver, asked_precond(solver)));
}

const struct krylov_method *method_of(const starcg_solver *solver)
{
    const struct krylov_method *const asked = method_at(solver->options.method), *const suitable = suitable_method(
                                                                                     solver,
                                                                                     solver->diagonal.properties);
    return asked != NULL ? asked : suitable != NULL ? suitable : &method_cg;
}

const struct krylov_method *indefinite_method_of(const starcg_solver *solver)
{
    return method_of(solver)->matrices & DEFINITE
               ? suitable_method(solver, solver->diagonal.properties & ~(uint32_t)DEFINITE)
               : NULL;
}

static starcg_status refuse_method(const struct krylov_method *method, const char *reason,
                                   const struct krylov_method *instead)
{
    return instead != NULL ? FAIL(STARCG_INVALID, "%s; %s cannot take that, but --method %s can", reason, method->title,
                                  instead->name)
                           : FAIL(STARCG_INVALID, "%s; %s cannot take that", reason, method->title);
}

/* A lone triangle is far more often half of a symmetric matrix than a triangular system, so auto does not guess. */
starcg_status check_method(const starcg_solver *solver, const struct diagonal *diagonal)
{
    const struct krylov_method *const asked = method_at(solver->options.method), *const instead = suitable_method(
                                                                                     solver, diagonal->properties);
    const char *const reason = missing_property(diagonal, asked != NULL            ? asked->matrices
                                                          : diagonal->one_triangle ? HERMITIAN
                                                                                   : 0);
    if (reason == NULL)
        return STARCG_OK;
    if (diagonal->one_triangle && instead != NULL)
        return FAIL(STARCG_INVALID, "%s; if it is meant to be triangular, use --method %s", reason, instead->name);
    return refuse_method(asked != NULL ? asked : &method_cg, reason, instead);
}

starcg_status check_precond(const starcg_solver *solver, const struct precond_type *precond)
{
    const struct krylov_method *const method = method_of(solver);
    const struct diagonal *const diagonal = source_diagonal(solver);
    const char *const name = precond == &precond_user ? chosen_preconditioner(&solver->options)->name : precond->name;
    if (precond->needs == NEEDS_ENTRIES && source_matrix(solver)->matrix_free != NULL)
        return FAIL(STARCG_INVALID,
                    "%s needs the matrix's entries, and this one is matrix-free; give a preconditioning matrix", name);
    if (precond->needs == NEEDS_DIAGONAL && diagonal->values == NULL)
        return FAIL(STARCG_INVALID, "%s needs a diagonal, and the matrix-free matrix was given none", name);
    if (precond->needs == NEEDS_ENTRIES && missing_property(diagonal, HERMITIAN_DEFINITE) != NULL)
        return FAIL(
            STARCG_INVALID,
            "%s; %s cannot be built from that, so use --precond jacobi, or give a definite preconditioning matrix",
            missing_property(diagonal, HERMITIAN_DEFINITE), name);
    if (precond->direct && on_several_ranks(solver))
        return FAIL(STARCG_INVALID, "%s factors the whole matrix in one process; run on one rank, or use --precond amg",
                    name);
    if (precond->direct && solver->options.reproducible)
        return FAIL(STARCG_INVALID, "%s cannot be reproducible, since its bits depend on the BLAS and the processor",
                    name);
    const uint32_t properties = precond_properties(solver, precond), missing = method->preconditioners & ~properties;
    if (missing == 0)
        return STARCG_OK;
    char reason[128];
    snprintf(reason, sizeof reason, "the preconditioner '%s' is not %s", name,
             missing & LINEAR      ? "one fixed linear map"
             : missing & HERMITIAN ? "Hermitian"
             : missing & SYMMETRIC ? "symmetric"
                                   : "definite");
    return refuse_method(method, reason, first_method(solver->diagonal.properties, properties));
}

static starcg_status check_operations(const starcg_solver *solver, starcg_type type)
{
    static const char *const names[TYPE_COUNT] = {"float", "double", "complex float", "complex double"};
    const struct operation_list list = operations_of(solver);
    for (const struct operation *const *each = list.each; *each != NULL; each++)
        if (!((*each)->given.types >> type & 1))
            return FAIL(STARCG_INVALID, "the operation '%s' does not take vectors of %s", (*each)->name, names[type]);
    if (has_operations(solver) && solver->options.reorder > REORDER_NONE)
        return FAIL(STARCG_INVALID,
                    "reorder must be auto or none, since the operation '%s' works on the rows as they are",
                    list.each[0]->name);
    return STARCG_OK;
}

/* The methods rely on z being zero in Dirichlet rows, as r is. */
static starcg_status check_dirichlet_rows(const starcg_solver *solver)
{
    const starcg_matrix *const source = solver->preconditioning;
    const bool *const dirichlet = solver->diagonal.dirichlet;
    if (source == NULL || dirichlet == NULL)
        return STARCG_OK;
    TRY(matrix_fetch(source));
    for (int64_t i = 0; i < own_rows(source); i++) {
        const int64_t row = own_range(source).begin + i;
        for (int64_t at = source->csr.starts[row];
             dirichlet[own_range(solver->matrix).begin + i] && at < source->csr.starts[row + 1]; at++)
            if (source->csr.columns[at] != row && !is_zero(csr_value(&source->csr, at)))
                return FAIL(
                    STARCG_INVALID,
                    "row %lld of the matrix holds only its diagonal, so that of the preconditioning matrix must too",
                    (long long)(map_of(source)->first + i + 1));
    }
    return STARCG_OK;
}

starcg_status check_fit(const starcg_solver *solver, starcg_type type)
{
    TRY(check_operations(solver, type));
    if (on_several_ranks(solver) && solver->options.reorder > REORDER_NONE)
        return FAIL(STARCG_INVALID,
                    "reorder must be auto or none on several ranks, which keep the rows that they have");
    if (source_matrix(solver)->csr.parts > type_parts(type))
        return FAIL(STARCG_INVALID, "the preconditioning matrix is complex, so the vectors must be too");
    TRY(check_method(solver, &solver->diagonal));
    TRY(check_precond(solver, asked_precond(solver)));
    TRY(check_dirichlet_rows(solver));
    return check_range(solver, type);
}

/* The device and the blocks are each rank's own affair. */
starcg_status check_same_call(const starcg_solver *solver, const struct system *system)
{
    const struct starcg_options *const options = &solver->options;
    const double tolerances[] = {options->rtol, options->atol, options->amg.threshold};
    const int64_t choices[] = {options->max_iterations,
                               options->iterations,
                               options->batch,
                               options->node_size,
                               options->degree,
                               options->method,
                               options->precond,
                               options->precision,
                               options->reproducible,
                               options->stopping,
                               options->amg.coarsening,
                               options->amg.smoother,
                               options->amg.cycle,
                               options->amg.precision,
                               options->amg.degree,
                               options->amg.coarse_size,
                               solver->setup.holds_runtime},
                  arrays[] = {system->type,
                              system->columns,
                              system->guessed,
                              system->updated,
                              solver->coordinates != NULL ? solver->coordinates->columns : 0,
                              solver->near_nullspace != NULL ? solver->near_nullspace->columns : 0};
    TRY(ranks_check_same(ranks_of(solver), tolerances, sizeof tolerances, "their tolerances"));
    TRY(ranks_check_same(ranks_of(solver), choices, sizeof choices, "their options"));
    return ranks_check_same(ranks_of(solver), arrays, sizeof arrays,
                            "the type, the columns or the flags of their vectors");
}
