/* A lane's row of a slice times x: a function for each encoding of kernel/sell.h. */
#ifndef STARCG_CUDA_SLICES_CUH
#define STARCG_CUDA_SLICES_CUH

#include "cuda/sums.cuh"

/* WIDE columns of the vector that is multiplied, indexed by column code. */
template <typename T, int WIDE> struct source {
    const T *x, *ghosts;
    int32_t own, ghost_count;
    unsigned active; /* a bit for each column that is wanted */
    int last_column;

    __device__ source(const spmv_call &call, int64_t column, unsigned wanted = 1)
        : x((const T *)call.x + column * call.layout.own),
          ghosts((const T *)call.ghosts + column * call.layout.ghosts - call.layout.own), own(call.layout.own),
          ghost_count(call.layout.ghosts), active(wanted), last_column(call.shape.columns - 1)
    {
    }

    __device__ bool wants(int column) const
    {
        return WIDE == 1 || (active >> column & 1) != 0;
    }

    template <bool GHOSTS> __device__ T at(int column, int32_t code) const
    {
        const bool is_ghost = GHOSTS && code >= own;
        const char *const first = (const char *)((is_ghost ? ghosts : x) + code);
        return *(const T *)(first + (uint64_t)(uint32_t)(is_ghost ? ghost_count : own) *
                                        ((WIDE > 1 ? min(column, last_column) : 0) * (uint32_t)sizeof(T)));
    }
};

template <typename T> struct row_entry {
    bool present;
    int32_t code;
    T value;
};

/* An absent entry as a zero in a column that exists, which spares a test for each of several vectors. Only CG has
 * those, and there an element that is not finite spoils the result anyway. */
template <typename T> DEVICE_FUNCTION row_entry<T> as_zero(row_entry<T> entry, int32_t columns)
{
    return {true, (int32_t)min((uint32_t)entry.code, (uint32_t)columns - 1), entry.present ? entry.value : T()};
}

/* sums = the sum over j < width of entry j times x, where the entry is decode(load(j)). Loads go in groups, so
 * that a row costs a few memory latencies, not one for each entry. Past the row's end, zeros are decoded. */
template <bool GHOSTS, typename T, int WIDE, typename Load, typename Decode>
DEVICE_FUNCTION void multiply_row(T *sums, int width, const source<T, WIDE> &from, Load load, Decode decode)
{
    constexpr int GROUP = (WIDE > 1 ? 4 : 8) / (sizeof(T) > 8 ? 2 : 1);
    using stored = decltype(load(0));
#pragma unroll
    for (int c = 0; c < WIDE; c++)
        sums[c] = T();
#pragma unroll 1
    for (int j = 0; j < width; j += GROUP) {
        stored loaded[GROUP];
        row_entry<T> entries[GROUP];
        T x[GROUP][WIDE];
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            loaded[i] = i < width - j ? load(j + i) : stored{};
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            entries[i] =
                WIDE > 1 ? as_zero(decode(loaded[i]), from.own + (GHOSTS ? from.ghost_count : 0)) : decode(loaded[i]);
#pragma unroll
        for (int i = 0; i < GROUP; i++)
#pragma unroll
            for (int c = 0; c < WIDE; c++)
                x[i][c] = entries[i].present ? from.template at<GHOSTS>(c, entries[i].code) : T();
#pragma unroll
        for (int i = 0; i < GROUP; i++)
#pragma unroll
            for (int c = 0; c < WIDE; c++)
                sums[c] = multiply_add(entries[i].value, x[i][c], sums[c]);
    }
#pragma unroll
    for (int c = 0; c < WIDE; c++)
        sums[c] = sums[c] + T();
}

/* A slice and its parts. STREAMED ones are in global memory, and are not needed again soon. The others are those of a
 * whole matrix, so have no ghosts. */
template <typename T, bool STREAMED> struct slice_view {
    sell_slice header;
    const T *values;
    const uint8_t *indices;

    template <typename V> static __device__ V read(const V *from)
    {
        return STREAMED ? load_once(from) : *from;
    }
};

template <typename T, bool STREAMED>
DEVICE_FUNCTION slice_view<T, STREAMED> view_of(const sell_view &matrix, const sell_slice &slice)
{
    return {slice, (const T *)matrix.values + (int64_t)slice.values * LANES,
            matrix.indices + (int64_t)slice.indices * INDEX_UNIT};
}

