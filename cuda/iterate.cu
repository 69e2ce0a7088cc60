/* Many iterations in one launch. Each thread block keeps a tile of rows and its own copy of the scalars, which it
 * updates from the sums of all tiles. Its threads form crews of 256, which take the tile's chunks in turn. */
#include "cuda/meeting.cuh"
#include "cuda/slices.cuh"
#include "cuda/updates.cuh"
#include <stdlib.h>

constexpr int MOST_CREWS = 2;

/* Larger systems are bound by the memory, and better served by kernels that are launched one by one. */
constexpr double MOST_BYTES = 40e6;

struct tile_memory {
    cg_state state;
    alignas(16) double terms[MOST_CREWS][SUM_SLOTS][CHUNK];
    double chunk_sums[SUM_SLOTS][MAX_TILE];
};

struct tile_work {
    tile_memory &memory;
    meeting_room room;
    tiling tiles;
    int32_t first; /* row */
    int chunks, crew, crews, place;
};

/* Sums the `count` terms that work(first row of a chunk, terms) leaves for each row, over the whole grid, and applies
 * the rule. The packets from row `row` on carry them. */
template <int MOST, typename Work>
DEVICE_FUNCTION void sum_and_apply(const tile_work &tile, const sum_target &target, int count, int row, unsigned tag,
                                   Work work)
{
    tile_memory &memory = tile.memory;
    const int warp = tile.place / LANES;
    for (int done = 0; done < tile.chunks; done += tile.crews) {
        const int c = done + tile.crew;
        if (c < tile.chunks)
            work(tile.first + c * CHUNK, memory.terms[tile.crew]);
        __syncthreads();
        if (c < tile.chunks && warp < count) {
            const double sum = chunk_sum(memory.terms[tile.crew][warp]);
            if (tile.place % LANES == 0)
                memory.chunk_sums[warp][c] = sum;
        }
        __syncthreads();
    }
    if (threadIdx.x < count && tile.chunks > 0)
        post_sum(tile.room, row + threadIdx.x,
                 tree_of_eight(tile.chunks, [&](int c) { return memory.chunk_sums[threadIdx.x][c]; }), tag);
    double sums[SUM_SLOTS] = {};
    if (threadIdx.x < tile.tiles.tiles) {
        await_sums<MOST>(tile.room, row, count, threadIdx.x, tag, sums);
#pragma unroll
        for (int s = 0; s < MOST; s++)
            memory.terms[0][s][threadIdx.x % 8 * LANES + threadIdx.x / 8] = sums[s]; /* so that lanes read apart */
    }
    __syncthreads();
    if (threadIdx.x < LANES)
        warp_trees<MOST>(sums, tile.tiles.tiles,
                         [&](int s, int i) { return memory.terms[0][s][i % 8 * LANES + i / 8]; });
    if (threadIdx.x == 0)
        cg_advance(target.rule, &memory.state, sums);
    __syncthreads();
    if (blockIdx.x == 0 && threadIdx.x == blockDim.x - 1)
        cg_note(target.rule, &memory.state, target.state, 0, 1);
}

/* A crew to a row, over the whole grid. */
template <typename T> DEVICE_FUNCTION void multiply_long_rows(const tile_work &tile, const spmv_call &call)
{
    T *const terms = (T *)tile.memory.terms[tile.crew];
    for (int done = blockIdx.x * tile.crews; done < call.layout.long_rows; done += gridDim.x * tile.crews) {
        const bool has_row = done + tile.crew < call.layout.long_rows;
        const sell_long_row row = has_row ? call.matrix.long_rows[done + tile.crew] : sell_long_row{};
        terms[tile.place] = long_row_term<T>(call, row, 0, tile.place);
        __syncthreads();
        if (has_row && tile.place < LANES) {
            const T sum = chunk_sum(terms);
            if (tile.place == 0)
                put_row(call, row.row, sum);
        }
        __syncthreads();
    }
}

