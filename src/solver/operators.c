#include "solver/operators.h"

#include "base/error.h"
#include "linop/context.h"
#include "linop/inverse_diagonal.h"
#include "linop/stored.h"
#include "precond/cholesky.h"
#include "runtime/batch/setup_tasks.h"
#include "solver/auto/weighing.h"
#include "solver/batching.h"
#include "solver/default_source.h"
#include "solver/estimate.h"
#include "solver/gpu_copy.h"
#include "solver/scaling.h"
#include "solver/user_operations.h"

starcg_status order_matrix(const struct ordering *ordering, starcg_matrix *matrix, starcg_matrix **ordered)
{
    struct csr permuted;
    if (ordering->order == NULL) {
        *ordered = matrix_hold(matrix);
        return STARCG_OK;
    }
    TRY(matrix_fetch(matrix));
    TRY(ordering_apply(ordering, &matrix->csr, &permuted));
    return matrix_create(permuted, ordered);
}

/* A matrix in the solver's numbering. */
struct ordered {
    starcg_matrix *matrix;
    struct gpu_rows *on_gpu; /* or NULL */
    bool packed_last;        /* it is a renumbered copy of A, which is packed after the preconditioner's setup */
};

/* Free it after a failure too. */
static starcg_status order_source(starcg_solver *solver, bool reads_entries, struct ordered *ordered)
{
    *ordered = (struct ordered){.matrix = NULL};
    TRY(order_matrix(&solver->setup.ordering, source_matrix(solver), &ordered->matrix));
    ordered->on_gpu = reads_entries ? gpu_copy_for_setup(solver, ordered->matrix) : NULL;
    return STARCG_OK;
}

static void ordered_free(const struct ordered *ordered)
{
    starcg_matrix_free(ordered->matrix);
    gpu_rows_release(ordered->on_gpu);
}

static struct vector_layout layout_of(struct setup *setup)
{
    return (struct vector_layout){setup->builder, &setup->partition, setup->type, 1, setup->ordering.order};
}

/* A GPU sets a preconditioner up if it holds the whole system, unless that would make the bits depend on it. */
static struct linop_source precond_source(starcg_solver *solver, struct ordered ordered)
{
    struct setup *const setup = &solver->setup;
    const bool on_gpu = setup->placement.fits_gpus && !solver->options.reproducible && !on_several_ranks(solver),
               apart = solver->preconditioning != NULL;
    const double copy_bytes = ordered.on_gpu != NULL ? gpu_rows_bytes(&ordered.matrix->csr) : 0;
    return (struct linop_source){.matrix = ordered.matrix,
                                 .on_gpu = ordered.on_gpu,
                                 .diagonal = source_diagonal(solver),
                                 .scale = source_scale(solver),
                                 .layout = layout_of(setup),
                                 .operation = chosen_preconditioner(&solver->options),
                                 .settings = &solver->options.settings,
                                 .product = apart                 ? setup->source
                                            : ordered.packed_last ? NULL
                                                                  : setup->a,
                                 .inverse_diagonal = apart ? NULL : setup->inverse_diagonal,
                                 .geometry = setup->geometry,
                                 .amg = &solver->options.amg,
                                 .degree = (int32_t)max64(solver->options.degree, 0),
                                 .gpu_worker = on_gpu ? setup->placement.first_gpu : -1,
                                 .gpu_room = setup->placement.spare_gpu_bytes - copy_bytes};
}

static void upload(const struct linop *op)
{
    if (op->stored != NULL)
        block_matrix_upload(op->stored->matrix, op->layout.builder);
}

static struct linop_source matrix_source(starcg_solver *solver, struct ordered ordered)
{
    return (struct linop_source){.matrix = ordered.matrix,
                                 .on_gpu = ordered.on_gpu,
                                 .diagonal = &solver->diagonal,
                                 .scale = solver_scale(solver),
                                 .layout = layout_of(&solver->setup),
                                 .operation = operator_of(solver),
                                 .settings = &solver->options.settings,
                                 .consumed = ordered.matrix != solver->matrix};
}

