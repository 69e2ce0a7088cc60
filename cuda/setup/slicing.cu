#include "cuda/launch.cuh"
#include "cuda/setup/setup.h"

constexpr int CODE_UNITS = LANES * sizeof(int32_t) / INDEX_UNIT, ORDER_UNITS = LANES / INDEX_UNIT;

/* Where a slice or a long row is stored. */
struct place {
    int64_t values, indices;
};

/* Stores entry j of a row. Past the row's end, it pads with a zero in the row's last column. */
template <typename T>
DEVICE_FUNCTION void put_entry(const slicing &call, place to, int64_t at, int64_t first, int32_t length, int64_t j)
{
    ((int32_t *)(call.packed + call.layout.indices_at + to.indices * INDEX_UNIT))[at] =
        call.rows.columns[first + min64(j, length - 1)];
    ((T *)(call.packed + call.layout.values_at))[to.values * LANES + at] =
        j < length ? scalar_as<T>(value_at(&call.rows, first + j)) : T();
}

/* The sort key of a row: short rows by descending length, then long rows, then those past the end of the matrix. */
DEVICE_FUNCTION int key_of(int32_t length)
{
    return length < 0 ? LONG_ROW + 2 : length > LONG_ROW ? LONG_ROW + 1 : LONG_ROW - length;
}

DEVICE_FUNCTION int width_of(int32_t length)
{
    return length > 0 && length <= LONG_ROW ? length : 0;
}

/* Each thread block packs a chunk, and each of its warps a slice. */
template <typename T> static __global__ void __launch_bounds__(CHUNK) slice_kernel(const slicing call)
{
    __shared__ int32_t keys[CHUNK], lengths[CHUNK], order[CHUNK];
    const int64_t first_row = (int64_t)blockIdx.x * CHUNK, *const starts = call.rows.starts + first_row;
    const int own = threadIdx.x, lane = own % LANES, slice = own / LANES;
    const int32_t given = first_row + own < call.rows.count ? (int32_t)(starts[own + 1] - starts[own]) : -1;
    keys[own] = key_of(given) * CHUNK + own;
    const int short_rows = __syncthreads_count(given >= 0 && given <= LONG_ROW),
              long_rows = __syncthreads_count(given > LONG_ROW);
    int rank = 0;
    for (int i = 0; i < CHUNK; i++)
        rank += keys[i] < key_of(given) * CHUNK + own;
    lengths[rank] = given;
    order[rank] = own;
    __syncthreads();

    place next = {0, 0}, to = next;
    if (call.packed)
        next = {call.starts[SLICING_VALUES][blockIdx.x], call.starts[SLICING_INDICES][blockIdx.x]};
    for (int s = 0; s < CHUNK_SLICES; s++) {
        const int width = width_of(lengths[s * LANES]);
        to = s == slice ? next : to;
        next = {next.values + width, next.indices + ORDER_UNITS + width * CODE_UNITS};
    }
    for (int i = short_rows; i < short_rows + long_rows; i++) {
        const int64_t slices = divide_up(lengths[i], LANES);
        for (int64_t j = own; call.packed && j < slices * LANES; j += CHUNK)
            put_entry<T>(call, next, j, starts[order[i]], lengths[i], j);
        if (call.packed && own == 0)
            ((sell_long_row *)(call.packed +
                               call.layout.long_rows_at))[call.starts[SLICING_LONG_ROWS][blockIdx.x] + i - short_rows] =
                {(uint32_t)next.values, (uint32_t)next.indices, (int32_t)first_row + order[i], lengths[i]};
        next = {next.values + slices, next.indices + slices * CODE_UNITS};
    }
    if (!call.packed) {
        if (own < SLICING_PARTS)
            call.starts[own][blockIdx.x] = own == SLICING_VALUES    ? next.values
                                           : own == SLICING_INDICES ? next.indices
                                                                    : long_rows;
        return;
    }

    const int32_t length = lengths[own];
    const sell_slice header = {(uint32_t)to.values,
                               (uint32_t)to.indices,
                               SELL_INDEXED,
                               (uint8_t)width_of(lengths[own - lane]),
                               (uint8_t)__popc(__ballot_sync(~0U, width_of(length) > 0)),
                               (uint8_t)__popc(__ballot_sync(~0U, length >= 0 && length <= LONG_ROW)),
                               (uint8_t)__popc(__ballot_sync(~0U, length >= 0)),
                               0,
                               0};
    if (lane == 0)
        ((sell_slice *)call.packed)[(int64_t)blockIdx.x * CHUNK_SLICES + slice] = header;
    call.packed[call.layout.indices_at + to.indices * INDEX_UNIT + lane] = (uint8_t)order[own];
    to.indices += ORDER_UNITS;
    const bool idle = width_of(length) == 0; /* a lane without entries is padded on the first lane's last column */
    const int copied = idle ? own - lane : own;
    for (int j = 0; j < header.width; j++)
        put_entry<T>(call, to, j * LANES + lane, starts[order[copied]], lengths[copied], idle ? LONG_ROW : j);
}

void cuda_slice_rows(const slicing *call)
{
    with_type(call->type, [&](auto t) {
        launch(slice_kernel<decltype(t)>, grid_over(call->rows.count, CHUNK, 1), CHUNK, cudaStreamPerThread, *call);
    });
}
