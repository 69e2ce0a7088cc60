#include "cpu/simd.h"

/* Adds entry j of `rows` rows to their sums. Padding is neither read nor added, so it may hold anything. */
ALWAYS_INLINE void add_entries(const struct ell_spmv_call *call, int64_t first, int32_t rows, const int32_t *lengths,
                               int64_t j, vec *sums)
{
    static const real zero[PARTS];
    const int32_t *const columns = call->columns + first + j * call->layout.column_pitch;
    const uint32_t base = (uint32_t)call->layout.base, x_rows = (uint32_t)call->layout.x_rows;
    int32_t codes[LANES];
    uint32_t present = 0;
#pragma omp simd reduction(| : present)
    for (int32_t l = 0; l < rows; l++) {
        const uint32_t column = (uint32_t)columns[l] - base, inside = (j < lengths[l]) & (column < x_rows);
        codes[l] = (int32_t)(inside ? column : x_rows);
        present |= inside << l;
    }
    for (int32_t l = rows; l < LANES; l++)
        codes[l] = (int32_t)x_rows;
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++) {
        const int32_t *const own = codes + v * VEC_LANES;
        const vec x = present == UINT32_MAX ? vec_gather(call->x, zero, 0, false, own)
                                            : vec_gather(call->x, zero, (int32_t)x_rows, true, own);
        const vec a = vec_load_masked(call->values, first + j * call->layout.value_pitch + v * VEC_LANES,
                                      present >> v * VEC_LANES);
        sums[v] = vec_multiply_add(a, x, sums[v]);
    }
}

static void multiply_rows(const struct ell_spmv_call *call, int64_t first, int32_t rows)
{
    const int32_t ways = ell_ways(call->layout.width);
    int32_t lengths[LANES];
    int64_t longest = 0;
    for (int32_t l = 0; l < rows; l++) {
        lengths[l] = (int32_t)min64(call->lengths ? call->lengths[first + l] : INT32_MAX, call->layout.width);
        longest = max64(longest, lengths[l]);
    }
    vec sums[MAX_ELL_WAYS][SLICE_VECS];
    memset(sums, 0, (size_t)ways * sizeof *sums);
    for (int64_t j = 0; j < longest; j++)
        add_entries(call, first, rows, lengths, j, sums[j & (ways - 1)]);
    for (int32_t half = ways / 2; half > 0; half /= 2)
        for (int32_t way = 0; way < half; way++)
            for (int32_t v = 0; v < SLICE_VECS; v++)
                sums[way][v] += sums[way + half][v];
    real lanes[SLICE_REALS];
    for (int64_t v = 0; v < SLICE_VECS; v++)
        vec_store(lanes + v * VEC_REALS, sums[0][v] + 0);
    for (int32_t l = 0; l < rows; l++) {
        const int64_t to = call->row_map ? call->row_map[first + l] : first + l;
        if (to >= 0 && to < call->layout.z_rows)
            set_element(call->z, to, combine(&call->factors, element_at(lanes, l), call->y, to));
    }
}

void KERNEL(ell_spmv)(const struct ell_spmv_call *call)
{
    for (int64_t first = 0; first < call->shape.rows; first += LANES)
        multiply_rows(call, first, (int32_t)min64(LANES, call->shape.rows - first));
}
