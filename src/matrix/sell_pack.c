/* Each chunk is packed twice, by the same code: once only to count its bytes, then, at its place, to write them. */
#include "matrix/sell_pack.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"

enum { PART_ALIGNMENT = 256, CHUNK_GRAIN = 16 };

/* How far packing has come in each part: in 32 values, in INDEX_UNITs and in rows. */
struct cursor {
    int64_t values, indices, long_rows;
};

struct packer {
    const struct sell_source *source;
    struct cursor *cursors; /* of each chunk: first its sizes, then its start */
    uint8_t *packed;        /* NULL while counting */
    const struct sell_layout *layout;
};

static int64_t row_length(const struct packer *packer, int64_t row)
{
    return packer->source->matrix->starts[row + 1] - packer->source->matrix->starts[row];
}

static void *values_at(const struct packer *packer, const struct cursor *cursor)
{
    return packer->packed + packer->layout->values_at +
           cursor->values * LANES * (int64_t)type_size(packer->source->type);
}

static uint8_t *indices_at(const struct packer *packer, const struct cursor *cursor)
{
    return packer->packed + packer->layout->indices_at + cursor->indices * INDEX_UNIT;
}

/* Stores entry `at` of the matrix, or zero for a negative one. */
static inline void put_value(const struct sell_source *source, void *values, int64_t place, int64_t at)
{
    const struct entry value = at >= 0 ? csr_value(source->matrix, at) : (struct entry){0, 0};
    set_vector_element(source->type, values, place, (struct entry){source->scale * value.re, source->scale * value.im});
}

/* Stores entry j of a row with its column code; past the row's end, a zero on its last column. */
static inline int32_t put_padded(const struct packer *packer, int64_t row, int64_t j, void *values, int64_t place)
{
    const starcg_matrix *const matrix = packer->source->matrix;
    const int64_t at = matrix->starts[row] + j, last = matrix->starts[row + 1] - 1;
    put_value(packer->source, values, place, at <= last ? at : -1);
    return column_code(packer->source->ghosts, matrix->columns[min64(at, last)]);
}

/* Whether 32 rows are copies of the first, each shifted by one column, and have no ghosts: most of a stencil. */
static bool is_banded(const struct packer *packer, int64_t first)
{
    const int64_t *const starts = packer->source->matrix->starts + first, width = starts[1] - starts[0];
    const int32_t *const columns = packer->source->matrix->columns + starts[0];
    const struct range own = packer->source->ghosts->own;
    int32_t differs = 0;
    for (int64_t lane = 1; lane < LANES; lane++)
        differs |= starts[lane + 1] - starts[lane] != width;
    if (differs || width == 0)
        return false;
    for (int64_t i = width; i < LANES * width; i++)
        differs |= columns[i] - columns[i - width] - 1;
    return !differs && columns[0] >= own.begin && columns[LANES * width - 1] < own.end;
}

/* Merges the rows' entries into diagonals. Gives their number, or -1 if that would exceed `most`. */
static int32_t find_diagonals(const struct packer *packer, int64_t first, int32_t rows, int32_t most,
                              struct sell_diagonal *diagonals)
{
    const struct ghosts *const ghosts = packer->source->ghosts;
    const int64_t *const starts = packer->source->matrix->starts + first, own = ghosts->own.end - ghosts->own.begin;
    const int32_t *const columns = packer->source->matrix->columns;
    int32_t count = 0;
    if (rows == LANES && is_banded(packer, first)) {
        for (int64_t at = starts[0]; at < starts[1]; at++)
            diagonals[count++] = (struct sell_diagonal){column_code(ghosts, columns[at]), UINT32_MAX};
        return count;
    }
    int64_t next[LANES];
    int32_t offsets[LANES]; /* of each lane's next entry; INT32_MAX past its last */
    for (int32_t lane = 0; lane < LANES; lane++) {
        next[lane] = lane < rows ? starts[lane] : 0;
        offsets[lane] = lane < rows && next[lane] < starts[lane + 1] ? columns[next[lane]] - lane : INT32_MAX;
    }
    for (;; count++) {
        int32_t least = INT32_MAX;
        for (int32_t lane = 0; lane < LANES; lane++)
            least = offsets[lane] < least ? offsets[lane] : least;
        if (least == INT32_MAX || count == most)
            return least == INT32_MAX ? count : -1;
        struct sell_diagonal diagonal = {0, 0};
        bool is_ghost = false;
        for (int32_t lane = 0; lane < rows; lane++) {
            if (offsets[lane] != least)
                continue;
            const int32_t code = column_code(ghosts, least + lane);
            if (diagonal.mask == 0) {
                diagonal.first = code - lane;
                is_ghost = code >= own;
            } else if (code - lane != diagonal.first || (code >= own) != is_ghost) {
                continue;
            }
            diagonal.mask |= 1U << lane;
            offsets[lane] = ++next[lane] < starts[lane + 1] ? columns[next[lane]] - lane : INT32_MAX;
        }
        diagonals[count] = diagonal;
    }
}

