/* SELL_BAND: a symmetric band, of which only the diagonal and the upper half are stored. */
#include "blocks/encodings/packer.h"

/* An offset gets a plane if the fraction COMMON of the slices has it. The band is used if its planes hold less than
 * WORTH_KEEPING times the values that they replace. */
static const double COMMON = 0.5, WORTH_KEEPING = 0.8;

enum { MOST_SEEN = 4 * MAX_PLANES, NARROW_BAND = 8 };

/* Binary search: the position of the first offset that is not below `offset`. */
static int32_t place_of(const int32_t *offsets, int32_t count, int64_t offset)
{
    int32_t low = 0;
    while (low < count) {
        const int32_t middle = (low + count) / 2;
        if (offsets[middle] < offset)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static int64_t value_place(const struct band *band, int64_t row, int32_t plane)
{
    return (row / LANES * band->slice_step + plane * band->plane_step) * LANES + row % LANES;
}

/* Maps a slice's diagonals onto the planes. Fails if a diagonal has ghosts or no plane, or if its mirror image is out
 * of range. `row` is the slice's first row within the block. */
static bool find_strips(const struct packer *packer, int64_t row, const struct diagonals *diagonals,
                        struct sell_strip *strips)
{
    const struct band *const band = &packer->band;
    for (int32_t j = 0; j < diagonals->width; j++) {
        const struct sell_diagonal diagonal = diagonals->list[j];
        const int64_t offset = diagonal.first - row, distance = max64(offset, -offset);
        const int32_t plane = place_of(band->offsets, band->planes, distance);
        if (plane == band->planes || band->offsets[plane] != distance || holds_ghosts(diagonal, own_columns(packer)))
            return false;
        const int64_t image = row + min64(offset, 0), at = value_place(band, image, plane) - value_place(band, row, 0);
        if (image < 0 || at < INT32_MIN)
            return false;
        strips[j] = (struct sell_strip){(int32_t)at, image % LANES != 0 ? (int32_t)(band->slice_step - 1) * LANES : 0,
                                        (int32_t)offset, diagonal.mask};
    }
    return true;
}

struct census {
    int32_t offsets[MOST_SEEN], counts[MOST_SEEN], seen;
    int64_t slices, spared; /* the diagonals that planes would replace */
};

static void count_offsets(struct census *census, int64_t row, const struct diagonals *diagonals)
{
    for (int32_t j = 0; j < diagonals->width; j++) {
        const int64_t offset = diagonals->list[j].first - row;
        const int32_t place = place_of(census->offsets, census->seen, offset);
        const bool known = place < census->seen && census->offsets[place] == offset;
        if (offset < 0 || (!known && census->seen == MOST_SEEN))
            continue;
        if (!known) {
            const size_t bytes = (size_t)(census->seen++ - place) * sizeof(int32_t);
            memmove(census->offsets + place + 1, census->offsets + place, bytes);
            memmove(census->counts + place + 1, census->counts + place, bytes);
            census->offsets[place] = (int32_t)offset;
            census->counts[place] = 0;
        }
        census->counts[place]++;
    }
}

static void take_census(const struct packer *packer, struct census *census)
{
    const struct range rows = packer->source->rows;
    const int64_t chunks = (rows.end - rows.begin) / CHUNK;
    for (int64_t i = 0; i < min64(SAMPLED_CHUNKS, chunks); i++) {
        const int64_t chunk = sampled_chunk(i, chunks) * CHUNK;
        struct sell_slice slices[CHUNK_SLICES];
        struct sell_strip strips[MAX_WIDTH];
        struct diagonals diagonals;
        census->slices += CHUNK_SLICES;
        if (pack_stencil(packer, rows.begin + chunk, CHUNK, &(struct cursor){0}, slices))
            continue;
        for (int64_t row = chunk; row < chunk + CHUNK; row += LANES)
            if (find_diagonals(packer, rows.begin + row, LANES, &diagonals)) {
                count_offsets(census, row, &diagonals);
                census->spared += find_strips(packer, row, &diagonals, strips) ? diagonals.width : 0;
            }
    }
}

/* A core reads a few memory streams faster than one, but many more slowly. So a narrow band's planes are stored apart,
 * and a wide band's are interleaved slice by slice. An odd stride keeps separate planes out of each other's cache
 * sets. */
static void lay_out_band(struct band *band, int64_t rows)
{
    const int64_t slices = divide_up(rows, LANES) | 1;
    const bool apart = band->planes <= NARROW_BAND && band->planes * slices <= INT32_MAX / LANES;
    band->plane_step = apart ? slices : 1;
    band->slice_step = apart ? 1 : band->planes;
    band->size = band->planes * slices;
}

void choose_band(struct packer *packer)
{
    const struct sell_source *const source = packer->source;
    struct band *const band = &packer->band;
    struct census census = {0};
    if (!source->symmetric || source->matrix->parts != 1 || source->rows.begin != source->ghosts->own.begin ||
        source->rows.end != source->ghosts->own.end)
        return;
    take_census(packer, &census);

    *band = (struct band){.planes = 1};
    for (int32_t i = 0; i < census.seen && band->planes < MAX_PLANES; i++)
        if (census.offsets[i] > 0 && census.counts[i] >= COMMON * (double)census.slices)
            band->offsets[band->planes++] = census.offsets[i];
    lay_out_band(band, own_columns(packer));
    census = (struct census){0};
    if (band->planes > 1)
        take_census(packer, &census);
    if ((double)(band->planes * census.slices) >= WORTH_KEEPING * (double)census.spared)
        *band = (struct band){.planes = 0};
}

bool pack_band(const struct packer *packer, int64_t first, int32_t rows, const struct diagonals *diagonals,
               struct cursor *cursor, struct sell_slice *slice)
{
    struct sell_strip strips[MAX_WIDTH];
    if (packer->band.planes == 0 || rows < LANES ||
        !find_strips(packer, first - packer->source->rows.begin, diagonals, strips))
        return false;
    const uint32_t indices = put_pattern(packer, cursor, strips, (size_t)diagonals->width * sizeof *strips);
    *slice = plain_slice(SELL_BAND, diagonals->width, rows, indices);
    slice->values = (uint32_t)(value_place(&packer->band, first - packer->source->rows.begin, 0) / LANES);
    return true;
}

/* Fills the planes for every row, whatever its own encoding, since later rows read their lower triangle from them. */
void fill_planes(const struct packer *packer, int64_t first, int32_t rows)
{
    const struct sell_source *const source = packer->source;
    const struct band *const band = &packer->band;
    const int32_t *const columns = source->matrix->columns;
    const int64_t size = (int64_t)type_size(source->type);
    uint8_t *const values = values_at(packer, &(struct cursor){0});
    for (int32_t plane = 0; plane < band->planes; plane++)
        for (int64_t row = first; row < first + rows; row += LANES)
            memset(values + value_place(band, row - source->rows.begin, plane) * size, 0, (size_t)(LANES * size));
    for (int64_t row = first; band->planes > 0 && row < first + rows; row++) {
        int32_t plane = 0;
        for (int64_t at = source->matrix->starts[row]; at < source->matrix->starts[row + 1]; at++) {
            while (plane + 1 < band->planes && band->offsets[plane] < columns[at] - row)
                plane++;
            if (band->offsets[plane] == columns[at] - row)
                put_value(source, values, value_place(band, row - source->rows.begin, plane), at);
        }
    }
}
