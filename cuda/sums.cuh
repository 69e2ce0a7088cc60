/* The order of kernel/sums.h on a GPU.
 *
 * A thread block sums a tile: an aligned run of 2^height chunks. Tiles then climb the tree in groups of up to 256: the
 * last of a group to arrive sums the group, and goes on. Who that is varies; what it adds, and in which order, does
 * not. */
#ifndef STARCG_CUDA_SUMS_CUH
#define STARCG_CUDA_SUMS_CUH

#include "cuda/launch.cuh"
#include "cuda/recurrences.cuh"

constexpr int MAX_TILE_HEIGHT = 3, MAX_TILE = 1 << MAX_TILE_HEIGHT;
constexpr int FAN_HEIGHT = 8, FAN = 1 << FAN_HEIGHT;

struct tiling {
    int32_t height;
    int64_t tiles;
};

/* The largest tiles, within a root and up to `most` in height, of which there are still about `wanted`. */
static inline tiling choose_tiling(int64_t rows, int32_t root_height, int64_t wanted, int32_t most)
{
    const int32_t height = (int32_t)min64(log2_up(divide_up(chunk_count(rows), wanted)), min64(most, root_height));
    return {height, root_count(rows, height)};
}

/* The columns of a tile are neighbours in the grid, so that they find what they share in the L2 cache. */
struct tile_place {
    int64_t tile;
    int32_t column;
};

DEVICE_FUNCTION tile_place locate_tile(const shape &shape)
{
    return {blockIdx.x / (unsigned)shape.columns, (int32_t)(blockIdx.x % (unsigned)shape.columns)};
}

/* A chunk's sum from those of its lanes, in every lane. */
template <typename T> DEVICE_FUNCTION T fold_lanes(T sum)
{
#pragma unroll
    for (int half = LANES / 2; half > 0; half /= 2)
        sum = sum + exchange(sum, half);
    return sum;
}

/* A chunk's sum from its 256 terms, by a whole warp. */
template <typename T> DEVICE_FUNCTION T chunk_sum(const T *terms)
{
    T sum = T();
#pragma unroll
    for (int s = 0; s < CHUNK_SLICES; s++)
        sum = sum + terms[s * LANES + threadIdx.x % LANES];
    return fold_lanes(sum);
}

/* The tree over eight leaves; leaf(i) is asked only for i < count. */
template <typename F> DEVICE_FUNCTION double tree_of_eight(int64_t count, F leaf)
{
    double v[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        v[i] = i < count ? leaf(i) : 0;
    return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
}

/* COUNT trees over up to FAN leaves each, by a whole warp. leaf(s, i) is leaf i of tree s. */
template <int COUNT, typename F> DEVICE_FUNCTION void warp_trees(double *sums, int64_t count, F leaf)
{
    const int first = threadIdx.x % LANES * 8;
#pragma unroll
    for (int s = 0; s < COUNT; s++)
        sums[s] = tree_of_eight(count - first, [&](int i) { return leaf(s, first + i); });
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2)
#pragma unroll
        for (int s = 0; s < COUNT; s++)
            sums[s] += exchange(sums[s], distance);
}

/* Stores a finished root's sums at `index`, and runs the recurrences if it is the total. Called by a whole warp. */
template <int COUNT>
DEVICE_FUNCTION void deliver_root(const double *sums, const sum_target &target, int64_t index, int32_t column,
                                  int32_t columns, scalar_workspace &workspace)
{
    if (threadIdx.x % LANES == 0) {
#pragma unroll
        for (int slot = 0; slot < SUM_SLOTS; slot++)
            if (target.route.recurrences != 0 && target.route.sources[slot] == SLOT_KEPT)
                workspace.totals[slot] = target.roots[index + slot];
        route_sums(target.route, sums, COUNT, target.route.recurrences != 0 ? workspace.totals : target.roots + index);
    }
    if (target.route.recurrences != 0)
        advance_scalars(target.route.recurrences, workspace, target.scalars, column, columns);
}