/* Packs consecutive rows as diagonals, if that takes no more bytes than their entries with a column code each. */
static bool pack_diagonals(const struct packer *packer, int64_t first, int32_t rows, struct cursor *cursor,
                           struct sell_slice *slice)
{
    const struct sell_source *const source = packer->source;
    const int64_t *const starts = source->matrix->starts + first, size = (int64_t)type_size(source->type);
    int64_t longest = 0;
    for (int32_t lane = 0; lane < rows; lane++)
        longest = max64(longest, starts[lane + 1] - starts[lane]);
    const int64_t affordable = ((starts[rows] - starts[0]) * (size + 4) + LANES) / (LANES * size + 8);
    struct sell_diagonal diagonals[UINT8_MAX + 1] = {{0, 0}};
    const int32_t most = (int32_t)min64(affordable, UINT8_MAX);
    const int32_t width = longest <= min64(LONG_ROW, most) ? find_diagonals(packer, first, rows, most, diagonals) : -1;
    if (width < 0)
        return false;
    const int64_t units = divide_up(width * (int64_t)sizeof *diagonals, INDEX_UNIT);
    *slice = (struct sell_slice){(uint32_t)cursor->values,
                                 (uint32_t)cursor->indices,
                                 SELL_DIAGONALS,
                                 (uint8_t)width,
                                 (uint8_t)rows,
                                 (uint8_t)rows,
                                 (uint8_t)rows,
                                 0};
    if (packer->packed != NULL) {
        void *const values = values_at(packer, cursor);
        memcpy(indices_at(packer, cursor), diagonals, (size_t)units * INDEX_UNIT);
        for (int32_t lane = 0; lane < LANES; lane++) {
            int64_t at = lane < rows ? starts[lane] : 0;
            for (int64_t j = 0; j < width; j++)
                put_value(source, values, j * LANES + lane, diagonals[j].mask >> lane & 1 ? at++ : -1);
        }
    }
    cursor->values += width;
    cursor->indices += units;
    return true;
}

