#include "cuda/launch.cuh"
#include "kernel/stencil.h"

/* Rounded on the host, so that each is an operand in constant memory. */
template <typename R> struct stencil_weights {
    R of[AXES][MAX_RADIUS];
};

/* A thread for each point, with the neighbours left to the caches. */
template <typename T, int RADIUS>
static __global__ void pointwise_kernel(const stencil_call call, const stencil_weights<real_of<T>> weights)
{
    if (thread_index() >= call.shape.rows)
        return;
    const uint32_t at = (uint32_t)thread_index(), length = (uint32_t)call.stencil.points[2],
                   lines = (uint32_t)call.stencil.points[1];
    const int64_t strides[AXES] = {((int64_t)lines + 2 * RADIUS) * (length + 2 * RADIUS), length + 2 * RADIUS, 1};
    const T *const u = (const T *)call.padded + (at / length / lines + RADIUS) * strides[0] +
                       (at / length % lines + RADIUS) * strides[1] + at % length + RADIUS;
    T sum = ((const real_of<T> *)call.centre)[at] * u[0];
#pragma unroll
    for (int axis = 0; axis < AXES; axis++)
#pragma unroll
        for (int d = 1; d <= RADIUS; d++)
            sum = multiply_add(weights.of[axis][d - 1], u[-d * strides[axis]] + u[d * strides[axis]], sum);
    ((T *)call.y)[at] = sum;
}

constexpr int TILE_WIDTH = 32, TILE_LINES = THREADS / TILE_WIDTH;
static_assert(TILE_LINES >= 2 * MAX_RADIUS, "a thread loads at most one element of the halo's lines");

/* How the box is dealt to thread blocks: each takes one tile of the plane through `depth` planes. */
struct tiling {
    uint32_t across, down, depth;
};

/* Where element (y, x) of a tile with its halo lies in a padded plane. A tile may overhang the plane; what it reads
 * there in place of the missing elements reaches no result. */
template <int RADIUS> DEVICE_FUNCTION int64_t offset_in_plane(const stencil &box, int64_t y, int64_t x)
{
    const int64_t lines = box.points[1] + 2 * RADIUS, length = box.points[2] + 2 * RADIUS;
    return min64(y, lines - 1) * length + min64(x, length - 1);
}

/* 2.5-D blocking. A thread block marches its tile along the first axis. Each thread keeps its neighbours on that axis
 * in registers, and finds the others in a copy of the current plane in shared memory. At radius 4, that makes 2.25
 * loads of u for each point in place of 25. A plane's loads are issued before the arithmetic of the plane before it,
 * and two copies alternate, so that a plane needs one barrier. */
