#include "io/entry_sink.h"

enum { LEAST_DRAINED = 1 << 16 };

struct extent extent_of(struct extent extent, const struct triplets *entries, int64_t first, bool has_columns)
{
    for (int64_t i = first; i < entries->count; i++) {
        const struct position at = entries->positions[i];
        extent = (struct extent){min64(extent.least, has_columns ? min64(at.row, at.column) : at.row),
                                 max64(extent.last_row, at.row), max64(extent.last_column, at.column)};
    }
    return extent;
}

static bool same_position(struct position first, struct position second)
{
    return first.row == second.row && first.column == second.column;
}

starcg_status outlet_drain(struct outlet *outlet, struct triplets *records, int64_t numbers, bool last)
{
    if (outlet == NULL || (records->count < LEAST_DRAINED && !(last && outlet->count > 0)))
        return STARCG_OK;
    const struct triplets rest = {.parts = (int32_t)numbers,
                                  .count = records->count - KEPT_RECORDS,
                                  .positions = records->positions + KEPT_RECORDS,
                                  .values = records->values + KEPT_RECORDS * numbers};
    for (int32_t i = 0; i < 2 * KEPT_RECORDS; i++) {
        outlet->sought[i] =
            (struct position){records->positions[i / 2].row - i % 2, records->positions[i / 2].column - i % 2};
        for (int64_t at = 0; at < rest.count; at++)
            outlet->seen[i] |= same_position(rest.positions[at], outlet->sought[i]);
    }
    outlet->extent = extent_of(outlet_extent(outlet), &rest, 0, true);
    outlet->count += rest.count;
    records->count = KEPT_RECORDS;
    return outlet->take(outlet->context, &rest);
}

bool outlet_saw(const struct outlet *outlet, struct position position)
{
    bool seen = false;
    for (int32_t i = 0; outlet != NULL && i < 2 * KEPT_RECORDS; i++)
        seen = seen || (outlet->seen[i] && same_position(outlet->sought[i], position));
    return seen;
}
