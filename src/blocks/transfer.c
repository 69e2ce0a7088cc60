#include "blocks/transfer.h"

#include "base/error.h"
#include "sparse/engine/engine.h"

/* One column of one block, on its way from or to the caller's vector. */
struct passage {
    const struct vector_layout *layout;
    int32_t block, column;
    starpu_data_handle_t handle;
    starcg_type type; /* the caller's */
    const struct caller_vector *vector;
    bool loads;
};

static int64_t first_row(const struct passage *passage)
{
    return passage->layout->partition->starts[passage->block];
}

static int64_t row_count(const struct passage *passage)
{
    return block_rows(passage->layout->partition, passage->block);
}

static enum starpu_data_access_mode block_mode(const struct passage *passage)
{
    return !passage->loads ? STARPU_R : passage->column == 0 ? STARPU_W : STARPU_RW;
}

/* `own` is the block's column. `callers` is the whole vector if there are `places`, and else the block's part of it. */
static struct moving_vector move_of(const struct passage *passage, void *own, void *callers, const int32_t *places)
{
    const starcg_type type = passage->layout->type;
    const struct factor factor = passage->vector->factor;
    return passage->loads ? (struct moving_vector){passage->type, type, callers, own, factor, places, NULL, NULL}
                          : (struct moving_vector){type, passage->type, own, callers, factor, NULL, places, NULL};
}

static void *callers_part(const struct passage *passage, void *elements)
{
    return elements == NULL || passage->layout->order != NULL ? elements
                                                              : element_at(elements, passage->type, first_row(passage));
}

static const int32_t *places_of(const struct passage *passage)
{
    return passage->layout->order != NULL ? passage->layout->order + first_row(passage) : NULL;
}

static double pass_on_host(const struct passage *passage, void *callers)
{
    const int64_t rows = row_count(passage);
    void *const own =
        element_at(data_acquire(passage->handle, block_mode(passage)), passage->layout->type, passage->column * rows);
    const double largest = move_on_host(move_of(passage, own, callers, places_of(passage)), rows);
    starpu_data_release(passage->handle);
    return largest;
}

/* A host's vector crosses the bus as it is, and is scaled and permuted on the GPU. */
static starcg_status pass_on_gpu(const struct passage *passage, int32_t worker, double *largest)
{
    struct task_builder *const builder = passage->layout->builder;
    const int64_t rows = row_count(passage);
    const size_t size = type_size(passage->type), bytes = (size_t)rows * size;
    void *const callers = callers_part(passage, passage->vector->elements);
    const bool crosses = callers != NULL && !passage->vector->on_gpu;
    struct engine engine = engine_on_worker(worker, INFINITY);
    void *const near = crosses ? engine_take(&engine, rows, size) : callers;
    const int32_t *const places =
        callers != NULL ? engine_import(&engine, places_of(passage), rows, sizeof *places) : NULL;
    double *const found = passage->loads ? NULL : engine_take_zeroed(&engine, 1, sizeof *found);
    if (!engine_works(&engine))
        return engine_close(&engine);
    void *const own = data_acquire_on_gpu(passage->handle, worker, block_mode(passage));
    struct vector_move call = {
        move_of(passage, element_at(own, passage->layout->type, passage->column * rows), near, places), rows};
    const double start = starpu_timing_now();
    call.vector.largest = found;
    engine_copy_in(&engine, near, callers, crosses && passage->loads ? bytes : 0);
    engine_run(&engine, PASS_move_elements, &call, move_items(rows));
    engine_copy_out(&engine, largest, found, passage->loads ? 0 : sizeof *found);
    engine_copy_out(&engine, callers, near, crosses && !passage->loads ? bytes : 0);
    const starcg_status status = engine_close(&engine);
    data_release_on_gpu(passage->handle, worker);
    if (crosses)
        builder_note_transfer(builder, (struct transfer){(int64_t)bytes, start, passage->loads});
    return status;
}

/* The worker of the block, if its GPU can do the passage; else negative. A permuted block needs all of a host's
 * vector. */