template <typename T, int RADIUS>
static __global__ void __launch_bounds__(THREADS)
    marching_kernel(const stencil_call call, const stencil_weights<real_of<T>> weights, const tiling tiles)
{
    using R = real_of<T>;
    __shared__ T copies[2][TILE_LINES + 2 * RADIUS][TILE_WIDTH + 2 * RADIUS];
    const int64_t lines = call.stencil.points[1], length = call.stencil.points[2],
                  plane = (lines + 2 * RADIUS) * (length + 2 * RADIUS);
    const int64_t left = (int64_t)(blockIdx.x % tiles.across) * TILE_WIDTH,
                  top = (int64_t)(blockIdx.x / tiles.across % tiles.down) * TILE_LINES,
                  first = (int64_t)(blockIdx.x / tiles.across / tiles.down) * tiles.depth;
    const int depth = (int)min64(tiles.depth, call.stencil.points[0] - first);

    /* The first 2 RADIUS threads of a line load the halo at its ends, and likewise for the tile's columns. */
    const int x = threadIdx.x % TILE_WIDTH, y = threadIdx.x / TILE_WIDTH;
    const int halo_x = x < RADIUS ? x : x + TILE_WIDTH, halo_y = y < RADIUS ? y : y + TILE_LINES;
    const bool loads_x = x < 2 * RADIUS, loads_y = y < 2 * RADIUS, inside = top + y < lines && left + x < length;
    const T *const start = (const T *)call.padded + (first + RADIUS) * plane;
    const T *own = start + offset_in_plane<RADIUS>(call.stencil, top + y + RADIUS, left + x + RADIUS),
            *x_halo = start + offset_in_plane<RADIUS>(call.stencil, top + y + RADIUS, left + halo_x),
            *y_halo = start + offset_in_plane<RADIUS>(call.stencil, top + halo_y, left + x + RADIUS);
    int64_t point = (first * lines + top + y) * length + left + x;

    T column[2 * RADIUS + 1];
#pragma unroll
    for (int d = 0; d < 2 * RADIUS; d++)
        column[d + 1] = own[(d - RADIUS) * plane];
    own += RADIUS * plane;
    T next_own = *own, next_x = loads_x ? *x_halo : T(), next_y = loads_y ? *y_halo : T();
    R next_centre = inside ? ((const R *)call.centre)[point] : R();

    for (int step = 0; step < depth; step++, point += lines * length) {
        const auto copy = copies[step % 2];
        const R centre = next_centre;
#pragma unroll
        for (int d = 0; d < 2 * RADIUS; d++)
            column[d] = column[d + 1];
        column[2 * RADIUS] = next_own;
        copy[y + RADIUS][x + RADIUS] = column[RADIUS];
        if (loads_x)
            copy[y + RADIUS][halo_x] = next_x;
        if (loads_y)
            copy[halo_y][x + RADIUS] = next_y;
        if (step + 1 < depth) {
            own += plane, x_halo += plane, y_halo += plane;
            next_own = *own;
            next_x = loads_x ? *x_halo : T();
            next_y = loads_y ? *y_halo : T();
            next_centre = inside ? ((const R *)call.centre)[point + lines * length] : R();
        }
        __syncthreads();

        T sum = centre * column[RADIUS];
#pragma unroll
        for (int d = 1; d <= RADIUS; d++)
            sum = multiply_add(weights.of[0][d - 1], column[RADIUS - d] + column[RADIUS + d], sum);
#pragma unroll
        for (int d = 1; d <= RADIUS; d++)
            sum = multiply_add(weights.of[1][d - 1],
                               copy[y + RADIUS - d][x + RADIUS] + copy[y + RADIUS + d][x + RADIUS], sum);
#pragma unroll
        for (int d = 1; d <= RADIUS; d++)
            sum = multiply_add(weights.of[2][d - 1],
                               copy[y + RADIUS][x + RADIUS - d] + copy[y + RADIUS][x + RADIUS + d], sum);
        if (inside)
            ((T *)call.y)[point] = sum;
    }
}

/* Each march loads 2 RADIUS planes before its first result, so marches are as deep as leaves enough blocks to fill a
 * large GPU. */
static tiling tiling_of(const stencil &box)
{
    constexpr int64_t BLOCKS = 512, LEAST_DEPTH = 4, MOST_DEPTH = 32;
    const int64_t across = divide_up(box.points[2], TILE_WIDTH), down = divide_up(box.points[1], TILE_LINES);
    const int64_t depth = min64(max64(across * down * box.points[0] / BLOCKS, LEAST_DEPTH), MOST_DEPTH);
    return {(uint32_t)across, (uint32_t)down, (uint32_t)depth};
}

/* Marching does not pay for seven points, nor for planes that leave most of their tiles empty. */
template <typename T, int RADIUS> static void launch_stencil(const stencil_call &call, gpu_stream stream)
{
    const stencil &box = call.stencil;
    stencil_weights<real_of<T>> weights = {};
    for (int axis = 0; axis < AXES; axis++)
        for (int d = 0; d < RADIUS; d++)
            weights.of[axis][d] = (real_of<T>)box.weights[axis][d];
    if constexpr (RADIUS > 1) {
        const tiling tiles = tiling_of(box);
        const int64_t per_plane = (int64_t)tiles.across * tiles.down;
        if (2 * box.points[1] * box.points[2] >= per_plane * THREADS) {
            const dim3 grid((unsigned)(per_plane * divide_up(box.points[0], tiles.depth)));
            launch(marching_kernel<T, RADIUS>, grid, THREADS, stream, call, weights, tiles);
            return;
        }
    }
    launch(pointwise_kernel<T, RADIUS>, grid_over(call.shape.rows, THREADS, 1), THREADS, stream, call, weights);
}

void cuda_stencil(const stencil_call *call, gpu_stream stream)
{
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        switch (call->stencil.radius) {
        case 1: launch_stencil<T, 1>(*call, stream); break;
        case 2: launch_stencil<T, 2>(*call, stream); break;
        case 3: launch_stencil<T, 3>(*call, stream); break;
        default: launch_stencil<T, MAX_RADIUS>(*call, stream);
        }
    });
}
