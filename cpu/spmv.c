#include "cpu/simd.h"
#include "cpu/sums.h"

/* One column of the vector that is multiplied. */
struct source {
    const real *x, *ghosts;
    int32_t own;
};

/* A part that the block lacks points here, and is never read. */
static const real absent[PARTS];

ALWAYS_INLINE struct source source_of(const struct spmv_call *call, int64_t column)
{
    const real *const x = call->x ? call->x : absent, *const ghosts = call->ghosts ? call->ghosts : absent;
    return (struct source){x + column * call->layout.own * PARTS, ghosts + column * call->layout.ghosts * PARTS,
                           call->layout.own};
}

/* sums[l] += values[l] x[codes[l]] on 32 lanes. */
ALWAYS_INLINE void add_indexed(vec *sums, const real *values, const int32_t *codes, struct source from, bool has_ghosts)
{
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++) {
        const vec x = vec_gather(from.x, from.ghosts, from.own, has_ghosts, codes + v * VEC_LANES);
        sums[v] = vec_multiply_add(vec_load(values + v * VEC_REALS), x, sums[v]);
    }
}

ALWAYS_INLINE void add_diagonal(vec *sums, const real *values, struct sell_diagonal diagonal, struct source from)
{
    const bool is_ghost = (int64_t)diagonal.first + __builtin_ctz(diagonal.mask) >= from.own;
    const real *const x = is_ghost ? from.ghosts : from.x;
    const int64_t first = (int64_t)diagonal.first - (is_ghost ? from.own : 0);
    if (diagonal.mask == UINT32_MAX) {
        UNROLLED
        for (int64_t v = 0; v < SLICE_VECS; v++)
            sums[v] = vec_multiply_add(vec_load(values + v * VEC_REALS), vec_load(x + first * PARTS + v * VEC_REALS),
                                       sums[v]);
        return;
    }
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        sums[v] = vec_multiply_add(vec_load(values + v * VEC_REALS),
                                   vec_load_masked(x, first + v * VEC_LANES, diagonal.mask >> v * VEC_LANES), sums[v]);
}

ALWAYS_INLINE void put_row(const struct spmv_call *call, int64_t at, element sum)
{
    set_element(call->y, at, call->scaled ? combine(&call->factors, sum, call->addend, at) : sum);
}

/* Writes the slice's short rows; its chunk starts at element `chunk` of y. */
ALWAYS_INLINE void multiply_slice(const struct spmv_call *call, const struct sell_slice *slice, int64_t first_lane,
                                  struct source from, int64_t chunk)
{
    const struct sell_view *const matrix = &call->matrix;
    const real *const values = (const real *)matrix->values + (int64_t)slice->values * SLICE_REALS;
    const uint8_t *const indices = matrix->indices + (int64_t)slice->indices * INDEX_UNIT;
    const int32_t *const codes = (const int32_t *)(indices + LANES);
    const bool diagonals = slice->encoding == SELL_DIAGONALS;
    vec sums[SLICE_VECS] = {0};
    if (diagonals)
        for (int64_t j = 0; j < slice->width; j++)
            add_diagonal(sums, values + j * SLICE_REALS, ((const struct sell_diagonal *)indices)[j], from);
    else if (slice->has_ghosts)
        for (int64_t j = 0; j < slice->width; j++)
            add_indexed(sums, values + j * SLICE_REALS, codes + j * LANES, from, true);
    else
        for (int64_t j = 0; j < slice->width; j++)
            add_indexed(sums, values + j * SLICE_REALS, codes + j * LANES, from, false);

    _Alignas(64) real lanes[SLICE_REALS];
    const bool direct = diagonals && slice->rows == LANES && !call->scaled;
    real *const to = direct ? (real *)call->y + (chunk + first_lane) * PARTS : lanes;
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        vec_store(to + v * VEC_REALS, sums[v] + 0);
    for (int64_t l = 0; !direct && l < slice->short_rows; l++)
        put_row(call, chunk + (diagonals ? first_lane + l : indices[l]),
                l < slice->filled ? element_at(lanes, l) : (element){{0}});
}

ALWAYS_INLINE void multiply_chunk(const void *context, int32_t column, int64_t first, int32_t rows,
                                  double (*terms)[CHUNK])
{
    const struct spmv_call *const call = context;
    const struct source from = source_of(call, column);
    const real *const y = (const real *)call->y + reals_before(call->shape, column, first);
    for (int64_t lane = 0; lane < rows; lane += LANES)
        multiply_slice(call, &call->matrix.slices[(first + lane) / LANES], lane, from,
                       column * call->shape.rows + first);
    if (call->sums.roots == NULL)
        return;
    const real *const x = from.x + first * PARTS;
#pragma omp simd
    for (int64_t i = 0; i < rows; i++)
        terms[0][i] = real_product(x + i * PARTS, y + i * PARTS);
}

/* A long row is stored padded to whole slices, like a slice turned on its side. */
static void multiply_long_row(const struct spmv_call *call, const struct sell_long_row *row, int32_t column)
{
    const real *const values = (const real *)call->matrix.values + (int64_t)row->values * SLICE_REALS;
    const int32_t *const codes = (const int32_t *)(call->matrix.indices + (int64_t)row->indices * INDEX_UNIT);
    const struct source from = source_of(call, column);
    vec terms[CHUNK_SLICES][SLICE_VECS] = {0};
    for (int64_t j = 0; j < row->length; j += LANES)
        if (call->layout.ghosts > 0)
            add_indexed(terms[j / LANES % CHUNK_SLICES], values + j * PARTS, codes + j, from, true);
        else
            add_indexed(terms[j / LANES % CHUNK_SLICES], values + j * PARTS, codes + j, from, false);

    real lanes[SLICE_REALS];
    for (int64_t v = 0; v < SLICE_VECS; v++) {
        vec sum = {0};
        for (int32_t s = 0; s < CHUNK_SLICES; s++)
            sum += terms[s][v];
        vec_store(lanes + v * VEC_REALS, sum);
    }
    put_row(call, column * call->shape.rows + row->row, fold_lanes(lanes));
}

void KERNEL(spmv)(const struct spmv_call *call)
{
    for (int32_t row = 0; row < call->layout.long_rows; row++)
        for (int32_t column = 0; column < call->shape.columns; column++)
            if (!cg_skips(call->sums.state, column))
                multiply_long_row(call, &call->matrix.long_rows[row], column);
    sum_chunks(call, multiply_chunk, call->shape, &call->sums, call->sums.roots != NULL);
}
