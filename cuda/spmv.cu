#include "cuda/slices.cuh"

/* Tiles of several chunks, once there are enough of them to fill a GPU several times over. */
constexpr int SPMV_TILE_HEIGHT = 2, SPMV_TILES = 4096;

/* A chunk of more bytes is a tile of its own. The two reads of a band's value then lie close enough for the L2 cache.
 */
constexpr int64_t HEAVY_CHUNK = 48 << 10;

/* From so many chunks on, a warp for each fills a GPU. */
constexpr int STENCIL_CHUNKS = 2048;

/* Below, what a thread block will read is asked for at its start, so that its chains of loads end in the L2 cache. */

template <typename T> DEVICE_FUNCTION void prefetch_slice(const slice_view<T, true> &slice)
{
    if (value_count(slice.header) == 0)
        return;
    prefetch(slice.values, value_count(slice.header) * (int)sizeof(T), threadIdx.x % LANES, LANES);
    prefetch(slice.indices, index_bytes(slice.header), threadIdx.x % LANES, LANES);
}

template <typename T> DEVICE_FUNCTION void prefetch_x(const source<T, 1> &from, int64_t first, int rows)
{
    prefetch(from.x + first, (int)max64(0, min64(rows, from.own - first)) * (int)sizeof(T), threadIdx.x, blockDim.x);
}

/* A warp to a slice; the thread block takes the chunks of its tile in turn. Slices are sorted by width, so a warp takes
 * its slice now from the front and now from the back. */
template <typename T>
static __global__ void __launch_bounds__(CHUNK, 4) spmv_kernel(const spmv_call call, tiling tiling)
{
    __shared__ double terms[1 << SPMV_TILE_HEIGHT][CHUNK];
    __shared__ sell_slice slices[1 << SPMV_TILE_HEIGHT][CHUNK_SLICES];
    const tile_place place = locate_tile(call.shape);
    const int warp = threadIdx.x / LANES;
    const int32_t first = (int32_t)(place.tile << tiling.height) * CHUNK;
    const int chunks = (int)min64(1 << tiling.height, chunk_count(call.shape.rows - first));
    const source<T, 1> from(call, place.column);
    if (threadIdx.x < chunks * CHUNK_SLICES)
        slices[threadIdx.x / CHUNK_SLICES][threadIdx.x % CHUNK_SLICES] =
            call.matrix.slices[first / LANES + threadIdx.x];
    if (has_stopped(call.sums.scalars, place.column))
        return;
    prefetch_x(from, first, chunks * CHUNK);
    __syncthreads();
    for (int c = 0; c < chunks; c++) {
        const int own = (int)threadIdx.x ^ (c % 2 ? CHUNK - LANES : 0);
        const slice_view<T, true> slice = view_of<T, true>(call.matrix, slices[c][own / LANES]);
        prefetch_slice(slice);
        multiply_chunk(call, slice, from, place.column, first + c * CHUNK, own, &terms[c]);
    }
    if (!call.sums.roots)
        return;
    __syncthreads();
    double sum = warp < chunks ? chunk_sum(terms[warp]) : 0;
    finish_tile<1>(&sum, call.sums, call.shape, tiling, place);
}

/* A thread block to a chunk, with all columns at once, so that the matrix is read once. Then a warp sums each column.
 * It is bound by its instructions, and needs a tenth fewer if it knows that the columns are FULL in number. */
template <typename T, bool FULL> static __global__ void __launch_bounds__(CHUNK, 2) wide_kernel(const spmv_call call)
{
    static_assert(MAX_COLUMNS <= CHUNK_SLICES, "each column needs a warp");
    __shared__ double terms[MAX_COLUMNS][CHUNK];
    __shared__ scalar_workspace workspaces[MAX_COLUMNS];
    const int warp = threadIdx.x / LANES, lane = threadIdx.x % LANES;
    const auto slice = view_of<T, true>(call.matrix, call.matrix.slices[(int64_t)blockIdx.x * CHUNK_SLICES + warp]);
    const unsigned running = __ballot_sync(~0U, lane < call.shape.columns && !has_stopped(call.sums.scalars, lane));
    if (running == 0)
        return;
    prefetch_slice(slice);
    source<T, MAX_COLUMNS> from(call, 0, running);
    if (FULL)
        from.last_column = MAX_COLUMNS - 1;
    multiply_chunk(call, slice, from, 0, blockIdx.x * CHUNK, threadIdx.x, terms);
    __syncthreads();
    if (!call.sums.roots || !(running >> warp & 1))
        return;
    double sum = chunk_sum(terms[warp]);
    climb<1>(&sum, call.sums, call.shape, {0, gridDim.x}, {blockIdx.x, warp}, workspaces[warp]);
}

