#include "precond/cholesky.h"

#include "base/error.h"
#include "base/memory.h"
#include "codelets/supernodal_solve.h"
#include "precond/registry.h"
#include "runtime/starpu/runtime.h"

static void describe(struct cholesky *cholesky, const struct linop_source *source)
{
    const struct factorisation *const own = &cholesky->factorisation;
    struct linop_facts *const facts = &cholesky->op.facts;
    char shift[40] = "";
    *facts = (struct linop_facts){.singular = own->singular, .factor = fabs(source->scale)};
    if (own->shift > 0)
        snprintf(shift, sizeof shift, ", shifted by %.1g", own->shift);
    snprintf(facts->note, sizeof facts->note, "%.3g entries in L by %s%s, factored on %d thread%s%s", own->fill.entries,
             own->method == MINIMUM_DEGREE ? "AMD" : "METIS", shift, own->threads, own->threads == 1 ? "" : "s",
             own->module->has_fast_blas() ? "" : " with a BLAS that may be slow");
}

/* The factorisation runs on the BLAS's threads, so StarPU's workers rest meanwhile. */
static starcg_status setup(struct linop *op, const struct linop_source *source)
{
    struct cholesky *const cholesky = (struct cholesky *)op;
    if (cholesky->factored)
        return STARCG_OK;
    TRY(matrix_fetch(source->matrix));
    runtime_leave();
    const starcg_status status = factorise(source, &cholesky->order, &cholesky->factorisation);
    runtime_enter();
    elimination_order_free(&cholesky->order);
    TRY(status);
    cholesky->factored = true;
    cholesky->on_caller = builder_devices(op->layout.builder, 0) != STARPU_CPU;
    describe(cholesky, source);
    return STARCG_OK;
}

/* The solve is one step of the first block, on all rows. */
static struct step_target whole_target(const struct vector_layout *layout)
{
    return target_at(
        layout->builder, 0,
        (struct shape){layout->partition->starts[layout->partition->blocks], layout->columns, layout->type});
}

static starcg_status list_block_rows(struct cholesky *cholesky)
{
    struct linop *const op = &cholesky->op;
    const struct partition *const partition = op->layout.partition;
    cholesky->block_rows = pool_handles(&op->vectors, partition->blocks);
    for (int32_t block = 0; cholesky->block_rows != NULL && block < partition->blocks; block++) {
        const int64_t count = block_rows(partition, block);
        int32_t *const rows = allocate(count, sizeof *rows);
        if (rows == NULL)
            return STARCG_NO_MEMORY;
        for (int64_t i = 0; i < count; i++)
            rows[i] = (int32_t)(partition->starts[block] + i);
        cholesky->block_rows[block] = pool_constant(&op->vectors, rows, count, sizeof *rows);
    }
    return STARCG_OK;
}

static starcg_status reserve_work(struct linop *op)
{
    struct cholesky *const cholesky = (struct cholesky *)op;
    const struct shape shape = whole_target(&op->layout).shape;
    cholesky->work =
        pool_vector(&op->vectors, supernodal_solve_work(&cholesky->factorisation.factor, shape), sizeof(double));
    if (op->layout.partition->blocks == 1)
        return STARCG_OK;
    cholesky->whole_in = pool_vector(&op->vectors, shape.rows * shape.columns, type_size(shape.type));
    cholesky->whole_out = pool_vector(&op->vectors, shape.rows * shape.columns, type_size(shape.type));
    return list_block_rows(cholesky);
}

static void solve(const struct cholesky *cholesky, starpu_data_handle_t scalars, starpu_data_handle_t in,
                  starpu_data_handle_t out)
{
    (cholesky->on_caller ? run_supernodal_solve
                         : submit_supernodal_solve)(whole_target(&cholesky->op.layout), &cholesky->factorisation.factor,
                                                    (struct supernodal_handles){scalars, in, cholesky->work, out});
}

static void apply(struct linop *op, const struct operands *operands)
{
    const struct cholesky *const cholesky = (const struct cholesky *)op;
    const struct vector_layout *const layout = &op->layout;
    if (layout->partition->blocks == 1) {
        solve(cholesky, operands->scalars, operands->in[0], operands->out[0]);
        return;
    }
    builder_store_scalings(layout->builder);
    builder_exchange(layout->builder);
    submit_gather(whole_target(layout), operands->in, layout->partition->blocks, cholesky->whole_in);
    solve(cholesky, operands->scalars, cholesky->whole_in, cholesky->whole_out);
    builder_exchange(layout->builder);
    EACH_BLOCK (*layout, block)
        submit_pack(block_target(layout, block), cholesky->block_rows[block], cholesky->whole_out,
                    operands->out[block]);
}

static void update(struct linop *op, starcg_keep keep)
{
    struct cholesky *const cholesky = (struct cholesky *)op;
    cholesky->factored = cholesky->factored && keep == STARCG_KEEP_PRECONDITIONER;
    if (keep != STARCG_KEEP_NOTHING)
        return;
    elimination_order_free(&cholesky->order);
    factorisation_free(&cholesky->factorisation);
}

const struct precond_type precond_cholesky = {
    .name = "cholesky",
    .does = &(const struct linop_functions){sizeof(struct cholesky), setup, reserve_work, apply, update, NULL},
    .needs = NEEDS_ENTRIES,
    .direct = true};

starcg_status cholesky_with_order(struct elimination_order *order, struct linop **op)
{
    struct cholesky *const cholesky = allocate_zeroed(1, sizeof *cholesky);
    if (cholesky == NULL)
        return STARCG_NO_MEMORY;
    cholesky->op.does = precond_cholesky.does;
    cholesky->order = *order;
    *order = (struct elimination_order){0};
    *op = &cholesky->op;
    return STARCG_OK;
}
