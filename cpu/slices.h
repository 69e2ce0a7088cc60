/* sums += a slice's rows times x, on 32 lanes: a function for each encoding of kernel/sell.h. */
#ifndef STARCG_CPU_SLICES_H
#define STARCG_CPU_SLICES_H

#include "cpu/simd.h"

/* One column of the vector that is multiplied. */
struct source {
    const real *x, *ghosts;
    int32_t own;
    bool lenient; /* an element that is not finite may spoil rows that hold only padding in its column */
};

/* A slice's parts. */
struct slice {
    struct sell_slice header;
    const real *values;
    const uint8_t *indices;
    int64_t row; /* its first */
};

ALWAYS_INLINE void add_coded(vec *sums, const real *values, const int32_t *codes, struct source from, bool has_ghosts)
{
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++) {
        const vec x = vec_gather(from.x, from.ghosts, from.own, has_ghosts, codes + v * VEC_LANES);
        sums[v] = vec_multiply_add(vec_load(values + v * VEC_REALS), x, sums[v]);
    }
}

ALWAYS_INLINE void add_indexed(vec *sums, struct slice slice, struct source from, bool has_ghosts)
{
    const int32_t *const codes = (const int32_t *)(slice.indices + LANES);
    for (int64_t j = 0; j < slice.header.width; j++)
        add_coded(sums, slice.values + j * SLICE_REALS, codes + j * LANES, from, has_ghosts);
}

ALWAYS_INLINE void add_windows(vec *sums, struct slice slice, struct source from, bool adjoin)
{
    const int32_t *const shifts = (const int32_t *)(slice.indices + LANES);
    const uint16_t *const codes = (const uint16_t *)(shifts + WINDOWS);
    uintptr_t windows[WINDOWS]; /* where code 0 would be */
    for (int64_t w = 0; w < (adjoin ? 1 : WINDOWS); w++) {
        const bool is_ghost = !adjoin && shifts[w] + w * WINDOW >= from.own;
        windows[w] = (uintptr_t)(is_ghost ? from.ghosts : from.x) +
                     (uintptr_t)((int64_t)shifts[w] - (is_ghost ? from.own : 0)) * PARTS * sizeof(real);
    }
    for (int64_t j = 0; j < slice.header.width; j++) {
        UNROLLED
        for (int64_t v = 0; v < SLICE_VECS; v++)
            sums[v] = vec_multiply_add(vec_load(slice.values + j * SLICE_REALS + v * VEC_REALS),
                                       vec_gather_narrow(windows, adjoin, codes + j * LANES + v * VEC_LANES), sums[v]);
    }
}

/* Values times x from `first` on. The values outside the mask are zero if x has all 32 elements. */
ALWAYS_INLINE void add_run(vec *sums, const real *values, const real *x, int64_t first, uint32_t mask, bool unmasked)
{
    if (unmasked || mask == UINT32_MAX) {
        UNROLLED
        for (int64_t v = 0; v < SLICE_VECS; v++)
            sums[v] = vec_multiply_add(vec_load(values + v * VEC_REALS), vec_load(x + first * PARTS + v * VEC_REALS),
                                       sums[v]);
        return;
    }
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        sums[v] = vec_multiply_add(vec_load(values + v * VEC_REALS),
                                   vec_load_masked(x, first + v * VEC_LANES, mask >> v * VEC_LANES), sums[v]);
}

ALWAYS_INLINE bool needs_no_mask(struct source from, int64_t first)
{
    return from.lenient && first >= 0 && first + LANES <= from.own;
}

ALWAYS_INLINE void add_diagonals(vec *sums, struct slice slice, struct source from)
{
    for (int64_t j = 0; j < slice.header.width; j++) {
        const struct sell_diagonal diagonal = ((const struct sell_diagonal *)slice.indices)[j];
        const bool is_ghost = (int64_t)diagonal.first + __builtin_ctz(diagonal.mask) >= from.own;
        add_run(sums, slice.values + j * SLICE_REALS, is_ghost ? from.ghosts : from.x,
                (int64_t)diagonal.first - (is_ghost ? from.own : 0), diagonal.mask,
                needs_no_mask(from, diagonal.first));
    }
}

/* A wide band has more planes than the hardware can follow, so each is prefetched. */
ALWAYS_INLINE void add_band(vec *sums, struct slice slice, struct source from)
{
    enum { LINE = 64, AHEAD = 2 * SLICE_REALS * sizeof(real) };
    for (int64_t j = 0; j < slice.header.width; j++) {
        const struct sell_strip strip = ((const struct sell_strip *)slice.indices)[j];
        const real *const values = slice.values + (strip.at + slice.row) * PARTS;
        const int64_t first = slice.row + strip.offset;
        UNROLLED
        for (size_t line = 0; line < SLICE_REALS * sizeof(real); line += LINE)
            __builtin_prefetch((const void *)((uintptr_t)values + AHEAD + line));
        add_run(sums, values, from.x, first, strip.mask, needs_no_mask(from, first));
    }
}

ALWAYS_INLINE void add_stencil(vec *sums, struct slice slice, struct source from)
{
    for (int64_t j = 0; j < slice.header.width; j++) {
        const struct sell_tap *const tap = (const struct sell_tap *)slice.indices + j;
        const uint32_t mask = tap->masks[slice.row / LANES % CHUNK_SLICES];
        const int64_t first = slice.row + tap->offset;
        const vec value = (real)tap->value - (vec){0};
        if (mask == UINT32_MAX) {
            UNROLLED
            for (int64_t v = 0; v < SLICE_VECS; v++)
                sums[v] = vec_fma(value, vec_load(from.x + first * PARTS + v * VEC_REALS), sums[v]);
        } else if (mask != 0) {
            UNROLLED
            for (int64_t v = 0; v < SLICE_VECS; v++)
                sums[v] =
                    vec_fma(value, vec_load_masked(from.x, first + v * VEC_LANES, mask >> v * VEC_LANES), sums[v]);
        }
    }
}

ALWAYS_INLINE void add_slice(vec *sums, struct slice slice, struct source from)
{
    switch (slice.header.encoding) {
    case SELL_STENCIL: add_stencil(sums, slice, from); break;
    case SELL_BAND: add_band(sums, slice, from); break;
    case SELL_DIAGONALS: add_diagonals(sums, slice, from); break;
    case SELL_WINDOWS:
        slice.header.windows_adjoin ? add_windows(sums, slice, from, true) : add_windows(sums, slice, from, false);
        break;
    default: slice.header.has_ghosts ? add_indexed(sums, slice, from, true) : add_indexed(sums, slice, from, false);
    }
}

#endif
