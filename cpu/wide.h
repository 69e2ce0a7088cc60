/* SpMM on a slice of diagonals, for several right-hand sides. The slice is decoded once, and each load of its values
 * serves a tile of columns. */
#ifndef STARCG_CPU_WIDE_H
#define STARCG_CPU_WIDE_H

#include "cpu/slices.h"

/* Register blocking: the sums of a tile, TILE_VECS vectors of rows by TILE_COLUMNS columns, stay in registers. */
enum { TILE_VECS = 2, TILE_COLUMNS = 4, TILE_REALS = TILE_VECS * VEC_REALS, TILES = SLICE_VECS / TILE_VECS };

struct decoded {
    _Alignas(64) real values[TILES][LONG_ROW + 1][TILE_REALS]; /* the odd length avoids cache set conflicts */
    int32_t firsts[LONG_ROW];                                  /* each diagonal's column code in lane 0 */
};

ALWAYS_INLINE real *place_of(struct decoded *decoded, int64_t j, int64_t v)
{
    return &decoded->values[v / TILE_VECS][j][v % TILE_VECS * VEC_REALS];
}

/* The lanes below `split` have their values at `low`, and the others at `high`. */
ALWAYS_INLINE void decode_run(struct decoded *decoded, int64_t j, const real *low, const real *high, int32_t split)
{
    const int64_t divided = (uint32_t)(split - 1) / VEC_LANES;
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        vec_store(place_of(decoded, j, v), vec_load((v < divided ? low : high) + v * VEC_REALS));
    vec_store(place_of(decoded, j, divided),
              vec_join(vec_load(low + divided * VEC_REALS), vec_load(high + divided * VEC_REALS),
                       split - (int32_t)divided * VEC_LANES));
}

/* Decodes a SELL_DIAGONALS or SELL_BAND slice. Returns false for other encodings, without `lenient`, and where a
 * diagonal leaves the block's own columns. */
ALWAYS_INLINE bool decode_slice(struct slice slice, struct source from, struct decoded *decoded)
{
    const bool is_band = slice.header.encoding == SELL_BAND;
    if ((!is_band && slice.header.encoding != SELL_DIAGONALS) || slice.header.width > LONG_ROW || !from.lenient)
        return false;
    for (int64_t j = 0; j < slice.header.width; j++) {
        struct sell_strip strip = {.at = (int32_t)j * LANES};
        if (is_band) {
            strip = ((const struct sell_strip *)slice.indices)[j];
            prefetch_strip(slice, from, j, strip);
        }
        const int64_t first =
            is_band ? slice.row + strip.offset : ((const struct sell_diagonal *)slice.indices)[j].first;
        if (first < 0 || first + LANES > from.own)
            return false;
        decoded->firsts[j] = (int32_t)first;
        const real *const values = slice.values + (int64_t)strip.at * PARTS;
        decode_run(decoded, j, values, values + (int64_t)strip.jump * PARTS, strip_split(strip));
    }
    return true;
}

/* x and y each point at the tile's first lane in TILE_COLUMNS columns. */
ALWAYS_INLINE void multiply_tile(const struct decoded *decoded, int64_t tile, int32_t width, const real *const *x,
                                 real *const *y)
{
    vec sums[TILE_COLUMNS][TILE_VECS] = {0};
    for (int64_t j = 0; j < width; j++) {
        UNROLLED
        for (int64_t v = 0; v < TILE_VECS; v++) {
            const vec value = vec_load(&decoded->values[tile][j][v * VEC_REALS]);
            UNROLLED
            for (int32_t c = 0; c < TILE_COLUMNS; c++)
                sums[c][v] = vec_multiply_add(
                    value, vec_load(x[c] + (int64_t)decoded->firsts[j] * PARTS + v * VEC_REALS), sums[c][v]);
        }
    }
    UNROLLED
    for (int32_t i = 0; i < TILE_COLUMNS * TILE_VECS; i++)
        vec_store(y[i / TILE_VECS] + (int64_t)(i % TILE_VECS) * VEC_REALS, sums[i / TILE_VECS][i % TILE_VECS] + 0);
}

/* Multiplies the slice by the listed columns, and stores its rows in their `products`. Returns false, having stored
 * nothing, if decode_slice does. */
ALWAYS_INLINE bool multiply_wide(struct slice slice, struct source from, const int32_t *columns, int32_t count,
                                 real (*products)[CHUNK * PARTS])
{
    struct decoded decoded;
    if (!decode_slice(slice, from, &decoded))
        return false;
    for (int32_t first = 0; first < count; first += TILE_COLUMNS)
        for (int64_t tile = 0; tile < TILES; tile++) {
            const real *x[TILE_COLUMNS];
            real *y[TILE_COLUMNS];
            for (int32_t c = 0; c < TILE_COLUMNS; c++) {
                const int64_t column = columns[min64(first + c, count - 1)];
                x[c] = from.x + column * from.own * PARTS + tile * TILE_REALS;
                y[c] = products[column] + slice.row % CHUNK * PARTS + tile * TILE_REALS;
            }
            multiply_tile(&decoded, tile, slice.header.width, x, y);
        }
    return true;
}

#endif
