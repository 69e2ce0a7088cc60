/* The encodings of kernel/sell.h, as a thread block finds and writes them for a chunk. A thread has a row, and a warp a
 * slice. Each function is called by a whole warp or, where it says so, by the whole thread block. */
#ifndef STARCG_CUDA_SETUP_ENCODINGS_CUH
#define STARCG_CUDA_SETUP_ENCODINGS_CUH

#include "cuda/launch.cuh"
#include "cuda/setup/setup.h"

constexpr unsigned ALL_LANES = ~0U;
constexpr int32_t PAST_END = INT32_MAX;

DEVICE_FUNCTION int own_lane()
{
    return threadIdx.x % LANES;
}

DEVICE_FUNCTION int own_slice()
{
    return threadIdx.x / LANES;
}

DEVICE_FUNCTION int32_t least_of_warp(int32_t value)
{
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        value = min(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

/* The entries of a row that are still to be read. A row past the end of the matrix has none. */
struct row_cursor {
    int64_t at, end;
    int32_t row;

    __device__ int32_t length() const
    {
        return (int32_t)(end - at);
    }

    __device__ int32_t column(const rows &a) const
    {
        return at < end ? a.columns[at] : PAST_END;
    }

    __device__ int32_t offset(const rows &a) const
    {
        return at < end ? a.columns[at] - row : PAST_END;
    }
};

DEVICE_FUNCTION row_cursor cursor_at(const rows &a, int64_t row)
{
    return {a.starts[min64(row, a.count)], a.starts[min64(row + 1, a.count)], (int32_t)min64(row, a.count)};
}

/* The entries of so many rows from `first` on, as far as the matrix has them. */
DEVICE_FUNCTION int64_t entries_from(const rows &a, int64_t first, int32_t count)
{
    return a.starts[min64(first + count, a.count)] - a.starts[min64(first, a.count)];
}

/* Where a slice or a long row is stored. */
struct place {
    int64_t values, indices;
};

DEVICE_FUNCTION uint8_t *indices_at(const slicing &call, place to)
{
    return call.packed + call.layout.indices_at + to.indices * INDEX_UNIT;
}

template <typename T> DEVICE_FUNCTION T *values_at(const slicing &call, place to)
{
    return (T *)(call.packed + call.layout.values_at) + to.values * LANES;
}

template <typename T> DEVICE_FUNCTION T value_or_zero(const slicing &call, bool present, int64_t at)
{
    return present ? scalar_as<T>(value_at(&call.rows, at)) : T();
}

/* ---- Stencils ---- */

/* For the thread block. It merges the rows into taps, and writes those unless `taps` is null. It gives their number, or
 * -1 if that would exceed `most`. */
template <typename T> DEVICE_FUNCTION int merge_taps(const slicing &call, row_cursor own, int most, sell_tap *taps)
{
    __shared__ int32_t offsets[CHUNK_SLICES];
    __shared__ double values[CHUNK_SLICES];
    for (int count = 0;; count++) {
        const int32_t offset = own.offset(call.rows), least = least_of_warp(offset);
        const double value = value_or_zero<real_of<T>>(call, offset != PAST_END, own.at);
        const int leader = __ffs(__ballot_sync(ALL_LANES, offset == least)) - 1;
        __syncthreads();
        if (own_lane() == leader) {
            offsets[own_slice()] = offset;
            values[own_slice()] = value;
        }
        __syncthreads();
        int first = 0;
        for (int s = 1; s < CHUNK_SLICES; s++)
            first = offsets[s] < offsets[first] ? s : first;
        if (offsets[first] == PAST_END)
            return count;
        if (count == most || !isfinite(values[first]))
            return -1;
        const bool takes = offset == offsets[first] && value == values[first];
        const uint32_t mask = __ballot_sync(ALL_LANES, takes);
        own.at += takes;
        if (taps && own_lane() == 0)
            taps[count].masks[own_slice()] = mask;
        if (taps && threadIdx.x == 0) {
            taps[count].value = values[first];
            taps[count].offset = offsets[first];
            taps[count].unused = 0;
        }
    }
}

/* For the thread block: the taps of the chunk that begins at `first`, or -1 if it is no stencil. */
template <typename T> DEVICE_FUNCTION int count_taps(const slicing &call, int64_t first, row_cursor own)
{
    if (__syncthreads_or(own.length() > LONG_ROW) || !call.regular || call.rows.parts != 1)
        return -1;
    return merge_taps<T>(
        call, own,
        affordable_taps(entries_from(call.rows, first, CHUNK), (int32_t)min64(CHUNK, call.rows.count - first)),
        nullptr);
}

/* ---- Diagonals and the band ---- */

/* Merges the rows of the slice that begins at `first` into diagonals, and calls visit(j, diagonal, entry) for each,
 * with the lane's entry if it is in the mask. It gives their number, or -1 if they do not suit the slice. */
template <typename Visit>
DEVICE_FUNCTION int merge_diagonals(const slicing &call, int64_t first, row_cursor own, Visit visit)
{
    const int most = affordable_diagonals(entries_from(call.rows, first, LANES), call.type);
    if (!call.regular || first >= call.rows.count || __any_sync(ALL_LANES, own.length() > min(most, (int)LONG_ROW)))
        return -1;
    for (int count = 0;; count++) {
        const int32_t offset = own.offset(call.rows), least = least_of_warp(offset);
        if (least == PAST_END)
            return count;
        if (count == most)
            return -1;
        visit(count, sell_diagonal{(int32_t)(first + least), __ballot_sync(ALL_LANES, offset == least)}, own.at);
        own.at += offset == least;
    }
}

/* The header of a slice of consecutive rows, without its place. */
DEVICE_FUNCTION sell_slice plain_header(sell_encoding encoding, int width, int64_t rows)
{
    const uint8_t lanes = (uint8_t)max64(0, min64(LANES, rows));
    return lanes > 0 ? sell_slice{0, 0, (uint8_t)encoding, (uint8_t)width, lanes, lanes, lanes, 0, 0} : sell_slice{};
}

/* The slice's header as a band or as diagonals; one with no rows if neither suits it. */
DEVICE_FUNCTION sell_slice choose_diagonals(const slicing &call, int64_t first, row_cursor own)
{
    bool in_band = call.band.planes > 0 && first + LANES <= call.rows.count;
    const int width = merge_diagonals(call, first, own, [&](int, sell_diagonal diagonal, int64_t) {
        sell_strip strip;
        in_band = in_band && find_strip(&call.band, first, diagonal, call.rows.cols, &strip);
    });
    return plain_header(in_band ? SELL_BAND : SELL_DIAGONALS, width, width >= 0 ? call.rows.count - first : 0);
}

template <typename T> DEVICE_FUNCTION void write_diagonals(const slicing &call, int64_t first, row_cursor own, place to)
{
    sell_diagonal *const list = (sell_diagonal *)indices_at(call, to);
    const int width = merge_diagonals(call, first, own, [&](int j, sell_diagonal diagonal, int64_t at) {
        values_at<T>(call, to)[j * LANES + own_lane()] = value_or_zero<T>(call, diagonal.mask >> own_lane() & 1, at);
        if (own_lane() == 0)
            list[j] = diagonal;
    });
    if (own_lane() == 0 && width % 2 != 0)
        list[width] = {0, 0};
}

DEVICE_FUNCTION void write_strips(const slicing &call, int64_t first, row_cursor own, place to)
{
    merge_diagonals(call, first, own, [&](int j, sell_diagonal diagonal, int64_t) {
        if (own_lane() == 0)
            find_strip(&call.band, first, diagonal, call.rows.cols, (sell_strip *)indices_at(call, to) + j);
    });
}

/* Every row fills the planes, whatever its own encoding, since later rows read their lower triangle from them. */
template <typename T> DEVICE_FUNCTION void fill_planes(const slicing &call, int64_t row, row_cursor own)
{
    for (int plane = 0; plane < call.band.planes && row / LANES * LANES < call.rows.count; plane++) {
        while (own.offset(call.rows) < call.band.offsets[plane])
            own.at++;
        values_at<T>(call, {0, 0})[place_in_band(&call.band, row, plane)] =
            value_or_zero<T>(call, own.offset(call.rows) == call.band.offsets[plane], own.at);
    }
}

/* ---- Rows that are sorted by length ---- */

/* The first column of each window; PAST_END for one that is not used. */
struct windows {
    int32_t starts[WINDOWS];
    bool suffice, adjoin;
};

/* One contiguous range if that covers the columns. Otherwise each window starts at the least column not yet covered. */
DEVICE_FUNCTION windows place_windows(const slicing &call, row_cursor own)
{
    windows found = {};
    int32_t next = least_of_warp(own.column(call.rows));
    const int32_t last = -least_of_warp(own.length() > 0 ? -call.rows.columns[own.end - 1] : 0);
    found.adjoin = last - next < WINDOWS * WINDOW;
#pragma unroll
    for (int window = 0; window < WINDOWS; window++) {
        const int32_t end = (int32_t)min64((int64_t)next + WINDOW, PAST_END);
        found.starts[window] = next;
        while (!found.adjoin && own.column(call.rows) < end)
            own.at++;
        next = found.adjoin ? end : least_of_warp(own.column(call.rows));
    }
    found.suffice = found.adjoin || next == PAST_END;
    return found;
}

/* What is added to a narrow code in this window. */
DEVICE_FUNCTION int32_t shift_of(const windows &placed, int window)
{
    return placed.adjoin ? placed.starts[0]
                         : (placed.starts[window] == PAST_END ? 0 : placed.starts[window]) - window * WINDOW;
}

/* A row is padded with zeros on its last column, and a lane without one on the first lane's. */
template <typename T>
DEVICE_FUNCTION void write_sorted(const slicing &call, sell_slice header, const windows &placed, row_cursor own,
                                  place to)
{
    const int64_t of_first_lane = __shfl_sync(ALL_LANES, own.end, 0),
                  last = (own.length() > 0 ? own.end : of_first_lane) - 1;
    const bool narrow = header.encoding == SELL_WINDOWS;
    int32_t *const codes = (int32_t *)(indices_at(call, to) + LANES);
#pragma unroll
    for (int window = 0; window < WINDOWS; window++)
        if (narrow && own_lane() == 0)
            codes[window] = shift_of(placed, window);
    for (int j = 0; j < header.width; j++) {
        const bool present = j < own.length();
        const int32_t column = call.rows.columns[present ? own.at + j : last];
        int32_t shift = 0;
#pragma unroll
        for (int window = 0; window < WINDOWS; window++)
            shift = narrow && column >= placed.starts[window] ? shift_of(placed, window) : shift;
        if (narrow)
            ((uint16_t *)(codes + WINDOWS))[j * LANES + own_lane()] = (uint16_t)(column - shift);
        else
            codes[j * LANES + own_lane()] = column;
        values_at<T>(call, to)[j * LANES + own_lane()] = value_or_zero<T>(call, present, own.at + j);
    }
}

/* For the thread block. */
template <typename T> DEVICE_FUNCTION void write_long_row(const slicing &call, row_cursor row, place to)
{
    for (int64_t j = threadIdx.x; j < divide_up(row.length(), LANES) * LANES; j += CHUNK) {
        ((int32_t *)indices_at(call, to))[j] = call.rows.columns[min64(row.at + j, row.end - 1)];
        values_at<T>(call, to)[j] = value_or_zero<T>(call, j < row.length(), row.at + j);
    }
}

#endif
