#include "io/formats/binary.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/resources.h"

enum { NUMBER_GRAIN = 1 << 18 };

struct conversion {
    struct binary from;
    double *to;
};

static void convert(void *context, int64_t begin, int64_t end)
{
    const struct conversion conversion = *(const struct conversion *)context;
    for (int64_t i = begin; i < end; i++)
        conversion.to[i] = binary_real(conversion.from, i);
}

starcg_status reserve_entries(int32_t parts, int64_t count, bool with_positions, struct triplets *entries)
{
    entries->parts = parts;
    entries->position_capacity = with_positions ? count : 0;
    entries->value_capacity = count * entries->parts;
    TRY(check_memory(8 * (double)(entries->position_capacity + entries->value_capacity), "reading the entries"));
    entries->positions = allocate(entries->position_capacity, sizeof *entries->positions);
    entries->values = allocate(entries->value_capacity, sizeof(double));
    if (entries->positions == NULL || entries->values == NULL)
        return STARCG_NO_MEMORY;
    entries->count = count;
    return STARCG_OK;
}

starcg_status binary_to_entries(struct binary values, int64_t count, bool with_positions, struct triplets *entries)
{
    TRY(reserve_entries(binary_parts(values), count, with_positions, entries));
    parallel_for(count * entries->parts, NUMBER_GRAIN, convert, &(struct conversion){values, entries->values});
    return STARCG_OK;
}

starcg_status place_entry(const char *name, struct triplets *entries, int64_t first, int64_t at, int64_t row,
                          int64_t column)
{
    if (row < 0 || row >= entries->rows || column < 0 || column >= entries->cols)
        return FAIL(STARCG_INVALID,
                    "%s: entry %" PRId64 ": expected 0-based indices in a matrix of %" PRId64 " x %" PRId64
                    ", found (%" PRId64 ", %" PRId64 ")",
                    name, at + 1, entries->rows, entries->cols, row, column);
    entries->positions[at - first] = (struct position){(int32_t)row, (int32_t)column};
    return STARCG_OK;
}

starcg_status check_starts(const char *name, struct binary starts, int64_t lines, int64_t count)
{
    bool ordered = binary_integer(starts, 0) == 0 && binary_integer(starts, lines) == count;
    for (int64_t line = 0; line < lines; line++)
        ordered = ordered && binary_integer(starts, line) <= binary_integer(starts, line + 1);
    return ordered ? STARCG_OK
                   : FAIL(STARCG_INVALID, "%s: expected offsets (indptr) that rise from 0 to %" PRId64 ", found others",
                          name, count);
}

starcg_status place_blocks(const char *name, struct block_rows blocks, struct range own, struct triplets *entries)
{
    const int64_t size = blocks.height * blocks.width;
    TRY(check_starts(name, blocks.starts, blocks.lines, blocks.count));
    for (int64_t line = 0, block = 0; line < blocks.lines; line++)
        for (const int64_t end = min64(binary_integer(blocks.starts, line + 1), own.end) - own.begin; block < end;
             block++) {
            const int64_t column = max64(-1, min64(binary_integer(blocks.columns, block), INT32_MAX));
            for (int64_t i = 0; i < size; i++) {
                const int64_t down = i / blocks.width, across = i % blocks.width,
                              at = blocks.by_rows ? block * size + i
                                                  : block + (own.end - own.begin) * (down + across * blocks.height);
                TRY(place_entry(name, entries, own.begin * size, own.begin * size + at, line * blocks.height + down,
                                column * blocks.width + across));
            }
        }
    return STARCG_OK;
}
