/* A lane's row of a slice times x: a function for each encoding of kernel/sell.h. */
#ifndef STARCG_CUDA_SLICES_CUH
#define STARCG_CUDA_SLICES_CUH

#include "cuda/sums.cuh"

/* WIDE columns of the vector that is multiplied, indexed by column code. */
template <typename T, int WIDE> struct source {
    const T *x, *ghosts;
    int32_t own, ghost_count;
    unsigned active; /* a bit for each column that is wanted */

    __device__ source(const spmv_call &call, int64_t column, unsigned wanted = 1)
        : x((const T *)call.x + column * call.layout.own),
          ghosts((const T *)call.ghosts + column * call.layout.ghosts - call.layout.own), own(call.layout.own),
          ghost_count(call.layout.ghosts), active(wanted)
    {
    }

    __device__ bool wants(int column) const
    {
        return WIDE == 1 || (active >> column & 1) != 0;
    }

    template <bool GHOSTS> __device__ T at(int column, int32_t code) const
    {
        const bool is_ghost = GHOSTS && code >= own;
        return (is_ghost ? ghosts : x)[(int64_t)column * (is_ghost ? ghost_count : own) + code];
    }
};

/* A negative code stands for no entry. */
template <typename T> struct row_entry {
    int32_t code;
    T value;
};

/* sums = the sum over j < width of entry(j) times x. Loads go in groups, so that a row costs a few memory latencies,
 * not one for each entry. */
template <bool GHOSTS, typename T, int WIDE, typename Entry>
DEVICE_FUNCTION void multiply_row(T *sums, int width, const source<T, WIDE> &from, Entry entry)
{
    constexpr int GROUP = (WIDE > 1 ? 4 : 8) / (sizeof(T) > 8 ? 2 : 1);
#pragma unroll
    for (int c = 0; c < WIDE; c++)
        sums[c] = T();
#pragma unroll 1
    for (int j = 0; j < width; j += GROUP) {
        row_entry<T> entries[GROUP];
        T x[GROUP][WIDE];
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            entries[i] = entry(min(j + i, width - 1));
#pragma unroll
        for (int i = 0; i < GROUP; i++)
#pragma unroll
            for (int c = 0; c < WIDE; c++)
                x[i][c] = j + i < width && entries[i].code >= 0 && from.wants(c)
                              ? from.template at<GHOSTS>(c, entries[i].code)
                              : T();
#pragma unroll
        for (int i = 0; i < GROUP; i++)
#pragma unroll
            for (int c = 0; c < WIDE; c++)
                if (j + i < width)
                    sums[c] = multiply_add(entries[i].value, x[i][c], sums[c]);
    }
#pragma unroll
    for (int c = 0; c < WIDE; c++)
        sums[c] = sums[c] + T();
}

/* A slice's parts, as one lane sees them. */
template <typename T> struct lane_view {
    const T *values;
    const uint8_t *indices;
    int lane, slice; /* the slice's place in its chunk */
    int32_t row;     /* in the block, if the rows are not sorted */

    __device__ row_entry<T> indexed(int j) const
    {
        return {load_once((const int32_t *)(indices + LANES) + j * LANES + lane), load_once(values + j * LANES)};
    }

    __device__ row_entry<T> windows(int j) const
    {
        const int32_t *const shifts = (const int32_t *)(indices + LANES);
        const int32_t code = load_once((const uint16_t *)(shifts + WINDOWS) + j * LANES + lane);
        return {code + shifts[code >> WINDOW_BITS], load_once(values + j * LANES)};
    }

    __device__ row_entry<T> diagonals(int j) const
    {
        const sell_diagonal diagonal = ((const sell_diagonal *)indices)[j];
        return {diagonal.mask >> lane & 1 ? diagonal.first + lane : -1, load_once(values + j * LANES)};
    }

    __device__ row_entry<T> band(int j) const
    {
        const sell_strip strip = ((const sell_strip *)indices)[j];
        return {strip.mask >> lane & 1 ? row + strip.offset : -1, values[strip.at + row - lane]};
    }

    __device__ row_entry<T> stencil(int j) const
    {
        const sell_tap &tap = ((const sell_tap *)indices)[j];
        const int32_t code = row + tap.offset;
        return {tap.masks[slice] >> lane & 1 ? code : -1, scalar_as<T>({tap.value, 0})};
    }
};

/* For thread `place` of the 256 that work on the chunk from row `first` on. Gives its row's place in the chunk. */
template <typename T, int WIDE>
DEVICE_FUNCTION int multiply_slice(T *sums, const sell_view &matrix, const sell_slice &slice,
                                   const source<T, WIDE> &from, int32_t first, int place)
{
    const lane_view<T> view = {(const T *)matrix.values + (int64_t)slice.values * LANES + place % LANES,
                               matrix.indices + (int64_t)slice.indices * INDEX_UNIT, place % LANES, place / LANES,
                               first + place};
    const int width = view.lane < slice.filled ? slice.width : 0,
              row = is_sorted(slice) ? view.indices[view.lane] : place;
    switch (slice.encoding) {
    case SELL_STENCIL: multiply_row<false>(sums, width, from, [&](int j) { return view.stencil(j); }); break;
    case SELL_BAND: multiply_row<false>(sums, width, from, [&](int j) { return view.band(j); }); break;
    case SELL_DIAGONALS: multiply_row<true>(sums, width, from, [&](int j) { return view.diagonals(j); }); break;
    case SELL_WINDOWS: multiply_row<true>(sums, width, from, [&](int j) { return view.windows(j); }); break;
    default: multiply_row<true>(sums, width, from, [&](int j) { return view.indexed(j); });
    }
    return row;
}

template <typename T> DEVICE_FUNCTION T put_row(const spmv_call &call, int64_t at, T sum)
{
    return ((T *)call.y)[at] = call.scaled ? combine(call.factors, sum, call.addend, at) : sum;
}

/* A thread's part in a chunk, from `column` on: it stores a row of y, and leaves that row's terms of x'y. Long rows are
 * in y already. */
template <typename T, int WIDE>
DEVICE_FUNCTION void multiply_chunk(const spmv_call &call, const sell_slice &slice, const source<T, WIDE> &from,
                                    int32_t column, int32_t first, int place, double (*terms)[CHUNK])
{
    const int lane = place % LANES;
    T sums[WIDE];
    const int row = lane < slice.rows ? multiply_slice(sums, call.matrix, slice, from, first, place) : place;
#pragma unroll
    for (int c = 0; c < WIDE; c++) {
        const int64_t at = (column + c) * call.shape.rows + first + row;
        double term = 0;
        if (lane < slice.rows && from.wants(c)) {
            const T product = lane < slice.short_rows ? put_row(call, at, sums[c]) : ((const T *)call.y)[at];
            if (call.sums.roots)
                term = real_product(from.template at<false>(c, first + row), product);
        }
        terms[c][row] = term;
    }
}

/* The term of a long row that falls to thread `place` of 256. */
template <typename T>
DEVICE_FUNCTION T long_row_term(const spmv_call &call, const sell_long_row &row, int32_t column, int place)
{
    const T *const values = (const T *)call.matrix.values + (int64_t)row.values * LANES + place;
    const int32_t *const codes = (const int32_t *)(call.matrix.indices + (int64_t)row.indices * INDEX_UNIT) + place;
    T term;
    multiply_row<true>(&term, (int)divide_up((int64_t)row.length - place, CHUNK), source<T, 1>(call, column),
                       [&](int j) {
                           return row_entry<T>{codes[(int64_t)j * CHUNK], values[(int64_t)j * CHUNK]};
                       });
    return term;
}

#endif
