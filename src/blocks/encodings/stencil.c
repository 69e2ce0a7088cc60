/* SELL_STENCIL: a chunk whose rows consist of a few taps. A tap is a column offset with a constant value. */
#include <math.h>

#include "blocks/encodings/packer.h"

struct stencil_taps {
    int32_t count, most;
    struct sell_tap list[MAX_WIDTH];
};

/* Whether the row equals the previous one, shifted right by one column. */
static bool repeats_previous(const struct csr *matrix, int64_t row)
{
    const int64_t begin = matrix->starts[row], length = matrix->starts[row + 1] - begin;
    int32_t differs = 0;
    if (length != begin - matrix->starts[row - 1])
        return false;
    for (int64_t at = begin; at < begin + length; at++)
        differs |= (matrix->columns[at] - matrix->columns[at - length] - 1) |
                   (matrix->values[at] != matrix->values[at - length]);
    return !differs;
}

/* Finds the tap with this offset and value, searching from *next, or inserts it. Gives NULL if there are too many
 * taps. */
static struct sell_tap *find_tap(struct stencil_taps *taps, int32_t *next, int32_t offset, double value)
{
    struct sell_tap *tap = taps->list + *next, *const end = taps->list + taps->count;
    while (tap < end && (tap->offset < offset || (tap->offset == offset && tap->value != value)))
        tap++;
    *next = (int32_t)(tap - taps->list);
    if (tap < end && tap->offset == offset)
        return tap;
    if (taps->count++ == taps->most)
        return NULL;
    memmove(tap + 1, tap, (size_t)(end - tap) * sizeof *tap);
    *tap = (struct sell_tap){.value = value, .offset = offset};
    return tap;
}

/* The mask of the lanes of slice s that come before row `end` of the chunk. */
static uint32_t lanes_below(int32_t end, int32_t s)
{
    return (uint32_t)(((uint64_t)1 << max64(0, min64(LANES, end - s * LANES))) - 1);
}

/* Adds the taps of the chunk's rows from `begin` to `end`, which are shifted copies of each other. */
static bool add_run(const struct sell_source *source, int64_t first, int32_t begin, int32_t end,
                    struct stencil_taps *taps)
{
    const struct csr *const matrix = source->matrix;
    const struct range own = source->ghosts->own;
    const int64_t *const starts = matrix->starts + first + begin;
    uint32_t masks[CHUNK_SLICES];
    int32_t next = 0;
    if (starts[1] - starts[0] > LONG_ROW)
        return false;
    for (int32_t s = 0; s < CHUNK_SLICES; s++)
        masks[s] = lanes_below(end, s) & ~lanes_below(begin, s);
    for (int64_t at = starts[0]; at < starts[1]; at++) {
        const double exact = source->scale * matrix->values[at],
                     value = type_is_single(source->type) ? (float)exact : exact;
        const int64_t column = matrix->columns[at];
        if (!isfinite(value) || column < own.begin || column + end - begin > own.end)
            return false;
        struct sell_tap *const tap =
            find_tap(taps, &next, (int32_t)(column - own.begin - (first + begin - source->rows.begin)), value);
        if (tap == NULL)
            return false;
        for (int32_t s = 0; s < CHUNK_SLICES; s++)
            tap->masks[s] |= masks[s];
    }
    return true;
}

bool pack_stencil(const struct packer *packer, int64_t first, int32_t rows, struct cursor *cursor,
                  struct sell_slice *slices)
{
    const struct csr *const matrix = packer->source->matrix;
    struct stencil_taps taps;
    taps.count = 0;
    taps.most = affordable_taps(matrix->starts[first + rows] - matrix->starts[first], rows);
    if (matrix->parts != 1)
        return false;
    for (int32_t begin = 0, end = 0; begin < rows; begin = end) {
        for (end++; end < rows && repeats_previous(matrix, first + end);)
            end++;
        if (!add_run(packer->source, first, begin, end, &taps))
            return false;
    }
    const uint32_t indices = put_pattern(packer, cursor, taps.list, (size_t)taps.count * sizeof *taps.list);
    for (int32_t start = 0; start < rows; start += LANES)
        slices[start / LANES] = plain_slice(SELL_STENCIL, taps.count, (int32_t)min64(LANES, rows - start), indices);
    return true;
}
