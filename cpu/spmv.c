#include "cpu/sums.h"
#include "cpu/wide.h"

/* A result of more bytes would leave the cache before it is read, so it bypasses that. */
enum { STREAMED_BYTES = 4 << 20 };

/* A smaller block is likely to stay in the last cache, and a shorter x in a nearer one. */
enum { CACHED_BYTES = 16 << 20, CACHED_ROWS = 1 << 18 };

/* A part that the block lacks points here, and is never read. */
static const real absent[PARTS];

/* Within a solve, an element that is not finite spoils the result anyway. */
ALWAYS_INLINE struct source source_of(const struct spmv_call *call, int64_t column)
{
    const real *const x = call->x ? call->x : absent, *const ghosts = call->ghosts ? call->ghosts : absent;
    return (struct source){x + column * call->layout.own * PARTS,
                           ghosts + column * call->layout.ghosts * PARTS,
                           call->layout.own,
                           call->layout.band_step,
                           call->layout.bytes > CACHED_BYTES && call->layout.own > CACHED_ROWS,
                           call->sums.scalars != NULL};
}

ALWAYS_INLINE struct slice slice_at(const struct sell_view *matrix, int64_t row)
{
    const struct sell_slice header = matrix->slices[row / LANES];
    return (struct slice){header, (const real *)matrix->values + (int64_t)header.values * SLICE_REALS,
                          matrix->indices + (int64_t)header.indices * INDEX_UNIT, row};
}

/* Puts the slice's short rows among the `products` of its chunk. */
ALWAYS_INLINE void multiply_slice(const struct sell_view *matrix, int64_t row, struct source from, real *products)
{
    const struct slice slice = slice_at(matrix, row);
    const struct sell_slice header = slice.header;
    const bool sorted = is_sorted(header);
    _Alignas(64) real lanes[SLICE_REALS];
    vec sums[SLICE_VECS];
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        sums[v] = (vec){0};
    add_slice(sums, slice, from);
    real *const to = sorted ? lanes : products + row % CHUNK * PARTS;
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        vec_store(to + v * VEC_REALS, sums[v] + 0);
    if (!sorted)
        return;
#pragma GCC unroll 4
    for (int64_t l = 0; l < header.filled; l++)
        set_element(products, slice.indices[l], element_at(lanes, l));
    for (int64_t l = header.filled; l < header.short_rows; l++)
        set_element(products, slice.indices[l], (element){{0}});
}

/* A long row is stored padded to whole slices, like a slice turned on its side. */
static element multiply_long_row(const struct spmv_call *call, const struct sell_long_row *row, struct source from)
{
    const real *const values = (const real *)call->matrix.values + (int64_t)row->values * SLICE_REALS;
    const int32_t *const codes = (const int32_t *)(call->matrix.indices + (int64_t)row->indices * INDEX_UNIT);
    vec terms[CHUNK_SLICES][SLICE_VECS] = {0};
    for (int64_t j = 0; j < row->length; j += LANES) {
        vec *const sums = terms[j / LANES % CHUNK_SLICES];
        int32_t ghosts = 0;
        for (int64_t l = 0; call->layout.ghosts > 0 && l < LANES; l++)
            ghosts += codes[j + l] >= from.own;
        if (ghosts % LANES != 0)
            add_coded(sums, values + j * PARTS, codes + j, from, true);
        else
            add_coded(sums, values + j * PARTS, codes + j, ghosts > 0 ? ghosts_as_own(from) : from, false);
    }

    real lanes[SLICE_REALS];
    for (int64_t v = 0; v < SLICE_VECS; v++) {
        vec sum = {0};
        for (int32_t s = 0; s < CHUNK_SLICES; s++)
            sum += terms[s][v];
        vec_store(lanes + v * VEC_REALS, sum);
    }
    return fold_lanes(lanes);
}

static void multiply_long_rows(const struct spmv_call *call, int64_t first, struct source from, real *products)
{
    const struct sell_long_row *const rows = call->matrix.long_rows;
    int32_t next = 0;
    for (int32_t end = call->layout.long_rows; next < end;)
        if (rows[(next + end) / 2].row < first)
            next = (next + end) / 2 + 1;
        else
            end = (next + end) / 2;
    for (; next < call->layout.long_rows && rows[next].row < first + CHUNK; next++)
        set_element(products, rows[next].row - first, multiply_long_row(call, &rows[next], from));
}

