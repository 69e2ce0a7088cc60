/* SELL_BAND: a symmetric band, of which only the diagonal and the upper half are stored. */
#include "blocks/encodings/packer.h"

static void sample_chunk(const void *context, int64_t i, struct diagonals slices[CHUNK_SLICES])
{
    const struct packer *const packer = context;
    const struct range rows = packer->source->rows;
    const int64_t first = rows.begin + sampled_chunk(i, (rows.end - rows.begin) / CHUNK) * CHUNK;
    struct sell_slice headers[CHUNK_SLICES];
    const bool stencil = pack_stencil(packer, first, CHUNK, &(struct cursor){0}, headers);
    for (int64_t s = 0; s < CHUNK_SLICES; s++)
        if (stencil || !find_diagonals(packer, first + s * LANES, LANES, &slices[s]))
            slices[s].width = -1;
}

void find_band(struct packer *packer)
{
    const struct sell_source *const source = packer->source;
    if (source->symmetric && source->matrix->parts == 1 && source->rows.begin == source->ghosts->own.begin &&
        source->rows.end == source->ghosts->own.end)
        packer->band = choose_band(own_columns(packer), sample_chunk, packer);
}

bool pack_band(const struct packer *packer, int64_t first, int32_t rows, const struct diagonals *diagonals,
               struct cursor *cursor, struct sell_slice *slice)
{
    struct sell_strip strips[MAX_WIDTH];
    if (packer->band.planes == 0 || rows < LANES ||
        !find_strips(&packer->band, first - packer->source->rows.begin, diagonals, own_columns(packer), strips))
        return false;
    const uint32_t indices = put_pattern(packer, cursor, strips, (size_t)diagonals->width * sizeof *strips);
    *slice = plain_slice(SELL_BAND, diagonals->width, rows, indices);
    slice->values = (uint32_t)(place_in_band(&packer->band, first - packer->source->rows.begin, 0) / LANES);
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
            memset(values + place_in_band(band, row - source->rows.begin, plane) * size, 0, (size_t)(LANES * size));
    for (int64_t row = first; band->planes > 0 && row < first + rows; row++) {
        int32_t plane = 0;
        for (int64_t at = source->matrix->starts[row]; at < source->matrix->starts[row + 1]; at++) {
            while (plane + 1 < band->planes && band->offsets[plane] < columns[at] - row)
                plane++;
            if (band->offsets[plane] == columns[at] - row)
                put_value(source, values, place_in_band(band, row - source->rows.begin, plane), at);
        }
    }
}