/* Packs the chunk's rows that `order` lists, which sort_by_length has ordered. */
static void pack_indexed(const struct packer *packer, int64_t chunk_row, const uint8_t *order, int32_t rows,
                         struct cursor *cursor, struct sell_slice *slice)
{
    *slice = (struct sell_slice){.values = (uint32_t)cursor->values,
                                 .indices = (uint32_t)cursor->indices,
                                 .encoding = SELL_INDEXED,
                                 .rows = (uint8_t)rows};
    for (int32_t lane = 0; lane < rows; lane++) {
        const int64_t length = row_length(packer, chunk_row + order[lane]);
        slice->short_rows += length <= LONG_ROW;
        slice->filled += length <= LONG_ROW && length > 0;
    }
    slice->width = slice->filled > 0 ? (uint8_t)row_length(packer, chunk_row + order[0]) : 0;
    if (packer->packed != NULL) {
        uint8_t *const indices = indices_at(packer, cursor);
        int32_t *const codes = (int32_t *)(indices + LANES);
        void *const values = values_at(packer, cursor);
        memset(indices, 0, LANES);
        memcpy(indices, order, (size_t)rows);
        for (int32_t lane = 0; lane < LANES; lane++)
            for (int64_t j = 0, place = lane; j < slice->width; j++, place += LANES) {
                /* A lane with nothing here repeats the first one's columns. */
                const bool idle = lane >= slice->filled;
                codes[place] =
                    put_padded(packer, chunk_row + order[idle ? 0 : lane], idle ? LONG_ROW : j, values, place);
                slice->has_ghosts |= codes[place] >= packer->layout->own;
            }
    }
    cursor->values += slice->width;
    cursor->indices += (LANES + (int64_t)slice->width * LANES * (int64_t)sizeof(int32_t)) / INDEX_UNIT;
}

static void pack_long_row(const struct packer *packer, int64_t row, struct cursor *cursor)
{
    const int64_t length = row_length(packer, row), slices = divide_up(length, LANES);
    if (packer->packed != NULL) {
        int32_t *const codes = (int32_t *)indices_at(packer, cursor);
        for (int64_t j = 0; j < slices * LANES; j++)
            codes[j] = put_padded(packer, row, j, values_at(packer, cursor), j);
        ((struct sell_long_row *)(packer->packed + packer->layout->long_rows_at))[cursor->long_rows] =
            (struct sell_long_row){(uint32_t)cursor->values, (uint32_t)cursor->indices,
                                   (int32_t)(row - packer->source->rows.begin), (int32_t)length};
    }
    cursor->values += slices;
    cursor->indices += slices * LANES * (int64_t)sizeof(int32_t) / INDEX_UNIT;
    cursor->long_rows++;
}

/* A stable counting sort: short rows by falling length, down to the empty ones, and then the long ones. */
static void sort_by_length(const struct packer *packer, int64_t chunk_row, const uint8_t *rows, int32_t count,
                           uint8_t *order)
{
    int32_t places[LONG_ROW + 3] = {0}, keys[CHUNK];
    for (int32_t i = 0; i < count; i++) {
        const int64_t length = row_length(packer, chunk_row + rows[i]);
        keys[i] = length > LONG_ROW ? LONG_ROW + 1 : (int32_t)(LONG_ROW - length);
        places[keys[i] + 1]++;
    }
    for (int32_t key = 0; count > 0 && key <= LONG_ROW; key++)
        places[key + 1] += places[key];
    for (int32_t i = 0; i < count; i++)
        order[places[keys[i]]++] = rows[i];
}

/* Slices that can be diagonals keep their rows. The other rows are sorted, and fill the other slices. */
static void pack_chunk(const struct packer *packer, int64_t chunk, struct cursor *cursor)
{
    const int64_t first = packer->source->rows.begin + chunk * CHUNK,
                  rows = min64(CHUNK, packer->source->rows.end - first);
    struct sell_slice slices[CHUNK_SLICES] = {{0}};
    uint8_t others[CHUNK], order[CHUNK];
    int32_t count = 0, places[CHUNK_SLICES];
    for (int32_t start = 0; start < rows; start += LANES) {
        const int32_t lanes = (int32_t)min64(LANES, rows - start);
        if (pack_diagonals(packer, first + start, lanes, cursor, &slices[start / LANES]))
            continue;
        places[count / LANES] = start / LANES;
        for (int32_t lane = 0; lane < lanes; lane++)
            others[count++] = (uint8_t)(start + lane);
    }
    sort_by_length(packer, first, others, count, order);
    for (int32_t start = 0; start < count; start += LANES)
        pack_indexed(packer, first, order + start, (int32_t)min64(LANES, count - start), cursor,
                     &slices[places[start / LANES]]);
    for (int32_t i = 0; i < count; i++)
        if (row_length(packer, first + others[i]) > LONG_ROW)
            pack_long_row(packer, first + others[i], cursor);
    if (packer->packed != NULL)
        memcpy(packer->packed + chunk * (int64_t)sizeof slices, slices, sizeof slices);
}

