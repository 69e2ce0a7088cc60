/* SpMV on one slice of 32 rows: sums += A x, with a function for each encoding of kernel/sell.h. */
#ifndef STARCG_CPU_SLICES_H
#define STARCG_CPU_SLICES_H

#include "cpu/simd.h"

/* One column of the vector that is multiplied. */
struct source {
    const real *x, *ghosts;
    int32_t own, band_step;
    bool large;   /* neither the block nor x stays in the cache */
    bool lenient; /* masks may be skipped, although an Inf or NaN in x then reaches rows that have only padding in its
                     column */
};

/* Rebases x so that ghost codes index it directly, for entries that are all ghosts. */
ALWAYS_INLINE struct source ghosts_as_own(struct source from)
{
    from.x = (const real *)((uintptr_t)from.ghosts - (uintptr_t)from.own * PARTS * sizeof(real));
    return from;
}

/* A slice's parts. */
struct slice {
    struct sell_slice header;
    const real *values;
    const uint8_t *indices;
    int64_t row; /* the slice's first row */
};

enum { LINE = 64 };

/* Prefetches `bytes` bytes, starting `ahead` bytes past `place`. The addresses need not be valid. */
ALWAYS_INLINE void prefetch(const void *place, size_t ahead, size_t bytes)
{
    UNROLLED
    for (size_t line = 0; line < bytes; line += LINE)
        __builtin_prefetch((const void *)((uintptr_t)place + ahead + line), 0, 2);
}

/* A non-temporal prefetch, 12 times `bytes` ahead, for matrix data that is read once and should not evict x. */
ALWAYS_INLINE void prefetch_non_temporal(const void *place, size_t bytes)
{
    UNROLLED
    for (size_t line = 0; line < bytes; line += LINE)
        __builtin_prefetch((const void *)((uintptr_t)place + 12 * bytes + line), 0, 0);
}

/* Prefetches x ahead of the current rows. Gathers reach there in an order that the hardware prefetcher cannot
 * predict. */
ALWAYS_INLINE void prefetch_later_rows(struct slice slice, struct source from)
{
    enum { NEAR = 4096, FAR = 32768, ELEMENT = PARTS * sizeof(real) };
    prefetch(from.x, (size_t)(slice.row + NEAR) * ELEMENT, (size_t)LANES * ELEMENT);
    prefetch(from.x, (size_t)(slice.row + FAR) * ELEMENT, (size_t)LANES * ELEMENT);
}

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
    uintptr_t windows[WINDOWS]; /* for each window, the address that code 0 would have */
    for (int64_t w = 0; w < (adjoin ? 1 : WINDOWS); w++) {
        const bool is_ghost = !adjoin && shifts[w] + w * WINDOW >= from.own;
        windows[w] = (uintptr_t)(is_ghost ? from.ghosts : from.x) +
                     (uintptr_t)((int64_t)shifts[w] - (is_ghost ? from.own : 0)) * PARTS * sizeof(real);
    }
    if (from.large)
        prefetch_later_rows(slice, from);
    for (int64_t j = 0; j < slice.header.width; j++) {
        if (from.large) {
            prefetch_non_temporal(slice.values + j * SLICE_REALS, SLICE_REALS * sizeof(real));
            prefetch_non_temporal(codes + j * LANES, LANES * sizeof *codes);
        }
        UNROLLED
        for (int64_t v = 0; v < SLICE_VECS; v++)
            sums[v] = vec_multiply_add(vec_load(slice.values + j * SLICE_REALS + v * VEC_REALS),
                                       vec_gather_narrow(windows, adjoin, codes + j * LANES + v * VEC_LANES), sums[v]);
    }
}

/* The 32 elements of x, from `first` on, that a diagonal multiplies. Elements outside the mask are zeroed in a copy in
 * `spare`, unless `lenient` allows relying on the matrix's zero padding. */
ALWAYS_INLINE const real *run_of(struct source from, int64_t first, uint32_t mask, real *spare)
{
    const bool is_ghost = first + __builtin_ctz(mask) >= from.own;
    const real *const x = is_ghost ? from.ghosts : from.x;
    const int64_t start = first - (is_ghost ? from.own : 0);
    if (mask == UINT32_MAX || (from.lenient && first >= 0 && first + LANES <= from.own))
        return x + start * PARTS;
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        vec_store(spare + v * VEC_REALS, vec_load_masked(x, start + v * VEC_LANES, mask >> v * VEC_LANES));
    return spare;
}

ALWAYS_INLINE void add_run(vec *sums, const real *values, const real *run)
{
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        sums[v] = vec_multiply_add(vec_load(values + v * VEC_REALS), vec_load(run + v * VEC_REALS), sums[v]);
}

ALWAYS_INLINE void add_diagonals(vec *sums, struct slice slice, struct source from)
{
    _Alignas(64) real spare[SLICE_REALS];
    for (int64_t j = 0; j < slice.header.width; j++) {
        const struct sell_diagonal diagonal = ((const struct sell_diagonal *)slice.indices)[j];
        add_run(sums, slice.values + j * SLICE_REALS, run_of(from, diagonal.first, diagonal.mask, spare));
    }
}

/* The lanes below `split` have their values at `low`, and the others at `high`. */
ALWAYS_INLINE void add_split_run(vec *sums, const real *low, const real *high, int64_t split, const real *run)
{
    const int64_t divided = split / VEC_LANES;
    __asm__("" : "+r"(run)); /* or GCC loads the run before the branch that leads here, and spills the sums */
    _Alignas(64) real joined[VEC_REALS];
    vec_store(joined, vec_join(vec_load(low + divided * VEC_REALS), vec_load(high + divided * VEC_REALS),
                               (int32_t)(split % VEC_LANES)));
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++) {
        const real *const side = (v < divided ? low : high) + v * VEC_REALS;
        sums[v] = vec_multiply_add(vec_load(v == divided ? joined : side), vec_load(run + v * VEC_REALS), sums[v]);
    }
}

/* Prefetches a later slice's values. If the band's diagonals are interleaved, a slice's own values are contiguous and
 * cover about half of its strips, so each strip prefetches 16 of them. */
ALWAYS_INLINE void prefetch_strip(struct slice slice, struct source from, int64_t j, struct sell_strip strip)
{
    enum { SLICE_BYTES = SLICE_REALS * sizeof(real) };
    const bool interleaved = from.band_step > 1;
    const size_t ahead = (interleaved ? 2 * (size_t)from.band_step : 4) * SLICE_BYTES;
    if (interleaved)
        prefetch(slice.values, ahead + (size_t)j * SLICE_BYTES / 2, SLICE_BYTES / 2);
    if (strip.offset < 0 || !interleaved)
        prefetch(slice.values + ((int64_t)strip.at - (uint32_t)strip.offset % LANES) * PARTS, ahead, SLICE_BYTES);
}

ALWAYS_INLINE void add_band(vec *sums, struct slice slice, struct source from)
{
    _Alignas(64) real spare[SLICE_REALS];
    for (int64_t j = 0; j < slice.header.width; j++) {
        const struct sell_strip strip = ((const struct sell_strip *)slice.indices)[j];
        const real *const values = slice.values + (int64_t)strip.at * PARTS;
        const real *const run = run_of(from, slice.row + strip.offset, strip.mask, spare);
        prefetch_strip(slice, from, j, strip);
        if (strip.jump == 0)
            add_run(sums, values, run);
        else
            add_split_run(sums, values, values + (int64_t)strip.jump * PARTS, strip_split(strip), run);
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
