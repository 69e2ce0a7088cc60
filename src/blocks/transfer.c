#include "blocks/transfer.h"

#include <math.h>

#include "base/error.h"
#include "base/parallel.h"
#include "sparse/ordering.h"
#include "starcg/operations.h"

enum { COPY_GRAIN = 1 << 18 };

struct factor factor_of(int32_t exponent, bool negative)
{
    return (struct factor){ldexp(negative ? -1 : 1, exponent / 2), ldexp(1, exponent - exponent / 2)};
}

struct copy {
    starcg_type from_type, to_type;
    const void *from;
    void *to; /* for copy_range, NULL only to measure */
    struct factor factor;
    const int32_t *from_places, *to_places; /* of each element, or NULL for its own */
    _Atomic double largest;                 /* of what was read */
};

static double larger(double largest, double value)
{
    return fabs(value) <= largest ? largest : isnan(value) ? INFINITY : fabs(value);
}

static void copy_range(void *context, int64_t begin, int64_t end)
{
    struct copy *const copy = context;
    const starcg_type from_type = copy->from_type, to_type = copy->to_type;
    const void *const from = copy->from;
    void *const to = copy->to;
    const struct factor factor = copy->factor;
    const int32_t *const from_places = copy->from_places, *const to_places = copy->to_places;
    double largest = 0;
    for (int64_t i = begin; i < end; i++) {
        const starcg_scalar value = vector_element(from_type, from, original_row(from_places, i));
        largest = larger(larger(largest, value.re), value.im);
        if (to != NULL)
            set_vector_element(to_type, to, original_row(to_places, i), scaled(value, factor));
    }
    atomic_raise(&copy->largest, largest);
}

static void *element_at(void *vector, starcg_type type, int64_t index)
{
    return (char *)vector + (size_t)index * type_size(type);
}

/* Raises *largest to the largest magnitude in a part of a handle, wherever that lies. */
static starcg_status measure_part(starcg_type type, struct part part, int64_t rows, double *largest)
{
    const starcg_type real = real_type(type);
    double found = 0;
    starpu_data_handle_t result = NULL;
    starpu_variable_data_register(&result, STARPU_MAIN_RAM, (uintptr_t)&found, type_size(real));
    const starcg_status status = starcg_reduce(
        STARCG_MAX_MAGNITUDE, type, &(starcg_span){.first = part.first, .length = rows}, part.handle, result, 0);
    starpu_data_unregister(result);
    float single = 0;
    memcpy(&single, &found, sizeof single);
    *largest = larger(*largest, real == STARCG_FLOAT ? single : found);
    return status != STARCG_OK ? status : fault_take_unowned();
}

starcg_status measure_vector(starcg_type type, const struct caller_vector *vector, int64_t rows, double *largest)
{
    *largest = 0;
    if (vector->handle != NULL)
        return measure_part(type, (struct part){vector->handle, vector->first}, rows, largest);
    struct copy copy = {.from_type = type, .from = vector->elements};
    parallel_for(rows, COPY_GRAIN, copy_range, &copy);
    *largest = copy.largest;
    return STARCG_OK;
}

/* to = factor from, on the block's worker. */
static void copy_part(const struct vector_layout *layout, int32_t block, struct part from, struct part to,
                      struct factor factor)
{
    const struct step_target target =
        target_at(layout->builder, block, (struct shape){block_rows(layout->partition, block), 1, layout->type});
    const double whole = factor.first * factor.second;
    const bool at_once = fabs(whole) >= FLT_MIN && fabs(whole) <= FLT_MAX;
    builder_guard(layout->builder);
    submit_axpby(target, (struct linear){{at_once ? whole : factor.first, 0}, {0, 0}}, from, to);
    if (!at_once)
        submit_axpby(target, (struct linear){{factor.second, 0}, {0, 0}}, to, to);
}

/* The elements of a vector that go through host memory: all but a handle's in an unchanged order. */
static bool goes_by_host(const struct vector_layout *layout, const struct caller_vector *vector)
{
    return vector->elements != NULL || (vector->handle != NULL && layout->order != NULL);
}

static void *open_for(starcg_type type, const struct caller_vector *vector, enum starpu_data_access_mode mode)
{
    return vector->handle != NULL ? element_at(data_acquire(vector->handle, mode), type, vector->first)
                                  : vector->elements;
}

/* The copy's side that is null stands for a piece of a block's column; with both, the piece is zeroed. */
static void copy_piece(void *context, void *piece, int64_t first, int64_t count)
{
    struct copy *const whole = context;
    struct copy part = {whole->from_type, whole->to_type, piece, piece, whole->factor, NULL, NULL, 0};
    if (whole->from != NULL) {
        part.from_places = whole->from_places != NULL ? whole->from_places + first : NULL;
        part.from = element_at((void *)whole->from, whole->from_type, part.from_places != NULL ? 0 : first);
    } else if (whole->to != NULL) {
        part.to_places = whole->to_places != NULL ? whole->to_places + first : NULL;
        part.to = element_at(whole->to, whole->to_type, part.to_places != NULL ? 0 : first);
    } else {
        memset(piece, 0, (size_t)count * type_size(whole->to_type));
        return;
    }
    copy_range(&part, 0, count);
    atomic_raise(&whole->largest, part.largest);
}

struct column_copy {
    struct copy *copy;
    void *elements;
    starcg_type type;
};

static void copy_on_host(void *context, int64_t begin, int64_t end)
{
    const struct column_copy *const column = context;
    copy_piece(column->copy, element_at(column->elements, column->type, begin), begin, end - begin);
}