static starcg_status setup_product(starcg_solver *solver, struct ordered ordered)
{
    const struct linop_source source = matrix_source(solver, ordered);
    TRY(linop_setup(source.operation != NULL ? &user_functions : &stored_functions, &source, &solver->setup.a));
    TRY(check_blocks(solver, 1));
    upload(solver->setup.a);
    return STARCG_OK;
}

static starcg_status setup_diagonal(starcg_solver *solver, struct ordered ordered)
{
    struct setup *const setup = &solver->setup;
    const struct linop_source source = matrix_source(solver, ordered);
    setup->hold_weights = NULL;
    setup->inverse_diagonal = solver_tests_scaled(solver) ? inverse_diagonal_of(&setup->constants, &source) : NULL;
    return setup->constants.status;
}

static starcg_status setup_matrix(starcg_solver *solver, struct ordered ordered)
{
    TRY(setup_product(solver, ordered));
    return setup_diagonal(solver, ordered);
}

starcg_status operators_weigh_holds(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    const struct vector_layout layout = layout_of(setup);
    if (setup->hold_weights == NULL && solver->holds.values != NULL)
        setup->hold_weights =
            inverse_diagonal_create(&setup->constants, &layout, solver->holds.values, fabs(solver_scale(solver)));
    setup->krylov.hold_weights = setup->hold_weights;
    return setup->constants.status;
}

void describe_preconditioner(struct setup *setup)
{
    const char *const note = setup->m != NULL ? setup->m->facts.note : "";
    *setup->description = '\0';
    if (*setup->automatic.account != '\0')
        snprintf(setup->description, sizeof setup->description, "preconditioner %s: %s", setup->precond->name,
                 setup->automatic.account);
    const size_t used = strlen(setup->description);
    snprintf(setup->description + used, sizeof setup->description - used, "%s%s", used > 0 && *note != '\0' ? "; " : "",
             note);
}

/* Cholesky takes over the order that auto has found. Free the operator after a failure too. */
static starcg_status build_preconditioner(starcg_solver *solver, const struct precond_type *precond,
                                          struct ordered ordered, struct linop **op)
{
    struct setup *const setup = &solver->setup;
    struct linop_source source = precond_source(solver, ordered);
    if (solver->preconditioning != NULL && (precond->needs == NEEDS_ENTRIES || precond == &precond_user)) {
        TRY(linop_setup(&stored_functions, &source, &setup->source));
        upload(source.product = setup->source);
    }
    if (precond == &precond_cholesky && *op == NULL)
        TRY(cholesky_with_order(&setup->automatic.factor.order, op));
    setup_tasks_begin();
    const starcg_status status = IN_PHASE(solver, SETUP_PRECONDITIONER, linop_setup(precond->does, &source, op));
    setup_tasks_end();
    return status != STARCG_OK || source.product == NULL
               ? status
               : IN_PHASE(solver, SETUP_PRECONDITIONER, linop_bind(*op, source.product));
}

/* If auto's choice cannot be built, Jacobi stands in, and a review may move on from there. */
static starcg_status setup_preconditioner(starcg_solver *solver, struct ordered ordered)
{
    struct setup *const setup = &solver->setup;
    const starcg_status status = ranks_conclude(ranks_of(solver), AFTER_ATTEMPT,
                                                build_preconditioner(solver, setup->precond, ordered, &setup->m));
    describe_preconditioner(setup);
    if (status == STARCG_OK || status == STARCG_DEVICE_ERROR || solver->options.precond != PRECOND_AUTO ||
        setup->precond->needs != NEEDS_ENTRIES)
        return status;
    snprintf(setup->warning, sizeof setup->warning, "jacobi stands in for %s: %s", setup->precond->name,
             starcg_last_error());
    builder_forget(setup->builder);
    linop_free(&setup->m);
    linop_free(&setup->source);
    exclude(solver, setup->precond);
    setup->precond = &precond_jacobi;
    TRY(build_preconditioner(solver, setup->precond, ordered, &setup->m));
    describe_preconditioner(setup);
    return STARCG_OK;
}

static starcg_status setup_from_source(starcg_solver *solver)
{
    struct ordered source;
    starcg_status status = order_source(solver, solver->setup.precond->needs == NEEDS_ENTRIES, &source);
    if (status == STARCG_OK)
        status = setup_preconditioner(solver, source);
    ordered_free(&source);
    return status;
}