template <typename T>
static __global__ void __launch_bounds__(MOST_CREWS *CHUNK, 2)
    iterate_kernel(const iterate_call call, tiling tiles, int slots)
{
    using R = real_of<T>;
    __shared__ tile_memory memory;
    const int64_t rows = call.product.shape.rows, first = (int64_t)blockIdx.x * CHUNK << tiles.height;
    const tile_work tile = {memory,
                            room_at(meeting_memory(&call.product.sums, call.product.shape), slots),
                            tiles,
                            (int32_t)first,
                            (int)max64(0, min64(1 << tiles.height, chunk_count(rows) - first / CHUNK)),
                            (int)threadIdx.x / CHUNK,
                            (int)blockDim.x / CHUNK,
                            (int)threadIdx.x % CHUNK};
    const bool weighted = call.residual.weights != nullptr;
    const int32_t end = (int32_t)min64(rows, first + tile.chunks * CHUNK);
    if (threadIdx.x == 0)
        memory.state = *call.product.sums.state;
    __syncthreads();
    for (unsigned round = 1; round <= call.rounds && memory.state.phase == PHASE_RUNNING; round++) {
        for (int32_t row = tile.first + threadIdx.x; row < end; row += blockDim.x)
            store_direction(call.direction, row, load_direction<T>(call.direction, 0, row), (R)memory.state.alpha,
                            (R)memory.state.beta);
        meet(tile.room, 2 * round - 1);
        if (call.product.layout.long_rows > 0) {
            multiply_long_rows<T>(tile, call.product);
            meet(tile.room, 2 * round);
        }
        sum_and_apply<1>(tile, call.product.sums, 1, 0, round, [&](int32_t chunk, double(*terms)[CHUNK]) {
            const sell_slice slice = call.product.matrix.slices[(chunk + tile.place) / LANES];
            multiply_chunk(call.product, slice, source<T, 1>(call.product, 0), 0, chunk, tile.place, terms);
        });
        if (memory.state.phase != PHASE_RUNNING)
            break;
        sum_and_apply<SUM_SLOTS>(
            tile, call.residual.sums, weighted ? SUM_SLOTS : 1, 1, round, [&](int32_t chunk, double(*terms)[CHUNK]) {
                const int32_t row = chunk + tile.place;
                double own[SUM_SLOTS] = {};
                if (row < end)
                    store_residual(call.residual, row, load_residual<T>(call.residual, 0, row, weighted),
                                   (R)memory.state.alpha, weighted, own);
#pragma unroll
                for (int s = 0; s < SUM_SLOTS; s++)
                    terms[s][tile.place] = own[s];
            });
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *call.product.sums.state = memory.state;
}

/* How many thread blocks of the kernel this GPU can hold at once; none if they could not meet. */
template <typename Kernel> static int room_for(Kernel kernel)
{
    int device = 0, processors = 0, each = 0, cooperative = 0;
    cudaFuncAttributes attributes = {};
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
    cudaDeviceGetAttribute(&cooperative, cudaDevAttrCooperativeLaunch, device);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, MOST_CREWS * CHUNK, 0);
    cudaFuncGetAttributes(&attributes, kernel);
    return cooperative && attributes.ptxVersion >= 70 ? processors * each : 0;
}

template <typename T> static bool launch_iterations(iterate_call call, gpu_stream stream)
{
    const shape shape = call.product.shape;
    int slots = meeting_slots(shape.rows);
    const int64_t most =
        min64(min64(slots, getenv("X_MOST") ? atoi(getenv("X_MOST")) : 999), room_for(iterate_kernel<T>));
    tiling tiles = choose_tiling(shape.rows, MAX_TILE_HEIGHT, max64(most, 1), MAX_TILE_HEIGHT);
    const int crews = (int)min64(1 << tiles.height, MOST_CREWS);
    const int64_t blocks = max64(tiles.tiles, min64(most, divide_up(call.product.layout.long_rows, crews)));
    void *arguments[] = {&call, &tiles, &slots};
    if (blocks > most)
        return false;
    cudaMemsetAsync(meeting_memory(&call.product.sums, shape), 0, meeting_size(shape.rows) * sizeof(double), stream);
    if (cudaLaunchCooperativeKernel(iterate_kernel<T>, dim3((unsigned)blocks), dim3(crews * CHUNK), arguments, 0,
                                    stream) == cudaSuccess)
        return true;
    cudaGetLastError();
    return false;
}

bool cuda_iterate(const iterate_call *call, gpu_stream stream)
{
    const shape shape = call->product.shape;
    bool launched = false;
    if (shape.columns == 1 && !getenv("X_NOCOOP") &&
        (double)call->product.layout.bytes + 4.0 * (double)shape.rows * (double)type_size(shape.type) <= MOST_BYTES)
        with_type(shape.type, [&](auto t) { launched = launch_iterations<decltype(t)>(*call, stream); });
    return launched;
}