/* One lane's row, which is `row` of the block unless the slice is sorted. */
template <typename T, int WIDE, bool STREAMED> struct row_product {
    T *sums;
    const slice_view<T, STREAMED> &slice;
    const source<T, WIDE> &from;
    int lane;
    int32_t row;

    __device__ T value(int j) const
    {
        return slice.read(slice.values + lane + j * LANES);
    }

    __device__ void indexed() const
    {
        const int32_t *const codes = (const int32_t *)(slice.indices + LANES) + lane;
        multiply_row<STREAMED>(
            sums, slice.header.width, from,
            [&](int j) {
                return row_entry<T>{true, slice.read(codes + j * LANES), value(j)};
            },
            [](row_entry<T> entry) { return entry; });
    }

    __device__ void windows() const
    {
        const int32_t *const shifts = (const int32_t *)(slice.indices + LANES);
        const uint16_t *const codes = (const uint16_t *)(shifts + WINDOWS) + lane;
        multiply_row<STREAMED>(
            sums, slice.header.width, from,
            [&](int j) {
                return row_entry<T>{true, slice.read(codes + j * LANES), value(j)};
            },
            [&](row_entry<T> entry) {
                return row_entry<T>{entry.present, entry.code + shifts[(unsigned)entry.code >> WINDOW_BITS],
                                    entry.value};
            });
    }

    __device__ void diagonals() const
    {
        struct stored {
            sell_diagonal diagonal;
            T value;
        };
        multiply_row<STREAMED>(
            sums, slice.header.width, from,
            [&](int j) {
                return stored{((const sell_diagonal *)slice.indices)[j], value(j)};
            },
            [&](stored entry) {
                return row_entry<T>{(entry.diagonal.mask & 1U << lane) != 0, entry.diagonal.first + lane, entry.value};
            });
    }

    __device__ void band() const
    {
        const T *const values = slice.values + lane;
        multiply_row<false>(
            sums, slice.header.width, from, [&](int j) { return ((const sell_strip *)slice.indices)[j]; },
            [&](sell_strip strip) {
                return row_entry<T>{(strip.mask & 1U << lane) != 0, row + strip.offset,
                                    values[strip.at + (lane >= strip_split(strip) ? strip.jump : 0)]};
            });
    }

    __device__ void stencil() const
    {
        struct stored {
            double value;
            int32_t offset;
            uint32_t mask;
        };
        const sell_tap *const taps = (const sell_tap *)slice.indices;
        const int place = (unsigned)row % CHUNK / LANES;
        multiply_row<false>(
            sums, slice.header.width, from,
            [&](int j) {
                return stored{taps[j].value, taps[j].offset, taps[j].masks[place]};
            },
            [&](stored tap) {
                return row_entry<T>{(tap.mask & 1U << lane) != 0, row + tap.offset, scalar_as<T>({tap.value, 0})};
            });
    }

    __device__ void any() const
    {
        switch (slice.header.encoding) {
        case SELL_STENCIL: stencil(); break;
        case SELL_BAND: band(); break;
        case SELL_DIAGONALS: diagonals(); break;
        case SELL_WINDOWS: windows(); break;
        default: indexed();
        }
    }
};

/* What y is to hold in a row whose product is `sum`. */
template <typename T> DEVICE_FUNCTION T finish_row(const spmv_call &call, int64_t column, int64_t row, T sum)
{
    using R = real_of<T>;
    const int64_t at = column * call.shape.rows + row;
    if (call.relaxation.step == 0)
        return call.scaled ? combine(call.factors, sum, call.addend, at) : sum;
    const R own = (R)call.relaxation.own, previous = (R)call.relaxation.previous,
            weight = call.weights ? ((const R *)call.weights)[row] : 1;
    const T x = own != 0 ? ((const T *)call.x)[at] : T(), old = previous != 0 ? ((const T *)call.y)[at] : T(),
            b = call.addend ? ((const T *)call.addend)[at] : T();
    return multiply_add((R)call.relaxation.step, weight * (b + (R)-1 * sum), multiply_add(previous, old, own * x));
}

template <typename T> DEVICE_FUNCTION T put_row(const spmv_call &call, int64_t column, int64_t row, T sum)
{
    return ((T *)call.y)[column * call.shape.rows + row] = finish_row(call, column, row, sum);
}

/* A thread's part in a chunk, from `column` on: it stores a row of y, and leaves that row's terms of x'y. Long rows are
 * in y already. */
template <typename T, int WIDE, bool STREAMED>
DEVICE_FUNCTION void multiply_chunk(const spmv_call &call, const slice_view<T, STREAMED> &slice,
                                    const source<T, WIDE> &from, int32_t column, int32_t first, int place,
                                    double (*terms)[CHUNK])
{
    const int lane = (unsigned)place % LANES;
    const bool exists = lane < slice.header.rows;
    const int row = exists && is_sorted(slice.header) ? slice.indices[lane] : place;
    T sums[WIDE];
    row_product<T, WIDE, STREAMED>{sums, slice, from, lane, first + place}.any();
#pragma unroll
    for (int c = 0; c < WIDE; c++) {
        const int64_t at = (column + c) * call.shape.rows + first + row;
        double term = 0;
        if (exists && from.wants(c)) {
            const T own = call.sums.roots ? from.template at<false>(c, first + row) : T();
            const T sum = lane < slice.header.filled ? sums[c] : T();
            term = real_product(own, lane < slice.header.short_rows ? put_row(call, column + c, first + row, sum)
                                                                    : ((const T *)call.y)[at]);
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
    multiply_row<true>(
        &term, (int)divide_up((int64_t)row.length - place, CHUNK), source<T, 1>(call, column),
        [&](int j) {
            return row_entry<T>{true, codes[(int64_t)j * CHUNK], values[(int64_t)j * CHUNK]};
        },
        [](row_entry<T> entry) { return entry; });
    return term;
}

#endif
