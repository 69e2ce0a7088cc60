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

starcg_status entry_sink_drain(struct entry_sink *sink, struct triplets *records, int64_t numbers, bool last)
{
    if (sink == NULL || (records->count < LEAST_DRAINED && !(last && sink->count > 0)))
        return STARCG_OK;
    const struct triplets rest = {.parts = (int32_t)numbers,
                                  .count = records->count - KEPT_RECORDS,
                                  .positions = records->positions + KEPT_RECORDS,
                                  .values = records->values + KEPT_RECORDS * numbers};
    for (int32_t i = 0; i < 2 * KEPT_RECORDS; i++) {
        sink->sought[i] =
            (struct position){records->positions[i / 2].row - i % 2, records->positions[i / 2].column - i % 2};
        for (int64_t at = 0; at < rest.count; at++)
            sink->seen[i] |= same_position(rest.positions[at], sink->sought[i]);
    }
    sink->extent = extent_of(entry_sink_extent(sink), &rest, 0, true);
    sink->count += rest.count;
    records->count = KEPT_RECORDS;
    return sink->take(sink->context, &rest);
}

bool entry_sink_saw(const struct entry_sink *sink, struct position position)
{
    bool seen = false;
    for (int32_t i = 0; sink != NULL && i < 2 * KEPT_RECORDS; i++)
        seen = seen || (sink->seen[i] && same_position(sink->sought[i], position));
    return seen;
}