static starcg_status setup_matrix_first(starcg_solver *solver, struct ordered own)
{
    TRY(IN_PHASE(solver, SETUP_MATRIX, setup_matrix(solver, own)));
    return solver->preconditioning == NULL ? setup_preconditioner(solver, own) : setup_from_source(solver);
}

/* Packing consumes a renumbered copy, so it adds nothing to the peak of memory if it comes last. */
static starcg_status setup_matrix_last(starcg_solver *solver, struct ordered own)
{
    TRY(IN_PHASE(solver, SETUP_MATRIX, setup_diagonal(solver, own)));
    TRY(setup_preconditioner(solver, own));
    TRY(IN_PHASE(solver, SETUP_MATRIX, setup_product(solver, own)));
    return IN_PHASE(solver, SETUP_PRECONDITIONER, linop_bind(solver->setup.m, solver->setup.a));
}

starcg_status operators_setup(starcg_solver *solver, starcg_matrix *ordered)
{
    const struct ordered own = {ordered, gpu_copy_for_setup(solver, ordered),
                                ordered != solver->matrix && solver->preconditioning == NULL};
    const starcg_status status = (own.packed_last ? setup_matrix_last : setup_matrix_first)(solver, own);
    gpu_rows_release(own.on_gpu);
    return status;
}

starcg_status operators_reserve(struct setup *setup, int32_t columns)
{
    builder_wait(setup->builder);
    use_preconditioner(setup);
    setup->krylov.a = setup->a;
    setup->krylov.inverse_diagonal = setup->inverse_diagonal;
    linop_free(&setup->fallback);
    TRY(linop_reserve(setup->a, columns));
    TRY(linop_reserve(setup->source, columns));
    return linop_reserve(setup->m, columns);
}

/* A symbolic analysis depends on the pattern alone, so new values never invalidate it. A new pattern invalidates
 * aggregates too. */
static void update_preconditioner(struct setup *setup, starcg_keep keep)
{
    if (keep != STARCG_KEEP_PRECONDITIONER) {
        keep = setup->has_old_pattern ? STARCG_KEEP_NOTHING : setup->precond->direct ? STARCG_KEEP_AGGREGATES : keep;
        setup->has_old_pattern = false;
    }
    linop_update(setup->m, keep);
}

/* A preconditioner that is built from another matrix has no reason to change. */
void operators_update(starcg_solver *solver, starcg_keep keep)
{
    struct setup *const setup = &solver->setup;
    builder_forget(setup->builder);
    use_preconditioner(setup);
    linop_free(&setup->fallback);
    update_preconditioner(setup, solver->preconditioning != NULL ? STARCG_KEEP_PRECONDITIONER : keep);
    linop_update(setup->a, STARCG_KEEP_NOTHING);
    pool_free(&setup->constants);
}

/* The solve on the calling thread cannot be part of a batch that is repeated, and one iteration is the rule anyway. */
int32_t batch_length_of(const starcg_solver *solver, int32_t columns)
{
    return solver->setup.precond->direct ? 1 : choose_batch_length(solver, columns);
}

static starcg_status build_for_solve(starcg_solver *solver, const struct precond_type *precond, struct linop **op)
{
    struct setup *const setup = &solver->setup;
    struct ordered ordered;
    starcg_status status = order_source(solver, !precond->direct, &ordered);
    if (status == STARCG_OK)
        status = build_preconditioner(solver, precond, ordered, op);
    ordered_free(&ordered);
    TRY(status);
    TRY(linop_reserve(setup->source, setup->krylov.layout.columns));
    return linop_reserve(*op, setup->krylov.layout.columns);
}