static int32_t passing_worker(const struct passage *passage)
{
    const struct caller_vector *const vector = passage->vector;
    const int32_t worker = builder_gpu_worker(passage->layout->builder, passage->block);
    if (worker < 0 || vector->handle != NULL)
        return -1;
    if (vector->on_gpu)
        return starpu_worker_get_devid(worker) == vector->gpu ? worker : -1;
    return passage->layout->order == NULL || passage->layout->partition->blocks == 1 ? worker : -1;
}

/* Sets *largest to the largest magnitude that it stored. If the GPU has no room to spare, the host does it. */
static starcg_status pass_column(const struct passage *passage, double *largest)
{
    const struct partition *const partition = passage->layout->partition;
    const int32_t worker = passing_worker(passage);
    struct open_vector open;
    starcg_status status = worker >= 0 ? pass_on_gpu(passage, worker, largest) : STARCG_NO_MEMORY;
    if (status != STARCG_NO_MEMORY)
        return status;
    const bool whole = passage->layout->order != NULL;
    struct caller_vector part = *passage->vector;
    part.elements = callers_part(passage, part.elements);
    part.first += whole ? 0 : first_row(passage);
    status = open_vector(passage->type, &part, whole ? partition->starts[partition->blocks] : row_count(passage),
                         passage->loads ? STARPU_R : STARPU_RW, &open);
    if (status == STARCG_OK)
        *largest = pass_on_host(passage, open.elements);
    return close_vector(&open, status);
}

/* A handle in an unchanged order needs only steps, on the block's worker. */
static bool goes_by_steps(const struct vector_layout *layout, const struct caller_vector *vector)
{
    return vector->handle != NULL && layout->order == NULL;
}

static bool goes_by_passage(const struct vector_layout *layout, const struct caller_vector *vector)
{
    return (vector->elements != NULL || vector->handle != NULL) && !goes_by_steps(layout, vector);
}

/* to = factor from. */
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

static starcg_status load_block(const struct vector_layout *layout, int32_t block, starcg_type type,
                                const struct caller_vector *vectors, starpu_data_handle_t handle)
{
    static const struct caller_vector zeros;
    const int64_t first = layout->partition->starts[block], rows = block_rows(layout->partition, block);
    bool passes = false;
    double largest = 0;
    for (int32_t column = 0; column < layout->columns; column++)
        passes = passes || (rows > 0 && goes_by_passage(layout, &vectors[column]));
    if (!passes)
        submit_fill(block_target(layout, block), 0, 0, handle);
    for (int32_t column = 0; passes && column < layout->columns; column++)
        TRY(pass_column(&(struct passage){layout, block, column, handle, type,
                                          goes_by_passage(layout, &vectors[column]) ? &vectors[column] : &zeros, true},
                        &largest));
    for (int32_t column = 0; column < layout->columns; column++)
        if (goes_by_steps(layout, &vectors[column]))
            copy_part(layout, block, (struct part){vectors[column].handle, vectors[column].first + first},
                      (struct part){handle, column * rows}, vectors[column].factor);
    return STARCG_OK;
}

starcg_status load_vectors(const struct vector_layout *layout, starcg_type type, const struct caller_vector *vectors,
                           block_vector blocks)
{
    TRY(builder_flush(layout->builder));
    for (int32_t block = 0; block < layout->partition->blocks; block++)
        TRY(load_block(layout, block, type, vectors, blocks[block]));
    return builder_flush(layout->builder);
}

/* Raises each column's `largest` to what the block holds of it. */
static starcg_status store_block(const struct vector_layout *layout, int32_t block, starpu_data_handle_t handle,
                                 starcg_type type, const struct caller_vector *vectors, double *largest)
{
    const int64_t first = layout->partition->starts[block], rows = block_rows(layout->partition, block);
    for (int32_t column = 0; column < layout->columns; column++) {
        const struct caller_vector *const vector = &vectors[column];
        double found = 0;
        if (goes_by_passage(layout, vector)) {
            TRY(pass_column(&(struct passage){layout, block, column, handle, type, vector, false}, &found));
        } else if (goes_by_steps(layout, vector)) {
            TRY(measure_vector(type, &(struct caller_vector){.handle = handle, .first = column * rows}, rows, &found));
            copy_part(layout, block, (struct part){handle, column * rows},
                      (struct part){vector->handle, vector->first + first}, vector->factor);
        }
        largest[column] = fmax(largest[column], found);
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
