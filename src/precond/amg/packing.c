#include "precond/amg/packing.h"

#include "blocks/gpu_pack.h"

void pack_rows(struct engine *engine, struct engine *host, const struct rows *rows, const struct packing_order *order,
               struct block_matrix *blocked)
{
    if (!engine_works(host))
        return;
    if (engine->gpu >= 0 && order->rows->blocks == 1) {
        block_matrix_pack_on_gpu(engine, order->gpu_worker, &(struct gpu_source){*rows, order->type, false, true},
                                 order->rows, order->cols, blocked);
        engine_fail(host, engine->status);
        return;
    }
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
