#include "linop/stored.h"

#include "base/error.h"
#include "base/memory.h"
#include "blocks/gpu_pack.h"
#include "runtime/starpu/runtime.h"
#include "sparse/engine/engine.h"
#include "sparse/gpu_rows.h"

struct shared_matrix *shared_matrix_hold(struct shared_matrix *shared)
{
    shared->holders++;
    return shared;
}

void shared_matrix_release(struct shared_matrix *shared)
{
    if (shared == NULL || --shared->holders > 0)
        return;
    block_matrix_free(&shared->matrix);
    free(shared);
}

static starcg_status pack_on_gpu(const struct linop_source *source, struct block_matrix *blocked)
{
    const int32_t worker = packing_worker(source);
    struct gpu_source rows = {source->on_gpu->rows, source->layout.type, source->diagonal->exactly_hermitian, false};
    struct engine engine = engine_on_worker(worker, INFINITY);
    rows.rows.scale = source->scale;
    block_matrix_pack_on_gpu(&engine, worker, &rows, source->layout.partition, source->layout.partition, blocked);
    return engine_close(&engine);
}

/* The cores stand in for a GPU that lacks the room. */
static starcg_status pack(const struct linop_source *source, struct block_matrix *blocked)
{
    const struct sell_source rows = {.matrix = &source->matrix->csr,
                                     .rows = own_range(source->matrix),
                                     .type = source->layout.type,
                                     .scale = source->scale,
                                     .symmetric = source->diagonal->exactly_hermitian,
                                     .consumed = source->consumed};
    if (packing_worker(source) >= 0) {
        const starcg_status status = pack_on_gpu(source, blocked);
        if (status != STARCG_NO_MEMORY || blocked->blocks != NULL)
            return status;
    }
    TRY(matrix_fetch(source->matrix));
    return block_matrix_create(source->layout.builder, rows, map_of(source->matrix), source->layout.partition,
                               source->layout.partition, blocked);
}

/* StarPU's workers rest between the packing's loops. */
static starcg_status setup(struct linop *op, const struct linop_source *source)
{
    struct stored_operator *const stored = op->stored = (struct stored_operator *)op;
    if (stored->shared != NULL)
        return STARCG_OK;
    if ((stored->shared = allocate_zeroed(1, sizeof *stored->shared)) == NULL)
        return STARCG_NO_MEMORY;
    stored->matrix = &shared_matrix_hold(stored->shared)->matrix;
    stored->halo_count = 1;
    runtime_leave();
    const starcg_status status = pack(source, &stored->shared->matrix);
    runtime_enter();
    return status;
}

static void create_halos(struct pool *pool, struct stored_operator *stored)
{
    for (int32_t i = 0; i < stored->halo_count; i++)
        stored->halos[i] = halo_create(pool, stored->matrix, &stored->op.layout);
}

static starcg_status reserve_halos(struct linop *op)
{
    create_halos(&op->vectors, op->stored);
    return STARCG_OK;
}

static block_vector ghosts_of(struct stored_operator *stored, const struct operands *operands)
{
    if (operands->ghosts != NULL)
        return operands->ghosts;
    const struct halo *const halo = &stored->halos[stored->turn];
    stored->turn = (stored->turn + 1) % stored->halo_count;
    export_boundaries(&stored->op.layout, stored->matrix, halo, operands->in);
    import_boundaries(&stored->op.layout, stored->matrix, halo);
    return halo->ghosts;
}

static struct product_handles handles_of(const struct stored_operator *stored, const struct operands *operands,
                                         block_vector ghosts, int32_t block)
{
    return (struct product_handles){.scalars = operands->scalars,
                                    .matrix = stored->matrix->blocks[block].packed,
                                    .values = block_of(stored->values, block),
                                    .x = operands->in[block],
                                    .ghosts = ghosts[block],
                                    .y = operands->out[block]};
}

static void apply(struct linop *op, const struct operands *operands)
{
    block_vector ghosts = ghosts_of(op->stored, operands);
    EACH_BLOCK (op->layout, block)
        submit_spmv(block_target(&op->layout, block), &op->stored->matrix->blocks[block].layout,
                    handles_of(op->stored, operands, ghosts, block), sums_of(operands->sums, block));
}

void stored_relax(struct stored_operator *stored, const struct operands *operands, struct relaxation by, block_vector b,
                  block_vector weights)
{
    block_vector ghosts = ghosts_of(stored, operands);
    EACH_BLOCK (stored->op.layout, block)
        submit_relax(block_target(&stored->op.layout, block), &stored->matrix->blocks[block].layout,
                     handles_of(stored, operands, ghosts, block), by, block_of(b, block), block_of(weights, block));
}

void stored_multiply(struct stored_operator *stored, const struct operands *operands, struct linear factors,
                     block_vector addend)
{
    block_vector ghosts = ghosts_of(stored, operands);
    EACH_BLOCK (stored->op.layout, block)
        submit_scaled_spmv(block_target(&stored->op.layout, block), &stored->matrix->blocks[block].layout,
                           handles_of(stored, operands, ghosts, block), factors, block_of(addend, block));
}

static void update(struct linop *op, starcg_keep keep)
{
    struct stored_operator *const stored = (struct stored_operator *)op;
    if (keep == STARCG_KEEP_PRECONDITIONER)
        return;
    shared_matrix_release(stored->shared);
    stored->shared = NULL;
    stored->matrix = NULL;
}

const struct linop_functions stored_functions = {
    sizeof(struct stored_operator), setup, reserve_halos, apply, update, NULL};

void stored_view(struct pool *pool, const struct block_matrix *matrix, block_vector values, int32_t halo_count,
                 struct vector_layout layout, struct stored_operator *stored)
{
    *stored = (struct stored_operator){.op = {.does = &stored_functions, .layout = layout, .stored = stored},
                                       .matrix = matrix,
                                       .values = values,
                                       .halo_count = matrix->blocks != NULL ? halo_count : 0};
    create_halos(pool, stored);
}
