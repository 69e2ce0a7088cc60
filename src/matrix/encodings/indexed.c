/* SELL_INDEXED, and long rows: a column code for each value. */
#include "matrix/encodings/packer.h"

/* Stores entry j of a row, if there are values to store to, and gives its column code. Past the row's end, that is a
 * zero on its last column. */
static inline int32_t put_padded(const struct sell_source *source, int64_t row, int64_t j, void *values, int64_t place)
{
    const int64_t at = source->matrix->starts[row] + j, last = source->matrix->starts[row + 1] - 1;
    if (values != NULL)
        put_value(source, values, place, at <= last ? at : -1);
    return column_code(source->ghosts, source->matrix->columns[min64(at, last)]);
}

void pack_indexed(const struct packer *packer, int64_t first, const uint8_t *order, int32_t rows, struct cursor *cursor,
                  struct sell_slice *slice)
{
    void *const values = packer->packed != NULL ? values_at(packer, cursor) : NULL;
    uint8_t places[LANES] = {0};
    int32_t codes[LONG_ROW * LANES], largest = 0;
    memcpy(places, order, (size_t)rows);
    *slice = (struct sell_slice){.values = (uint32_t)cursor->values,
                                 .indices = put_indices(packer, cursor, places, sizeof places),
                                 .encoding = SELL_INDEXED,
                                 .rows = (uint8_t)rows};
    for (int32_t lane = 0; lane < rows; lane++) {
        const int64_t length = row_length(packer, first + order[lane]);
        slice->short_rows += length <= LONG_ROW;
        slice->filled += length <= LONG_ROW && length > 0;
    }
    const int32_t width = slice->filled > 0 ? (int32_t)row_length(packer, first + order[0]) : 0;
    for (int32_t lane = 0; lane < LANES; lane++) {
        const bool idle = lane >= slice->filled; /* and then it repeats the first lane's last column */
        for (int32_t j = 0, place = lane; j < width; j++, place += LANES) {
            codes[place] =
                put_padded(packer->source, first + order[idle ? 0 : lane], idle ? LONG_ROW : j, values, place);
            largest = codes[place] > largest ? codes[place] : largest;
        }
    }
    slice->width = (uint8_t)width;
    slice->has_ghosts = largest >= own_columns(packer);
    cursor->values += width;
    if (!pack_windows(packer, codes, cursor, slice))
        put_indices(packer, cursor, codes, (size_t)width * LANES * sizeof *codes);
}

void pack_long_row(const struct packer *packer, int64_t row, struct cursor *cursor)
{
    const int64_t length = row_length(packer, row), slices = divide_up(length, LANES);
    if (packer->packed != NULL) {
        int32_t *const codes = (int32_t *)indices_at(packer, cursor);
        for (int64_t j = 0; j < slices * LANES; j++)
            codes[j] = put_padded(packer->source, row, j, values_at(packer, cursor), j);
        ((struct sell_long_row *)(packer->packed + packer->layout.long_rows_at))[cursor->long_rows] =
            (struct sell_long_row){(uint32_t)cursor->values, (uint32_t)cursor->indices,
                                   (int32_t)(row - packer->source->rows.begin), (int32_t)length};
    }
    cursor->values += slices;
    cursor->indices += slices * LANES * (int64_t)sizeof(int32_t) / INDEX_UNIT;
    cursor->long_rows++;
}