ALWAYS_INLINE bool streams(const struct spmv_call *call)
{
    return call->shape.rows * call->shape.columns * PARTS * (int64_t)sizeof(real) > STREAMED_BYTES;
}

/* A vector that is left out is read from a chunk of zeros, so that one loop serves all cases. */
static void relax_chunk(const struct spmv_call *call, int64_t column, int64_t first, int32_t rows, const real *products)
{
    static const real zeros[CHUNK * PARTS];
    const int64_t at = (column * call->shape.rows + first) * PARTS;
    const real own = (real)call->relaxation.own, previous = (real)call->relaxation.previous,
               step = (real)call->relaxation.step;
    real *const y = (real *)call->y + at;
    const real *const x = own != 0 ? (const real *)call->x + at : zeros, *const old = previous != 0 ? y : zeros;
    const real *const b = call->addend != NULL ? (const real *)call->addend + at : zeros;
    const real *const weights = call->weights != NULL ? (const real *)call->weights + first : zeros;
    const real absent_weight = call->weights == NULL;
#pragma omp simd
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = i * PARTS; k < (i + 1) * PARTS; k++)
            y[k] = real_fma(step, (weights[i] + absent_weight) * (b[k] - products[k]),
                            real_fma(previous, old[k], own * x[k]));
}

ALWAYS_INLINE void store_chunk(const struct spmv_call *call, int64_t at, int32_t rows, const real *products)
{
    real *const y = (real *)call->y + at * PARTS;
    if (call->scaled) {
        INDEPENDENT
        for (int64_t i = 0; i < rows; i++)
            set_element(y, i, combine(&call->factors, element_at(products, i), call->addend, at + i));
    } else if (rows == CHUNK && streams(call) && (uintptr_t)y % VEC_BYTES == 0) {
        for (int64_t i = 0; i < CHUNK * PARTS; i += VEC_REALS)
            vec_stream(y + i, vec_load(products + i));
    } else {
#pragma omp simd
        for (int64_t i = 0; i < rows * PARTS; i++)
            y[i] = products[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign): the slices cover the rows */
    }
}

/* The state of a call. */
struct product_state {
    const struct spmv_call *call;
    int32_t wide[MAX_COLUMNS], wide_count; /* the running columns, if there are enough to take together */
    uint32_t done;                         /* a bit for each slice of the chunk that was multiplied that way */
    _Alignas(64) real products[MAX_COLUMNS][CHUNK * PARTS];
};

static void multiply_together(struct product_state *state, int64_t first, int32_t rows)
{
    state->done = 0;
    for (int32_t row = 0; row < rows; row += LANES)
        state->done |= (uint32_t)multiply_wide(slice_at(&state->call->matrix, first + row), source_of(state->call, 0),
                                               state->wide, state->wide_count, state->products)
                       << row / LANES;
}

ALWAYS_INLINE void multiply_chunk(const void *context, int32_t column, int64_t first, int32_t rows,
                                  double (*terms)[CHUNK])
{
    struct product_state *const state = *(struct product_state *const *)context;
    const struct spmv_call *const call = state->call;
    const struct source from = source_of(call, column);
    real *const products = state->products[column];
    if (state->wide_count > 0 && column == state->wide[0])
        multiply_together(state, first, rows);
    for (int32_t row = 0; row < rows; row += LANES)
        if (!(state->done >> row / LANES & 1))
            multiply_slice(&call->matrix, first + row, from, products);
    if (call->layout.long_rows > 0)
        multiply_long_rows(call, first, from, products);
    if (call->relaxation.step != 0)
        relax_chunk(call, column, first, rows, products);
    else
        store_chunk(call, column * call->shape.rows + first, rows, products);
    if (call->sums.roots == NULL)
        return;
    const real *const x = from.x + first * PARTS;
#pragma omp simd
    for (int64_t i = 0; i < rows; i++)
        terms[0][i] = real_product(x + i * PARTS, products + i * PARTS);
}

void KERNEL(spmv)(const struct spmv_call *call)
{
    struct product_state state, *const context = &state;
    state.call = call;
    state.wide_count = 0;
    state.done = 0;
    for (int32_t column = 0; column < call->shape.columns; column++)
        if (!has_stopped(call->sums.scalars, column))
            state.wide[state.wide_count++] = column;
    if (state.wide_count < TILE_COLUMNS - 1)
        state.wide_count = 0;
    sum_chunks(&context, multiply_chunk, call->shape, &call->sums, call->sums.roots != NULL);
    if (streams(call))
        vec_stream_fence();
}
