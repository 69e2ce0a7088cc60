#include "cuda/sums.cuh"

/* Tiles of up to four chunks, once there are enough of them to fill a GPU several times over. */
constexpr int SPMV_TILE_HEIGHT = 2, SPMV_TILES = 4096;

/* One column of the vector that is multiplied, indexed by column code. */
template <typename T> struct source {
    const T *x, *ghosts;
    int32_t own;

    __device__ source(const spmv_call &call, int64_t column)
        : x((const T *)call.x + column * call.layout.own),
          ghosts((const T *)call.ghosts + column * call.layout.ghosts - call.layout.own), own(call.layout.own)
    {
    }

    __device__ T operator[](int32_t code) const
    {
        return (code < own ? x : ghosts)[code];
    }
};

/* The sum over j < width of values[stride j] x[code(j)]; a negative code stands for no entry. Loads go in groups, so
 * that a row costs a few memory latencies, not one for each entry. */
template <typename T, typename Code>
DEVICE_FUNCTION T multiply_row(const T *values, int stride, int width, const source<T> &from, Code code)
{
    constexpr int GROUP = sizeof(T) > 8 ? 4 : 8;
    T sum = T();
    for (int j = 0; j < width; j += GROUP) {
        T a[GROUP], x[GROUP];
        int32_t codes[GROUP];
#pragma unroll
        for (int i = 0; i < GROUP; i++) {
            codes[i] = j + i < width ? code(j + i) : -1;
            a[i] = j + i < width ? values[(j + i) * stride] : T();
        }
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            x[i] = codes[i] >= 0 ? from[codes[i]] : T();
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            sum = multiply_add(a[i], x[i], sum);
    }
    return sum + T();
}

/* This lane's row of a slice; `row` becomes its place in the chunk. */
template <typename T>
DEVICE_FUNCTION T multiply_slice(const sell_view &matrix, const sell_slice &slice, const source<T> &from, int &row)
{
    const int lane = threadIdx.x % LANES;
    const T *const values = (const T *)matrix.values + (int64_t)slice.values * LANES + lane;
    const uint8_t *const indices = matrix.indices + (int64_t)slice.indices * INDEX_UNIT;
    if (slice.encoding == SELL_DIAGONALS)
        return multiply_row(values, LANES, slice.width, from, [&](int j) {
            const sell_diagonal diagonal = ((const sell_diagonal *)indices)[j];
            return diagonal.mask >> lane & 1 ? diagonal.first + lane : -1;
        });
    row = indices[lane];
    const int32_t *const codes = (const int32_t *)(indices + LANES) + lane;
    return multiply_row(values, LANES, lane < slice.filled ? slice.width : 0, from,
                        [&](int j) { return codes[j * LANES]; });
}

template <typename T> DEVICE_FUNCTION T put_row(const spmv_call &call, int64_t at, T sum)
{
    return ((T *)call.y)[at] = call.scaled ? combine(call.factors, sum, call.addend, at) : sum;
}

/* A warp to a slice; the thread block takes the chunks of its tile in turn. */
template <typename T>
static __global__ void __launch_bounds__(CHUNK, 4) spmv_kernel(const spmv_call call, tiling tiling)
{
    __shared__ double terms[1 << SPMV_TILE_HEIGHT][CHUNK];
    const tile_place place = locate_tile(call.shape);
    if (cg_skips(call.sums.state, place.column))
        return;
    const source<T> from(call, place.column);
    const int warp = threadIdx.x / LANES, lane = threadIdx.x % LANES;
    const int64_t first_chunk = place.tile << tiling.height;
    const int chunks = (int)min64(1 << tiling.height, chunk_count(call.shape.rows) - first_chunk);
    for (int c = 0; c < chunks; c++) {
        const int64_t first = (first_chunk + c) * CHUNK;
        const sell_slice slice = call.matrix.slices[first / LANES + warp];
        const int64_t chunk = place.column * call.shape.rows + first;
        int row = threadIdx.x;
        double term = 0;
        if (lane < slice.rows) {
            const T sum = multiply_slice(call.matrix, slice, from, row);
            const T product =
                lane < slice.short_rows ? put_row(call, chunk + row, sum) : ((const T *)call.y)[chunk + row];
            if (call.sums.roots)
                term = real_product(from.x[first + row], product);
        }
        terms[c][row] = term;
    }
    if (!call.sums.roots)
        return;
    __syncthreads();
    double sum = warp < chunks ? chunk_sum(terms[warp]) : 0;
    finish_tile<1>(&sum, call.sums, call.shape, tiling, place);
}

/* A thread block to a long row. */
template <typename T> static __global__ void __launch_bounds__(CHUNK) long_row_kernel(const spmv_call call)
{
    __shared__ T terms[CHUNK];
    if (cg_skips(call.sums.state, blockIdx.y))
        return;
    const sell_long_row row = call.matrix.long_rows[blockIdx.x];
    const T *const values = (const T *)call.matrix.values + (int64_t)row.values * LANES + threadIdx.x;
    const int32_t *const codes =
        (const int32_t *)(call.matrix.indices + (int64_t)row.indices * INDEX_UNIT) + threadIdx.x;
    terms[threadIdx.x] = multiply_row(values, CHUNK, (int)divide_up((int64_t)row.length - threadIdx.x, CHUNK),
                                      source<T>(call, blockIdx.y), [&](int j) { return codes[j * CHUNK]; });
    __syncthreads();
    if (threadIdx.x >= LANES)
        return;
    const T sum = chunk_sum(terms);
    if (threadIdx.x == 0)
        put_row(call, blockIdx.y * call.shape.rows + row.row, sum);
}

void cuda_spmv(const spmv_call *call, gpu_stream stream)
{
    const int32_t columns = call->shape.columns, root_height = call->sums.roots ? call->sums.height : SPMV_TILE_HEIGHT;
    const tiling tiles = choose_tiling(call->shape.rows, root_height, SPMV_TILES, SPMV_TILE_HEIGHT);
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        if (call->layout.long_rows > 0)
            launch(long_row_kernel<T>, dim3(call->layout.long_rows, columns), CHUNK, stream, *call);
        launch(spmv_kernel<T>, dim3((unsigned)(tiles.tiles * columns)), CHUNK, stream, *call, tiles);
    });
}
