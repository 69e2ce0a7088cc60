/* Many iterations of CG in one cooperative launch. Each thread block keeps a tile of rows and its own copy of the
 * scalars, which it updates from the sums of all tiles. Its threads form groups of 256, which take the tile's chunks in
 * turn. */
#include "cuda/cg_loop_staging.cuh"
#include "cuda/grid_barrier.cuh"
#include "cuda/updates.cuh"
#include "kernel/cg_loop.h"
#include "krylov/cg.h"

constexpr int MOST_GROUPS = 4;

/* Larger systems are bound by the memory, and better served by kernels that are launched one by one. */
constexpr double MOST_BYTES = 40e6;

/* Of the shared memory, so much is left to serve as cache. */
constexpr int L1_BYTES = 8 << 10;

/* More tiles than these make the grid barrier slow, so those of up to so many bytes are joined. */
constexpr int FEW_TILES = 80, LIGHT_TILE = 16 << 10;

struct cg_state {
    struct progress progress;
    cg_scalars cg;
};

struct tile_memory {
    cg_state state;
    alignas(16) double terms[MOST_GROUPS][KERNEL_SUMS][CHUNK];
    double chunk_sums[KERNEL_SUMS][MAX_TILE];
};

struct tile_work {
    tile_memory &memory;
    grid_barrier barrier;
    tiling tiles;
    int32_t first; /* row */
    int chunks, group, groups, place;
};

/* Sums the `count` terms that work(chunk of the tile, terms) leaves for each row, over the whole grid, and runs
 * the recurrences that follow the product or, if the sums are the RESIDUAL's, those. The packets from row `row` on
 * carry them. */
template <bool RESIDUAL, typename Work>
DEVICE_FUNCTION void sum_and_apply(const tile_work &tile, const sum_target &target, int count, int row, unsigned tag,
                                   Work work)
{
    constexpr int MOST = RESIDUAL ? KERNEL_SUMS : 1;
    tile_memory &memory = tile.memory;
    const int warp = tile.place / LANES;
    for (int done = 0; done < tile.chunks; done += tile.groups) {
        const int c = done + tile.group;
        if (c < tile.chunks)
            work(c, memory.terms[tile.group]);
        __syncthreads();
        if (c < tile.chunks && warp < count) {
            const double sum = chunk_sum(memory.terms[tile.group][warp]);
            if (tile.place % LANES == 0)
                memory.chunk_sums[warp][c] = sum;
        }
        __syncthreads();
    }
    if (threadIdx.x < count && tile.chunks > 0)
        post_sum(tile.barrier, row + threadIdx.x,
                 tree_of_eight(tile.chunks, [&](int c) { return memory.chunk_sums[threadIdx.x][c]; }), tag);
    double sums[KERNEL_SUMS] = {};
    if (threadIdx.x < tile.tiles.tiles) {
        await_sums<MOST>(tile.barrier, row, count, threadIdx.x, tag, sums);
#pragma unroll
        for (int s = 0; s < MOST; s++)
            memory.terms[0][s][threadIdx.x % 8 * LANES + threadIdx.x / 8] = sums[s]; /* so that lanes read apart */
    }
    __syncthreads();
    if (threadIdx.x < LANES)
        warp_trees<MOST>(sums, tile.tiles.tiles,
                         [&](int s, int i) { return memory.terms[0][s][i % 8 * LANES + i / 8]; });
    if (threadIdx.x == 0) {
        cg_state state = memory.state;
        double slots[SUM_SLOTS] = {};
        route_sums(target.route, sums, MOST, slots);
        (RESIDUAL ? cg_test : cg_alpha)(&state.progress, &state.cg, slots);
        if (RESIDUAL && state.progress.phase == PHASE_RUNNING)
            cg_beta(&state.progress, &state.cg, slots);
        memory.state = state;
    }
    __syncthreads();
    if (RESIDUAL && blockIdx.x == 0 && threadIdx.x == blockDim.x - 1)
        keep_record(&memory.state.progress, target.scalars, 0, 1);
}

/* A group to a row, over the whole grid. */
template <typename T> DEVICE_FUNCTION void multiply_long_rows(const tile_work &tile, const spmv_call &call)
{
    T *const terms = (T *)tile.memory.terms[tile.group];
    for (int done = blockIdx.x * tile.groups; done < call.layout.long_rows; done += gridDim.x * tile.groups) {
        const bool has_row = done + tile.group < call.layout.long_rows;
        const sell_long_row row = has_row ? call.matrix.long_rows[done + tile.group] : sell_long_row{};
        terms[tile.place] = long_row_term<T>(call, row, 0, tile.place);
        __syncthreads();
        if (has_row && tile.place < LANES) {
            const T sum = chunk_sum(terms);
            if (tile.place == 0)
                ((T *)call.y)[row.row] = sum;
        }
        __syncthreads();
    }
}

