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

starcg_status binary_to_entries(struct binary values, int64_t count, bool with_positions, struct triplets *entries)
{
    entries->parts = binary_parts(values);
    entries->position_capacity = with_positions ? count : 0;
    entries->value_capacity = count * entries->parts;
    TRY(check_memory(8 * (double)(entries->position_capacity + entries->value_capacity), "reading the entries"));
    entries->positions = allocate(entries->position_capacity, sizeof *entries->positions);
    entries->values = allocate(entries->value_capacity, sizeof(double));
    if (entries->positions == NULL || entries->values == NULL)
        return STARCG_NO_MEMORY;
    entries->count = count;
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
