/* SELL_INDEXED, and long rows: a column code for each value. */
#include "blocks/encodings/packer.h"

/* The CSR positions of a lane's first and last entry. Beyond the last, the lane is padded with zeros in its last
 * column. A lane without a row is all padding. */
struct lane {
    int64_t first, last;
};

static inline void put_reals(const struct sell_source *source, struct lane lane, int64_t width, bool single,
                             void *values)
{
    const double *const from = source->matrix->values, scale = source->scale;
    for (int64_t j = 0; j < width; j++) {
        const double value = lane.first + j <= lane.last ? scale * from[lane.first + j] : 0;
        set_vector_element(single ? STARCG_FLOAT : STARCG_DOUBLE, values, j * LANES, (starcg_scalar){value, 0});
    }
}

static void put_lane(const struct sell_source *source, struct lane lane, int64_t width, void *values)
{
    if (source->type == STARCG_FLOAT)
        put_reals(source, lane, width, true, values);
    else if (source->type == STARCG_DOUBLE)
        put_reals(source, lane, width, false, values);
    for (int64_t j = 0; type_is_complex(source->type) && j < width; j++)
        put_value(source, values, j * LANES, lane.first + j <= lane.last ? lane.first + j : -1);
}

static void find_codes(const struct sell_source *source, const struct lane *lanes, const struct sell_slice *slice,
                       int32_t *codes)
{
    const int32_t *const columns = source->matrix->columns, begin = (int32_t)source->ghosts->own.begin;
    const int64_t width = slice->width;
    for (int64_t l = 0; l < LANES; l++)
        for (int64_t j = 0; j < width; j++)
            codes[j * LANES + l] = columns[min64(lanes[l].first + j, lanes[l].last)] - begin;
    for (int64_t i = 0; slice->has_ghosts && i < width * LANES; i++)
        codes[i] = column_code(source->ghosts, (int64_t)codes[i] + begin);
}

void pack_indexed(const struct packer *packer, int64_t first, const uint8_t *order, int32_t rows, struct cursor *cursor,
                  struct sell_slice *slice)
{
    const struct sell_source *const source = packer->source;
    uint8_t places[LANES] = {0};
    struct lane lanes[LANES] = {0};
    struct range reach = {INT32_MAX, 0};
    memcpy(places, order, (size_t)rows);
    *slice = (struct sell_slice){.values = (uint32_t)cursor->values,
                                 .indices = put_indices(packer, cursor, places, sizeof places),
                                 .encoding = SELL_INDEXED,
                                 .rows = (uint8_t)rows};
    for (int32_t l = 0; l < rows; l++) {
        const int64_t *const starts = source->matrix->starts + first + order[l], length = starts[1] - starts[0];
        slice->short_rows += length <= LONG_ROW;
        if (length == 0 || length > LONG_ROW)
            continue;
        lanes[slice->filled++] = (struct lane){starts[0], starts[1] - 1};
        reach = (struct range){min64(reach.begin, source->matrix->columns[starts[0]]),
                               max64(reach.end, source->matrix->columns[starts[1] - 1] + 1)};
    }
    if (slice->filled == 0)
        return;
    slice->width = (uint8_t)(lanes->last + 1 - lanes->first);
    slice->has_ghosts = reach.begin < source->ghosts->own.begin || reach.end > source->ghosts->own.end;
    for (int32_t l = slice->filled; l < LANES; l++)
        lanes[l] = (struct lane){lanes->last + 1, lanes->last};
    for (int32_t l = 0; packer->packed != NULL && l < LANES; l++)
        put_lane(source, lanes[l], slice->width,
                 (char *)values_at(packer, cursor) + (size_t)l * type_size(source->type));
    cursor->values += slice->width;

    int32_t codes[LONG_ROW * LANES];
    const bool adjoin = !slice->has_ghosts && reach.end - reach.begin <= (int64_t)WINDOWS * WINDOW,
               searched = !adjoin && !source->irregular;
    if (packer->packed != NULL || searched)
        find_codes(source, lanes, slice, codes);
    if (adjoin)
        pack_adjoining_windows(packer, codes, (int32_t)(reach.begin - source->ghosts->own.begin), cursor, slice);
    else if (!searched || !pack_windows(packer, codes, cursor, slice))
        put_indices(packer, cursor, codes, (size_t)slice->width * LANES * sizeof *codes);
}

void pack_long_row(const struct packer *packer, int64_t row, struct cursor *cursor)
{
    const int64_t length = row_length(packer, row), slices = divide_up(length, LANES);
    if (packer->packed != NULL) {
        int32_t *const codes = (int32_t *)indices_at(packer, cursor);
        const int64_t first = packer->source->matrix->starts[row];
        for (int64_t j = 0; j < slices * LANES; j++) {
            put_value(packer->source, values_at(packer, cursor), j, j < length ? first + j : -1);
            codes[j] =
                column_code(packer->source->ghosts, packer->source->matrix->columns[first + min64(j, length - 1)]);
        }
        ((struct sell_long_row *)(packer->packed + packer->layout.long_rows_at))[cursor->long_rows] =
            (struct sell_long_row){(uint32_t)cursor->values, (uint32_t)cursor->indices,
                                   (int32_t)(row - packer->source->rows.begin), (int32_t)length};
    }
    cursor->values += slices;
    cursor->indices += slices * LANES * (int64_t)sizeof(int32_t) / INDEX_UNIT;
    cursor->long_rows++;
}