template <typename T>
static __global__ void __launch_bounds__(MOST_GROUPS *CHUNK, 1)
    cg_loop_kernel(const cg_loop_call given, tiling tiles, int slots, int staging_bytes)
{
    using R = real_of<T>;
    __shared__ tile_memory memory;
    __shared__ slice_view<T, false> slices[MAX_TILE * CHUNK_SLICES];
    extern __shared__ uint4 staging[];
    cg_loop_call call = given;
    call.product.relaxation.step = 0; /* as it is, so that the compiler knows */
    const int64_t rows = call.product.shape.rows, first = (int64_t)blockIdx.x * CHUNK << tiles.height;
    const tile_work tile = {memory,
                            barrier_at(barrier_memory(&call.product.sums, call.product.shape), slots),
                            tiles,
                            (int32_t)first,
                            (int)max64(0, min64(1 << tiles.height, chunk_count(rows) - first / CHUNK)),
                            (int)threadIdx.x / CHUNK,
                            (int)blockDim.x / CHUNK,
                            (int)threadIdx.x % CHUNK};
    const bool weighted = call.residual.weights != nullptr;
    const int32_t end = (int32_t)min64(rows, first + tile.chunks * CHUNK);
    if (has_stopped(call.product.sums.scalars, 0))
        return;
    if (threadIdx.x == 0)
        memory.state = *(const cg_state *)call.product.sums.scalars;
    const int vector_bytes = staged_vector_bytes<T>(tiles.height);
    stage_vectors<T>(call, tile.first, end, (T *)staging, CHUNK << tiles.height);
    stage_slices(call.product.matrix, tile.first, tile.chunks, slices, (uint8_t *)staging + vector_bytes,
                 staging_bytes - vector_bytes);
    for (unsigned round = 1; round <= call.rounds && memory.state.progress.phase == PHASE_RUNNING; round++) {
        for (int32_t row = tile.first + threadIdx.x; row < end; row += blockDim.x)
            store_direction(call.direction, row, load_direction<T>(call.direction, 0, row), (R)memory.state.cg.owed,
                            (R)memory.state.cg.beta);
        grid_sync(tile.barrier, 2 * round - 1);
        if (call.product.layout.long_rows > 0) {
            multiply_long_rows<T>(tile, call.product);
            grid_sync(tile.barrier, 2 * round);
        }
        sum_and_apply<false>(tile, call.product.sums, 1, 0, round, [&](int c, double(*terms)[CHUNK]) {
            multiply_chunk(call.product, slices[c * CHUNK_SLICES + tile.place / LANES], source<T, 1>(call.product, 0),
                           0, tile.first + c * CHUNK, tile.place, terms);
        });
        if (memory.state.progress.phase != PHASE_RUNNING)
            break;
        sum_and_apply<true>(
            tile, call.residual.sums, weighted ? KERNEL_SUMS : 1, 1, round, [&](int c, double(*terms)[CHUNK]) {
                const int32_t row = tile.first + c * CHUNK + tile.place;
                double own[KERNEL_SUMS] = {};
                if (row < end)
                    store_residual(call.residual, row, load_residual<T>(call.residual, 0, row, weighted),
                                   -(R)memory.state.cg.alpha, weighted, own);
#pragma unroll
                for (int s = 0; s < KERNEL_SUMS; s++)
                    terms[s][tile.place] = own[s];
            });
    }
    unstage_vectors<T>(call, given, tile.first, end);
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *(cg_state *)call.product.sums.scalars = memory.state;
}

static int device_attribute(cudaDeviceAttr attribute)
{
    int device = 0, value = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&value, attribute, device);
    return value;
}

/* The runtime refuses a grid that the GPU cannot hold at once. */
template <typename T> static bool launch_iterations(cg_loop_call call, gpu_stream stream)
{
    constexpr int RESERVED = 1024; /* of shared memory, for each thread block */
    const sell_layout &layout = call.product.layout;
    cudaFuncAttributes kernel = {};
    cudaFuncGetAttributes(&kernel, cg_loop_kernel<T>);
    const int shared = device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
    int slots = barrier_slots(layout.rows);
    const int64_t most = min64(slots, device_attribute(cudaDevAttrMultiProcessorCount));
    const int64_t chunk_bytes = layout.bytes / chunk_count(layout.rows);
    tiling tiles = choose_tiling(layout.rows, MAX_TILE_HEIGHT, most, MAX_TILE_HEIGHT);
    while (tiles.tiles > FEW_TILES && 2 << tiles.height <= MOST_GROUPS && chunk_bytes << tiles.height <= LIGHT_TILE)
        tiles = {tiles.height + 1, divide_up(tiles.tiles, 2)};
    if (tiles.tiles > most || kernel.ptxVersion < 70 || !device_attribute(cudaDevAttrCooperativeLaunch))
        return false;
    const int groups = layout.long_rows > 2 * most ? MOST_GROUPS : (int)min64(1 << tiles.height, MOST_GROUPS);
    const int64_t blocks = max64(tiles.tiles, min64(most, divide_up(layout.long_rows, groups)));
    const int vectors = staged_vector_bytes<T>(tiles.height),
              room = shared - L1_BYTES - (int)kernel.sharedSizeBytes - RESERVED;
    int staging = (int)min64(room, vectors + 4 * (layout.bytes / tiles.tiles + 1024));
    void *arguments[] = {&call, &tiles, &slots, &staging};
    if (room < vectors)
        return false;
    cudaFuncSetAttribute(cg_loop_kernel<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, room);
    cudaMemsetAsync(barrier_memory(&call.product.sums, call.product.shape), 0,
                    barrier_size(layout.rows) * sizeof(double), stream);
    if (cudaLaunchCooperativeKernel(cg_loop_kernel<T>, dim3((unsigned)blocks), dim3(groups * CHUNK), arguments, staging,
                                    stream) == cudaSuccess)
        return true;
    cudaGetLastError();
    return false;
}

bool cuda_cg_loop(const cg_loop_call *call, gpu_stream stream)
{
    const shape shape = call->product.shape;
    bool launched = false;
    if (shape.columns == 1 &&
        (double)call->product.layout.bytes + 4.0 * (double)shape.rows * (double)type_size(shape.type) <= MOST_BYTES)
        with_type(shape.type, [&](auto t) { launched = launch_iterations<decltype(t)>(*call, stream); });
    return launched;
}