/* Takes a tile's sums up to its root, or as far as it is the last to arrive. Called by a whole warp. */
template <int COUNT>
DEVICE_FUNCTION void climb(double *sums, const sum_target &target, const shape &shape, tiling tiling, tile_place place,
                           scalar_workspace &workspace)
{
    const int64_t span = sum_work_span(shape.rows);
    double *nodes = target.work + place.column * (KERNEL_SUMS + 1) * span;
    unsigned *counters = (unsigned *)(nodes + KERNEL_SUMS * span);
    int64_t node = place.tile, level_nodes = tiling.tiles;
    for (int height = tiling.height; height < target.height; height += FAN_HEIGHT) {
        const int rise = min(FAN_HEIGHT, target.height - height);
        const int64_t group = node >> rise, first = group << rise;
        const unsigned members = (unsigned)min64(1 << rise, level_nodes - first);
        bool last = false;
        if (threadIdx.x % LANES == 0) {
#pragma unroll
            for (int s = 0; s < COUNT; s++)
                __stcg(&nodes[s * span + node], sums[s]);
            __threadfence();
            last = atomicInc(&counters[group], members - 1) == members - 1; /* which leaves it zero again */
        }
        if (!__any_sync(~0U, last))
            return;
        __threadfence();
        warp_trees<COUNT>(sums, members, [&](int s, int i) { return __ldcg(&nodes[s * span + first + i]); });
        nodes += level_nodes;
        level_nodes = ((level_nodes - 1) >> rise) + 1;
        counters += level_nodes;
        node = group;
    }
    deliver_root<COUNT>(sums, target, root_index(node, place.column, shape.columns), place.column, shape.columns,
                        workspace);
}

/* Delivers a tile in which warp w holds the sums of chunk w. Called by the whole thread block. */
template <int COUNT>
DEVICE_FUNCTION void finish_tile(double *sums, const sum_target &target, const shape &shape, tiling tiling,
                                 tile_place place)
{
    __shared__ double chunk_sums[COUNT][MAX_TILE];
    __shared__ scalar_workspace workspace;
    if (tiling.height > 0) {
#pragma unroll
        for (int s = 0; s < COUNT; s++)
            if (threadIdx.x % LANES == 0)
                chunk_sums[s][threadIdx.x / LANES] = sums[s];
        __syncthreads();
    }
    if (threadIdx.x >= LANES)
        return;
    if (tiling.height > 0) {
#pragma unroll
        for (int s = 0; s < COUNT; s++)
            sums[s] = tree_of_eight(1 << tiling.height, [&](int i) { return chunk_sums[s][i]; });
    }
    climb<COUNT>(sums, target, shape, tiling, place, workspace);
}

/* The body of a kernel that streams through vectors, a warp to a chunk. load(row) reads what a row needs; all of a
 * lane's loads are in flight together. Then finish(row, loaded, sums) stores its results and adds its terms. */
template <int COUNT, typename Load, typename Finish>
DEVICE_FUNCTION void sum_rows(const sum_target &target, const shape &shape, tiling tiling, tile_place place, Load load,
                              Finish finish)
{
    const int64_t first = ((place.tile << tiling.height) + threadIdx.x / LANES) * CHUNK + threadIdx.x % LANES;
    decltype(load(first)) loaded[CHUNK_SLICES];
    double sums[COUNT] = {};
#pragma unroll
    for (int s = 0; s < CHUNK_SLICES; s++)
        if (first + s * LANES < shape.rows)
            loaded[s] = load(first + s * LANES);
#pragma unroll
    for (int s = 0; s < CHUNK_SLICES; s++)
        if (first + s * LANES < shape.rows)
            finish(first + s * LANES, loaded[s], sums);
#pragma unroll
    for (int s = 0; s < COUNT; s++)
        sums[s] = fold_lanes(sums[s]);
    finish_tile<COUNT>(sums, target, shape, tiling, place);
}

/* Launches a kernel whose body is sum_rows. */
template <typename Call> static void launch_sum_rows(void (*kernel)(Call, tiling), const Call *call, gpu_stream stream)
{
    const tiling tiles = choose_tiling(call->shape.rows, call->sums.height, FAN, MAX_TILE_HEIGHT);
    launch(kernel, dim3((unsigned)(tiles.tiles * call->shape.columns)), LANES << tiles.height, stream, *call, tiles);
}

#endif
