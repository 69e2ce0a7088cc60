#include "blocks/encodings/band_choice.h"

#include <string.h>

/* An offset gets a plane if the fraction COMMON of the slices has it. The band is used if its planes hold less than
 * WORTH_KEEPING times the values that they replace. */
static const double COMMON = 0.5, WORTH_KEEPING = 0.8;

enum { MOST_SEEN = 4 * MAX_PLANES, NARROW_BAND = 8 };

bool find_strips(const struct band *band, int64_t row, const struct diagonals *diagonals, int64_t own,
                 struct sell_strip *strips)
{
    for (int32_t j = 0; j < diagonals->width; j++)
        if (!find_strip(band, row, diagonals->list[j], own, &strips[j]))
            return false;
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
        const int32_t place = place_of_offset(census->offsets, census->seen, offset);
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

static void take_census(const struct band *band, int64_t rows, chunk_sampler *sampler, const void *context,
                        struct census *census)
{
    for (int64_t i = 0; i < min64(SAMPLED_CHUNKS, rows / CHUNK); i++) {
        struct diagonals slices[CHUNK_SLICES];
        struct sell_strip strips[MAX_WIDTH];
        sampler(context, i, slices);
        census->slices += CHUNK_SLICES;
        for (int64_t s = 0; s < CHUNK_SLICES; s++) {
            const int64_t row = sampled_chunk(i, rows / CHUNK) * CHUNK + s * LANES;
            count_offsets(census, row, &slices[s]);
            census->spared +=
                slices[s].width > 0 && find_strips(band, row, &slices[s], rows, strips) ? slices[s].width : 0;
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

struct band choose_band(int64_t rows, chunk_sampler *sampler, const void *context)
{
    const struct band none = {.planes = 0};
    struct band band = {.planes = 1};
    struct census census = {0};
    take_census(&none, rows, sampler, context, &census);
    for (int32_t i = 0; i < census.seen && band.planes < MAX_PLANES; i++)
        if (census.offsets[i] > 0 && census.counts[i] >= COMMON * (double)census.slices)
            band.offsets[band.planes++] = census.offsets[i];
    lay_out_band(&band, rows);
    census = (struct census){0};
    if (band.planes > 1)
        take_census(&band, rows, sampler, context, &census);
    return (double)(band.planes * census.slices) < WORTH_KEEPING * (double)census.spared ? band : none;
}