/* For a block that is all stencil: a warp to a chunk, since a slice alone has too few bytes in flight. */
template <typename T>
static __global__ void __launch_bounds__(THREADS, sizeof(T) > 8 ? 2 : 4)
    stencil_kernel(const spmv_call call, tiling tiling)
{
    const tile_place place = locate_tile(call.shape);
    const int lane = threadIdx.x % LANES;
    const int64_t chunk = (place.tile << tiling.height) + threadIdx.x / LANES, first = chunk * CHUNK + lane;
    const sell_slice slice = chunk * CHUNK < call.shape.rows ? call.matrix.slices[chunk * CHUNK_SLICES] : sell_slice{};
    if (has_stopped(call.sums.scalars, place.column))
        return;
    prefetch_x(source<T, 1>(call, place.column), (place.tile << tiling.height) * CHUNK, CHUNK << tiling.height);
    const sell_tap *const taps = (const sell_tap *)(call.matrix.indices + (int64_t)slice.indices * INDEX_UNIT);
    const T *const x = source<T, 1>(call, place.column).x + first;
    T sums[CHUNK_SLICES] = {};
#pragma unroll 2
    for (int j = 0; j < slice.width; j++) {
        const sell_tap tap = taps[j];
        T found[CHUNK_SLICES];
#pragma unroll
        for (int s = 0; s < CHUNK_SLICES; s++)
            found[s] = tap.masks[s] & 1U << lane ? (x + tap.offset)[s * LANES] : T();
#pragma unroll
        for (int s = 0; s < CHUNK_SLICES; s++)
            sums[s] = multiply_add((real_of<T>)tap.value, found[s], sums[s]);
    }
    T own[CHUNK_SLICES];
    double sum = 0;
#pragma unroll
    for (int s = 0; s < CHUNK_SLICES; s++)
        own[s] = call.sums.roots && first + s * LANES < call.shape.rows ? x[s * LANES] : T();
#pragma unroll
    for (int s = 0; s < CHUNK_SLICES; s++)
        if (first + s * LANES < call.shape.rows)
            sums[s] = finish_row(call, place.column, first + s * LANES, sums[s] + T());
#pragma unroll
    for (int s = 0; s < CHUNK_SLICES; s++)
        if (first + s * LANES < call.shape.rows)
            sum += real_product(own[s], ((T *)call.y)[place.column * call.shape.rows + first + s * LANES] = sums[s]);
    if (!call.sums.roots)
        return;
    sum = fold_lanes(sum);
    finish_tile<1>(&sum, call.sums, call.shape, tiling, place);
}

constexpr int LONG_ROW_THREADS = 128;

/* A warp to a long row. Each lane has a term of each slice of the chunk, and loads for all of them together. */
template <typename T> static __global__ void __launch_bounds__(LONG_ROW_THREADS) long_row_kernel(const spmv_call call)
{
    const int64_t which = thread_index() / LANES;
    const int lane = threadIdx.x % LANES;
    if (which >= call.layout.long_rows || has_stopped(call.sums.scalars, blockIdx.y))
        return;
    const sell_long_row row = call.matrix.long_rows[which];
    const T *const values = (const T *)call.matrix.values + (int64_t)row.values * LANES;
    const int32_t *const codes = (const int32_t *)(call.matrix.indices + (int64_t)row.indices * INDEX_UNIT);
    const source<T, 1> from(call, blockIdx.y);
    T terms[CHUNK_SLICES] = {}, sum = T();
    for (int64_t first = lane; first < row.length; first += CHUNK) {
        row_entry<T> entries[CHUNK_SLICES];
        T x[CHUNK_SLICES];
#pragma unroll
        for (int s = 0; s < CHUNK_SLICES; s++) {
            const int64_t j = first + s * LANES;
            entries[s] = j < row.length ? row_entry<T>{true, codes[j], values[j]} : row_entry<T>{};
        }
#pragma unroll
        for (int s = 0; s < CHUNK_SLICES; s++)
            x[s] = entries[s].present ? from.template at<true>(0, entries[s].code) : T();
#pragma unroll
        for (int s = 0; s < CHUNK_SLICES; s++)
            terms[s] = multiply_add(entries[s].value, x[s], terms[s]);
    }
#pragma unroll
    for (int s = 0; s < CHUNK_SLICES; s++)
        sum = sum + terms[s];
    sum = fold_lanes(sum);
    if (lane == 0)
        put_row(call, blockIdx.y, row.row, sum);
}

template <typename T> static void launch_products(const spmv_call &call, gpu_stream stream)
{
    const int64_t rows = call.shape.rows, chunks = chunk_count(rows);
    const int32_t columns = call.shape.columns, root_height = call.sums.roots ? call.sums.height : MAX_TILE_HEIGHT;
    if (call.layout.long_rows > 0)
        launch(long_row_kernel<T>, dim3((unsigned)divide_up(call.layout.long_rows, LONG_ROW_THREADS / LANES), columns),
               LONG_ROW_THREADS, stream, call);
    if (call.layout.encodings == 1U << SELL_STENCIL && chunks >= STENCIL_CHUNKS) {
        const tiling tiles = choose_tiling(rows, root_height, FAN, MAX_TILE_HEIGHT);
        launch(stencil_kernel<T>, dim3((unsigned)(tiles.tiles * columns)), LANES << tiles.height, stream, call, tiles);
    } else if (columns > 2) {
        launch(columns == MAX_COLUMNS ? wide_kernel<T, true> : wide_kernel<T, false>, dim3((unsigned)chunks), CHUNK,
               stream, call);
    } else {
        const tiling tiles = choose_tiling(rows, root_height, SPMV_TILES,
                                           call.layout.bytes > chunks * HEAVY_CHUNK ? 0 : SPMV_TILE_HEIGHT);
        launch(spmv_kernel<T>, dim3((unsigned)(tiles.tiles * columns)), CHUNK, stream, call, tiles);
    }
}

void cuda_spmv(const spmv_call *call, gpu_stream stream)
{
    with_type(call->shape.type, [&](auto t) { launch_products<decltype(t)>(*call, stream); });
}
