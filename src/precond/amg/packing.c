#include "precond/amg/packing.h"

#include "cuda/setup/setup.h"

#if WITH_CUDA
static void pack_on_gpu(struct engine *engine, struct engine *host, const struct rows *rows,
                        const struct packing_order *order, struct block_matrix *blocked)
{
    const int64_t chunks = chunk_count(rows->count);
    struct slicing call = {.rows = *rows, .type = order->type};
    int64_t totals[SLICING_PARTS];
    for (int32_t part = 0; part < SLICING_PARTS; part++)
        call.starts[part] = engine_take(engine, chunks + 1, sizeof(int64_t));
    if (engine_works(engine))
        cuda_slice_rows(&call);
    for (int32_t part = 0; part < SLICING_PARTS; part++)
        totals[part] = engine_scan(engine, call.starts[part], chunks);
    call.layout = (struct sell_layout){.long_rows = (int32_t)totals[SLICING_LONG_ROWS],
                                       .own = (int32_t)rows->cols,
                                       .rows = (int32_t)rows->count,
                                       .encodings = 1U << SELL_INDEXED};
    sell_place_parts(&call.layout, chunks, totals[SLICING_INDICES], totals[SLICING_VALUES], order->type);
    call.packed = engine_take_for_good(engine, (size_t)call.layout.bytes);
    if (call.packed != NULL) {
        cuda_slice_rows(&call);
        engine_wait(engine);
        engine_fail(host, block_matrix_adopt(order->rows, order->cols, &call.layout,
                                             (struct gpu_memory){call.packed, order->gpu_worker}, blocked));
    }
    for (int32_t part = 0; part < SLICING_PARTS; part++)
        engine_give(engine, call.starts[part]);
    engine_fail(host, engine->status);
}
#endif

void pack_rows(struct engine *engine, struct engine *host, const struct rows *rows, const struct packing_order *order,
               struct block_matrix *blocked)
{
    if (!engine_works(host))
        return;
#if WITH_CUDA
    if (engine->gpu >= 0 && order->rows->blocks == 1) {
        pack_on_gpu(engine, host, rows, order, blocked);
        return;
    }
#endif
    const struct csr matrix = engine_export_rows(engine, host, rows);
    const struct sell_source source = {
        .matrix = &matrix, .rows.begin = order->first_row, .type = order->type, .scale = 1, .irregular = true};
    if (engine_works(host))
        engine_fail(host,
                    block_matrix_create(order->builder, source, order->columns, order->rows, order->cols, blocked));
    if (engine != host)
        engine_give_rows(host,
                         &(struct rows){.starts = matrix.starts, .columns = matrix.columns, .values = matrix.values});
}