/* The scalars have room for the records of the first preconditioner's batch, so a batch may only get shorter. */
starcg_status operators_move(starcg_solver *solver, const struct precond_type *precond)
{
    struct setup *const setup = &solver->setup;
    struct krylov *const k = &setup->krylov;
    const bool had_source = setup->source != NULL;
    struct linop *next = NULL;
    builder_forget(setup->builder);
    const starcg_status status =
        ranks_conclude(ranks_of(solver), AFTER_ATTEMPT, build_for_solve(solver, precond, &next));
    builder_forget(setup->builder);
    if (status != STARCG_OK) {
        linop_free(&next);
        if (!had_source)
            linop_free(&setup->source);
        return status;
    }
    linop_free(&setup->m);
    k->m = setup->m = next;
    setup->precond = precond;
    setup->has_old_pattern = false;
    k->batch = (int32_t)min64(k->batch, batch_length_of(solver, k->layout.columns));
    *setup->warning = '\0';
    describe_preconditioner(setup);
    return STARCG_OK;
}

starcg_status operators_renew_preconditioner(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    builder_forget(setup->builder);
    update_preconditioner(setup, STARCG_KEEP_NOTHING);
    TRY(ranks_conclude(ranks_of(solver), AFTER_ATTEMPT, build_for_solve(solver, setup->precond, &setup->m)));
    describe_preconditioner(setup);
    return STARCG_OK;
}

/* The near-nullspace may be the one that came with the old matrix. */
static starcg_status renew_default_source(starcg_solver *solver)
{
    struct geometry *const geometry = &solver->setup.geometry;
    const bool attached = geometry->near_nullspace != NULL && solver->near_nullspace == NULL;
    linop_free(&solver->setup.source);
    drop_default_source(solver);
    TRY(adopt_default_source(solver));
    if (attached)
        geometry->near_nullspace = solver->preconditioning->attachments.near_nullspace;
    return STARCG_OK;
}

/* Such a matrix is never reordered. A preconditioner that stays as it is keeps its work vectors too. */
starcg_status operators_renew_diagonal(starcg_solver *solver, starcg_keep keep)
{
    struct setup *const setup = &solver->setup;
    const bool stays =
        solver->preconditioning != NULL && (!solver->has_default_source || keep == STARCG_KEEP_PRECONDITIONER);
    builder_forget(setup->builder);
    use_preconditioner(setup);
    linop_free(&setup->fallback);
    if (!stays)
        linop_update(setup->m, keep);
    linop_update(setup->a, STARCG_KEEP_PRECONDITIONER); /* its setup, but not its values */
    pool_free(&setup->constants);
    TRY(IN_PHASE(solver, SETUP_MATRIX, setup_matrix(solver, (struct ordered){.matrix = solver->matrix})));
    setup->krylov.inverse_diagonal = setup->inverse_diagonal;
    if (stays)
        return STARCG_OK;
    if (solver->has_default_source)
        TRY(renew_default_source(solver));
    TRY(setup_from_source(solver));
    return operators_reserve(setup, setup->krylov.layout.columns);
}

void operators_free(struct setup *setup)
{
    if (setup->builder != NULL)
        builder_forget(setup->builder);
    linop_free(&setup->fallback);
    linop_free(&setup->m);
    linop_free(&setup->source);
    linop_free(&setup->a);
    pool_free(&setup->constants);
}

void use_preconditioner(struct setup *setup)
{
    if (has_fallen_back(setup))
        *setup->warning = '\0';
    setup->krylov.m = setup->m;
}

/* Jacobi reads only the diagonal, so the matrix need not be in the solver's numbering. */
starcg_status fall_back(starcg_solver *solver, const char *failed)
{
    struct setup *const setup = &solver->setup;
    const struct linop_source source = precond_source(solver, (struct ordered){.matrix = source_matrix(solver)});
    if (setup->fallback == NULL) {
        TRY(linop_setup(precond_jacobi.does, &source, &setup->fallback));
        TRY(linop_reserve(setup->fallback, setup->krylov.layout.columns));
    }
    snprintf(setup->warning, sizeof setup->warning, "%s %s, so jacobi took over", setup->precond->name, failed);
    setup->krylov.m = setup->fallback;
    return STARCG_OK;
}

const char *solver_preconditioner_name(const starcg_solver *solver)
{
    const struct setup *const setup = &solver->setup;
    if (setup->precond == &precond_user)
        return chosen_preconditioner(&solver->options)->name;
    return (has_fallen_back(setup) ? &precond_jacobi : setup->precond)->name;
}
