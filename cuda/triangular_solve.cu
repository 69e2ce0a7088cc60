/* One kernel for the whole triangle. The work vector starts as all ones, a NaN that no result is allowed to be, and a
 * row polls the unknowns that it needs. Warps draw their slices in order, so whatever one waits for is under way. */
#include "cuda/launch.cuh"

/* More warps would only poll. */
constexpr int WARPS = 4, MOST_BLOCKS = 512, GROUP = 4;

DEVICE_FUNCTION bool is_pending(float value)
{
    return __float_as_int(value) == -1;
}

DEVICE_FUNCTION bool is_pending(double value)
{
    return __double_as_longlong(value) == -1;
}

template <typename R> DEVICE_FUNCTION bool is_pending(complex_of<R> value)
{
    return is_pending(value.re) || is_pending(value.im);
}

template <typename R> DEVICE_FUNCTION R poll(const R *place)
{
    return *(const volatile R *)place;
}

template <typename R> DEVICE_FUNCTION complex_of<R> poll(const complex_of<R> *place)
{
    return {poll(&place->re), poll(&place->im)};
}

template <typename R> DEVICE_FUNCTION void publish(R *place, R value)
{
    *(volatile R *)place = is_pending(value) ? (R)NAN : value;
}

template <typename R> DEVICE_FUNCTION void publish(complex_of<R> *place, complex_of<R> value)
{
    publish(&place->re, value.re);
    publish(&place->im, value.im);
}

/* The lanes keep step, since they may wait for each other. */
template <typename T> DEVICE_FUNCTION void solve_row(const triangular_solve_call &call, int64_t row, T *work)
{
    const triangle_slice slice = call.slices[row / LANES];
    const int64_t first = slice.start + row % LANES;
    bool done = row >= call.shape.rows;
    T sum = done ? T() : ((const T *)call.b)[blockIdx.y * call.b_rows + call.sources[row]];
    sum = call.weights && !done ? ((const real_of<T> *)call.weights)[row] * sum : sum;
    int32_t codes[GROUP];
    T values[GROUP], found[GROUP];
    bool loaded = false;
    for (int64_t j = 0; __any_sync(~0U, !done);) {
        bool ready = !done;
#pragma unroll
        for (int i = 0; i < GROUP && !loaded; i++) {
            codes[i] = j + i < slice.width ? call.codes[first + (j + i) * LANES] : 0;
            values[i] = j + i < slice.width ? ((const T *)call.values)[first + (j + i) * LANES] : T();
        }
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            found[i] = codes[i] != 0 && !done ? poll(work + codes[i]) : T();
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            ready = ready && !is_pending(found[i]);
        loaded = true;
        if (!ready)
            continue;
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            sum = codes[i] != 0 ? multiply_add(values[i], found[i], sum) : sum;
        j += GROUP;
        loaded = done = j >= slice.width;
        if (done)
            publish(work + LANES + row, sum = slice.width > 0 ? sum + T() : sum);
    }
    if (call.targets && row < call.shape.rows)
        ((T *)call.x)[blockIdx.y * call.shape.rows + call.targets[row]] = sum;
}

template <typename T> static __global__ void triangular_solve_kernel(const triangular_solve_call call)
{
    T *const work = (T *)call.work + blockIdx.y * triangular_solve_work_rows(call.shape.rows);
    const int lane = threadIdx.x % LANES;
    if (has_stopped(call.scalars, blockIdx.y))
        return;
    for (;;) {
        const int64_t slice = __shfl_sync(~0U, lane == 0 ? atomicAdd((unsigned *)work, 1) + 1 : 0, 0);
        if (slice * LANES >= call.shape.rows)
            return;
        solve_row(call, slice * LANES + lane, work);
    }
}

void cuda_triangular_solve(const triangular_solve_call *call, gpu_stream stream)
{
    const dim3 grid =
        grid_over(min64(call->shape.rows, MOST_BLOCKS * WARPS * LANES), WARPS * LANES, call->shape.columns);
    cudaMemsetAsync(call->work, -1,
                    triangular_solve_work_rows(call->shape.rows) * call->shape.columns * type_size(call->shape.type),
                    stream);
    with_type(call->shape.type,
              [&](auto t) { launch(triangular_solve_kernel<decltype(t)>, grid, WARPS * LANES, stream, *call); });
}