static void pack_chunks(void *context, int64_t begin, int64_t end)
{
    const struct packer *const packer = context;
    for (int64_t chunk = begin; chunk < end; chunk++)
        pack_chunk(packer, chunk, &packer->cursors[chunk]);
}

/* Turns the chunks' sizes into their starts, and gives the totals. */
static struct cursor add_up(struct cursor *cursors, int64_t chunks)
{
    struct cursor total = {0, 0, 0};
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
        const struct cursor size = cursors[chunk];
        cursors[chunk] = total;
        total =
            (struct cursor){total.values + size.values, total.indices + size.indices, total.long_rows + size.long_rows};
    }
    return total;
}

static int64_t aligned(int64_t bytes)
{
    return divide_up(bytes, PART_ALIGNMENT) * PART_ALIGNMENT;
}

double sell_estimate(const starcg_matrix *matrix, starcg_type type)
{
    enum { SAMPLE = 64 };
    const struct ghosts none = {.own = {0, matrix->cols}};
    const struct sell_source source = {.matrix = matrix, .type = type, .rows = {0, matrix->rows}, .ghosts = &none};
    const struct packer packer = {.source = &source};
    const int64_t chunks = chunk_count(matrix->rows), taken = min64(SAMPLE, chunks);
    struct cursor total = {0, 0, 0};
    int64_t entries = 0;
    for (int64_t i = 0; i < taken; i++) {
        const int64_t chunk = i * chunks / taken + i * 7919 % (chunks / taken);
        pack_chunk(&packer, chunk, &total);
        entries += matrix->starts[min64((chunk + 1) * CHUNK, matrix->rows)] - matrix->starts[chunk * CHUNK];
    }
    const int64_t bytes = total.values * LANES * (int64_t)type_size(type) + total.indices * INDEX_UNIT;
    return (double)bytes / (double)max64(entries, 1) * (double)matrix->starts[matrix->rows] +
           (double)(chunks * CHUNK_SLICES) * sizeof(struct sell_slice);
}

starcg_status sell_pack(const struct sell_source *source, struct sell_layout *layout, void **packed)
{
    const int64_t rows = source->rows.end - source->rows.begin, chunks = chunk_count(rows);
    struct packer packer = {source, allocate_zeroed(chunks, sizeof(struct cursor)), NULL, layout};
    *packed = NULL;
    if (packer.cursors == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(chunks, CHUNK_GRAIN, pack_chunks, &packer);
    const struct cursor total = add_up(packer.cursors, chunks);
    *layout = (struct sell_layout){.long_rows_at = aligned(chunks * CHUNK_SLICES * (int64_t)sizeof(struct sell_slice)),
                                   .long_rows = (int32_t)total.long_rows,
                                   .own = (int32_t)(source->ghosts->own.end - source->ghosts->own.begin),
                                   .ghosts = (int32_t)source->ghosts->count,
                                   .rows = (int32_t)rows};
    layout->indices_at = layout->long_rows_at + aligned(total.long_rows * (int64_t)sizeof(struct sell_long_row));
    layout->values_at = layout->indices_at + aligned(total.indices * INDEX_UNIT);
    layout->bytes = layout->values_at + aligned(total.values * LANES * (int64_t)type_size(source->type));
    starcg_status status = STARCG_OK;
    if (total.values > UINT32_MAX || total.indices > UINT32_MAX)
        status = FAIL(STARCG_INVALID, "a block of %.3g GB is too large; use more blocks", (double)layout->bytes / 1e9);
    else if ((*packed = packer.packed = allocate(layout->bytes, 1)) == NULL)
        status = STARCG_NO_MEMORY;
    else
        parallel_for(chunks, CHUNK_GRAIN, pack_chunks, &packer);
    free(packer.cursors);
    return status;
}