/* Does such a copy: straight to or from the block's GPU if it is large, and else in host memory. */
static void copy_column(const struct vector_layout *layout, int32_t block, starpu_data_handle_t handle, int32_t column,
                        struct copy *copy)
{
    const enum starpu_data_access_mode mode = copy->to != NULL ? STARPU_R : column == 0 ? STARPU_W : STARPU_RW;
    const int64_t rows = block_rows(layout->partition, block);
    const int32_t worker = builder_gpu_worker(layout->builder, block);
    const size_t size = type_size(layout->type);
    struct staging_area *const staging = builder_staging(layout->builder);
    if (worker >= 0 && staged_copy_pays(staging, starpu_worker_get_devid(worker), (size_t)rows * size)) {
        builder_copy_staged(
            layout->builder, block, handle, mode, column * rows,
            (struct staged_copy){
                .count = rows, .size = size, .to_gpu = mode != STARPU_R, .function = copy_piece, .context = copy});
        return;
    }
    struct column_copy own = {copy, element_at(data_acquire(handle, mode), layout->type, column * rows), layout->type};
    parallel_for(rows, COPY_GRAIN, copy_on_host, &own);
    starpu_data_release(handle);
}

static void load_block(const struct vector_layout *layout, int32_t block, starcg_type type,
                       const struct caller_vector *vectors, starpu_data_handle_t handle)
{
    const int64_t first = layout->partition->starts[block];
    const int32_t *const places = layout->order != NULL ? layout->order + first : NULL;
    for (int32_t column = 0; column < layout->columns; column++) {
        const struct caller_vector *const vector = &vectors[column];
        const void *const from = goes_by_host(layout, vector)
                                     ? element_at(open_for(type, vector, STARPU_R), type, places != NULL ? 0 : first)
                                     : NULL;
        copy_column(layout, block, handle, column,
                    &(struct copy){type, layout->type, from, NULL, vector->factor, places, NULL, 0});
        if (from != NULL)
            close_vector(vector);
    }
}

static bool any_on_host(const struct vector_layout *layout, const struct caller_vector *vectors)
{
    bool found = false;
    for (int32_t column = 0; column < layout->columns; column++)
        found = found || goes_by_host(layout, &vectors[column]);
    return found;
}

starcg_status load_vectors(const struct vector_layout *layout, starcg_type type, const struct caller_vector *vectors,
                           block_vector blocks)
{
    TRY(builder_flush(layout->builder));
    for (int32_t block = 0; block < layout->partition->blocks; block++) {
        const int64_t first = layout->partition->starts[block], rows = block_rows(layout->partition, block);
        if (rows > 0 && any_on_host(layout, vectors))
            load_block(layout, block, type, vectors, blocks[block]);
        else
            submit_fill(block_target(layout, block), 0, 0, blocks[block]);
        for (int32_t column = 0; column < layout->columns; column++)
            if (vectors[column].handle != NULL && !goes_by_host(layout, &vectors[column]))
                copy_part(layout, block, (struct part){vectors[column].handle, vectors[column].first + first},
                          (struct part){blocks[block], column * rows}, vectors[column].factor);
    }
    return builder_flush(layout->builder);
}

/* Raises each column's `largest` to what the block holds of it. */
static starcg_status store_block(const struct vector_layout *layout, int32_t block, starpu_data_handle_t handle,
                                 starcg_type type, const struct caller_vector *vectors, double *largest)
{
    const int64_t first = layout->partition->starts[block], rows = block_rows(layout->partition, block);
    for (int32_t column = 0; column < layout->columns; column++) {
        const struct caller_vector *const vector = &vectors[column];
        const struct part from = {handle, column * rows};
        if (goes_by_host(layout, vector)) {
            const int32_t *const places = layout->order != NULL ? layout->order + first : NULL;
            void *const to = element_at(open_for(type, vector, STARPU_RW), type, places != NULL ? 0 : first);
            struct copy copy = {layout->type, type, NULL, to, vector->factor, NULL, places, 0};
            copy_column(layout, block, handle, column, &copy);
            largest[column] = fmax(largest[column], copy.largest);
            close_vector(vector);
        } else if (vector->handle != NULL) {
            TRY(measure_part(type, from, rows, &largest[column]));
            copy_part(layout, block, from, (struct part){vector->handle, vector->first + first}, vector->factor);
        }
    }
    return STARCG_OK;
}

starcg_status store_vectors(const struct vector_layout *layout, block_vector blocks, starcg_type type,
                            const struct caller_vector *vectors, bool *in_range)
{
    double largest[MAX_COLUMNS] = {0};
    TRY(builder_flush(layout->builder));
    for (int32_t block = 0; block < layout->partition->blocks; block++)
        if (block_rows(layout->partition, block) > 0)
            TRY(store_block(layout, block, blocks[block], type, vectors, largest));
    TRY(ranks_combine(builder_ranks(layout->builder), largest, layout->columns, COMBINE_MAX));
    for (int32_t column = 0; column < layout->columns; column++) {
        const double size = fabs(scaled((starcg_scalar){largest[column], 0}, vectors[column].factor).re);
        in_range[column] =
            largest[column] == 0 || (type_is_single(type) ? size >= FLT_MIN && size <= FLT_MAX : isnormal(size));
    }
    return builder_flush(layout->builder);
}

const void *open_vector(starcg_type type, const struct caller_vector *vector)
{
    return open_for(type, vector, STARPU_R);
}

void close_vector(const struct caller_vector *vector)
{
    if (vector->handle != NULL)
        starpu_data_release(vector->handle);
}
