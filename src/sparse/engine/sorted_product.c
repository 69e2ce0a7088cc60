/* A sparse matrix-matrix product by expansion, sorting and compression (Bell, Dalton and Olson, 2012). */
#include "sparse/engine/engine.h"

/* Turns the counts in call.offsets into offsets, and fills the new matrix by `pass`. */
static struct rows regroup(struct engine *engine, struct regrouping call, enum pass pass, int64_t cols)
{
    call.to = engine_start_rows(engine, call.from.count, cols, call.from.parts);
    call.to.entries = engine_scan(engine, call.offsets, call.from.entries);
    call.to.columns = engine_take(engine, call.to.entries, sizeof(int32_t));
    call.to.values = engine_take(engine, call.to.entries * call.to.parts, sizeof(double));
    engine_run(engine, pass, &call, call.from.entries);
    engine_run(engine, PASS_move_start, &call, call.from.count + 1);
    engine_give(engine, call.offsets);
    return call.to;
}

struct rows engine_sort_rows(struct engine *engine, const struct rows *rows)
{
    const struct rows adjoint = engine_adjoint(engine, rows);
    engine_give_rows(engine, rows);
    const struct rows sorted = engine_adjoint(engine, &adjoint);
    engine_give_rows(engine, &adjoint);
    return sorted;
}

struct rows engine_sorted_product(struct engine *engine, const struct rows *a, const struct rows *b)
{
    struct regrouping call = {
        .from = *a, .factor = *b, .offsets = engine_take(engine, a->entries + 1, sizeof(int64_t))};
    engine_run(engine, PASS_count_terms, &call, a->entries);
    const struct rows terms = regroup(engine, call, PASS_expand_terms, b->cols);
    call.from = engine_sort_rows(engine, &terms);
    call.offsets = engine_take(engine, terms.entries + 1, sizeof(int64_t));
    engine_run(engine, PASS_mark_new_column, &call, terms.entries);
    engine_run(engine, PASS_mark_new_row, &call, terms.count);
    const struct rows product = regroup(engine, call, PASS_sum_terms, b->cols);
    engine_give_rows(engine, &call.from);
    return product;
}
