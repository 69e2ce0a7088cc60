#include "cuda/launch.cuh"

/* A thread block has THREADS / ways consecutive rows for each way, so that its loads stay contiguous. */
template <typename T>
static __global__ void __launch_bounds__(THREADS, 4) ell_spmv_kernel(const ell_spmv_call call, int way_bits)
{
    constexpr int GROUP = sizeof(T) > 8 ? 4 : 8;
    __shared__ T partial[THREADS];
    const ell_layout &layout = call.layout;
    const int rows = THREADS >> way_bits, way = threadIdx.x / rows;
    const int64_t row = (int64_t)blockIdx.x * rows + threadIdx.x % rows;
    const int length =
        row >= call.shape.rows ? 0 : (int)min64(call.lengths ? call.lengths[row] : INT32_MAX, layout.width);
    const int count = length > way ? ((length - way - 1) >> way_bits) + 1 : 0;
    const int64_t value_step = layout.value_pitch << way_bits, column_step = layout.column_pitch << way_bits;
    const T *values = (const T *)call.values + row + way * layout.value_pitch;
    const int32_t *columns = call.columns + row + way * layout.column_pitch;
    T sum = T();
    for (int j = 0; j < count; j += GROUP) {
        T a[GROUP], x[GROUP];
        uint32_t codes[GROUP];
#pragma unroll
        for (int i = 0; i < GROUP; i++, values += value_step, columns += column_step) {
            codes[i] = j + i < count ? (uint32_t)*columns - (uint32_t)layout.base : UINT32_MAX;
            a[i] = j + i < count ? *values : T();
        }
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            x[i] = codes[i] < (uint32_t)layout.x_rows ? ((const T *)call.x)[codes[i]] : T();
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            sum = multiply_add(codes[i] < (uint32_t)layout.x_rows ? a[i] : T(), x[i], sum);
    }
    for (int half = (1 << way_bits) / 2; half > 0; half /= 2) {
        if (way >= half && way < 2 * half)
            partial[threadIdx.x] = sum;
        __syncthreads();
        if (way < half)
            sum = sum + partial[threadIdx.x + half * rows];
    }
    if (way > 0 || row >= call.shape.rows)
        return;
    const int64_t to = call.row_map ? call.row_map[row] : row;
    if (to >= 0 && to < layout.z_rows)
        ((T *)call.z)[to] = combine(call.factors, sum + T(), call.y, to);
}

void cuda_ell_spmv(const ell_spmv_call *call, gpu_stream stream)
{
    const int ways = ell_ways(call->layout.width);
    const dim3 grid = grid_over(call->shape.rows, THREADS / ways, 1);
    with_type(call->shape.type,
              [&](auto t) { launch(ell_spmv_kernel<decltype(t)>, grid, THREADS, stream, *call, log2_up(ways)); });
}
