#include "precond/amg/padding.h"

#include "base/error.h"
#include "base/memory.h"
#include "precond/amg/spectrum.h"

/* The adjoint of the matrix whose columns are renamed, into a range of `cols`. */
static struct rows renamed_adjoint(struct engine *engine, struct rows rows, const int32_t *names, int64_t cols)
{
    const struct renaming call = {rows.columns, names, engine_take(engine, rows.entries, sizeof(int32_t))};
    engine_run(engine, PASS_rename_column, &call, rows.entries);
    rows.columns = call.to;
    rows.cols = cols;
    const struct rows adjoint = engine_adjoint(engine, &rows);
    engine_give(engine, call.to);
    return adjoint;
}

/* Gives the number of slots. Nodes are numbered in the order of their first rows. */
static int64_t find_slots(struct engine *engine, struct padding *call)
{
    const int64_t rows = call->a.count;
    call->places = engine_take(engine, rows, sizeof *call->places);
    call->continues = engine_take(engine, rows, sizeof *call->continues);
    call->unknowns = engine_take(engine, rows, sizeof *call->unknowns);
    call->guesses = engine_take(engine, rows, sizeof *call->guesses);
    call->nodes_before = engine_take(engine, rows + 1, sizeof *call->nodes_before);
    call->slots = engine_take(engine, rows, sizeof *call->slots);
    engine_run(engine, PASS_invert_order, call, rows);
    engine_run(engine, PASS_compare_patterns, call, rows);
    engine_run(engine, PASS_cut_run, call, rows);
    const int64_t slots = engine_scan(engine, call->nodes_before, rows) * call->size;
    if (slots > INT32_MAX)
        engine_fail(engine, FAIL(STARCG_INVALID, "amg takes up to %d unknowns, with those that were removed from nodes",
                                 INT32_MAX));
    call->rows_of_slots = engine_take(engine, slots, sizeof *call->rows_of_slots);
    call->translations = engine_take(engine, slots * call->size * call->a.parts, sizeof(double));
    for (int32_t round = 0; round < 2; round++) {
        int8_t *const before = call->unknowns;
        engine_run(engine, PASS_assign_slots, call, rows);
        call->unknowns = call->guesses;
        call->guesses = before;
    }
    engine_give(engine, call->guesses);
    engine_give(engine, call->places);
    engine_give(engine, call->continues);
    engine_give(engine, call->unknowns);
    return slots;
}

void pad_level(struct engine *engine, const struct draft_level *level, const struct partition *partition,
               const int32_t *order, const struct geometry *geometry, struct padded_level *padded)
{
    const struct rows *const a = &level->strength.a;
    const int32_t node_size = geometry->padded_size;
    struct padding call = {.a = *a,
                           .size = node_size,
                           .by_unknown = geometry->by_unknown,
                           .order = engine_import(engine, order, a->count, sizeof *order)};
    const int64_t slots = find_slots(engine, &call);
    const struct rows half = renamed_adjoint(engine, *a, call.slots, slots),
                      whole = renamed_adjoint(engine, half, call.slots, slots);
    int64_t *const starts = allocate_zeroed(partition->blocks + 1, sizeof *starts);
    *padded = (struct padded_level){.draft = *level,
                                    .partition = {.blocks = partition->blocks, .starts = starts},
                                    .rows_of_slots = call.rows_of_slots,
                                    .rows = a->count};
    engine_fail(engine, starts != NULL ? index_map_identity(slots, &padded->map) : STARCG_NO_MEMORY);
    for (int32_t block = 0; starts != NULL && engine_works(engine) && block <= partition->blocks; block++) {
        starts[block] = partition->starts[block] / node_size;
        if (!geometry->by_unknown)
            engine_copy_out(engine, starts + block, call.nodes_before + partition->starts[block], sizeof *starts);
        starts[block] *= node_size;
    }
    engine_give_rows(engine, &half);
    engine_give(engine, call.order);
    engine_give(engine, call.nodes_before);
    engine_give(engine, call.slots);
    padded->draft.map = &padded->map;
    padded->draft.node_size = padded->draft.nullspace_size = node_size;
    padded->draft.near_nullspace = call.translations;
    padded->draft.strength = measure_strength(engine, (struct view){&padded->map, 1}, &whole,
                                              (struct strength_rules){.levelled = level->levelled}, NULL);
}

/* An empty row is not interpolated, so R has no entry in its column. */
void unpad_coarsening(struct engine *engine, const struct padded_level *padded, struct coarsening *coarsening)
{
    engine_give_rows(engine, &coarsening->p);
    coarsening->p = renamed_adjoint(engine, coarsening->r, padded->rows_of_slots, padded->rows);
    engine_give_rows(engine, &coarsening->r);
    coarsening->r = engine_adjoint(engine, &coarsening->p);
    index_map_free(&coarsening->r_columns);
    engine_fail(engine, index_map_identity(padded->rows, &coarsening->r_columns));
}

void padded_level_free(struct engine *engine, struct padded_level *padded)
{
    strength_give(engine, &padded->draft.strength);
    engine_give_rows(engine, &padded->draft.strength.a);
    engine_give(engine, padded->draft.near_nullspace);
    engine_give(engine, padded->rows_of_slots);
    partition_free(&padded->partition);
    index_map_free(&padded->map);
}
