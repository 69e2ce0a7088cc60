#include "blocks/caller_vector.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "runtime/batch/fault.h"
#include "runtime/data/pool.h"
#include "sparse/engine/engine.h"
#include "starcg/operations.h"

enum { MOVE_GRAIN = 1 << 17, SCATTER_GRAIN = 1 << 12 };

struct factor factor_of(int32_t exponent, bool negative)
{
    return (struct factor){ldexp(negative ? -1 : 1, exponent / 2), ldexp(1, exponent - exponent / 2)};
}

/* The commonest move, in SIMD: doubles in their own order. A product with zero is a NaN for whatever is not finite. */
static double move_doubles(const double *from, double *to, struct factor factor, int64_t begin, int64_t end)
{
    double largest = 0, poison = 0;
#pragma omp simd reduction(max : largest) reduction(+ : poison)
    for (int64_t i = begin; i < end; i++) {
        largest = fabs(from[i]) > largest ? fabs(from[i]) : largest;
        poison += 0 * from[i];
    }
    for (int64_t i = begin; to != NULL && i < end; i++)
        to[i] = from[i] * factor.first * factor.second;
    return larger_magnitude(largest, poison);
}

static __attribute__((flatten)) void move_range(void *context, int64_t begin, int64_t end)
{
    const struct moving_vector move = *(const struct moving_vector *)context;
    const int32_t parts = type_parts(move.from_type);
    double largest = 0;
    if (move.from != NULL && move.from_type == move.to_type && !type_is_single(move.from_type) &&
        move.from_places == NULL && move.to_places == NULL)
        largest = move_doubles(move.from, move.to, move.factor, begin * parts, end * parts);
    else
        for (int64_t i = begin; i < end; i++)
            largest = larger_magnitude(largest, moved_element(&move, i));
    raise_shared(move.largest, largest);
}

double move_on_host(struct moving_vector move, int64_t count)
{
    double largest = 0;
    move.largest = &largest;
    parallel_for(count, move.from_places != NULL || move.to_places != NULL ? SCATTER_GRAIN : MOVE_GRAIN, move_range,
                 &move);
    return largest;
}

static starcg_status measure_handle(starcg_type type, const struct caller_vector *vector, int64_t rows, double *largest)
{
    const starcg_type real = real_type(type);
    double found = 0;
    starpu_data_handle_t result = NULL;
    starpu_variable_data_register(&result, STARPU_MAIN_RAM, (uintptr_t)&found, type_size(real));
    const starcg_status status = starcg_reduce(
        STARCG_MAX_MAGNITUDE, type, &(starcg_span){.first = vector->first, .length = rows}, vector->handle, result, 0);
    starpu_data_unregister(result);
    float single = 0;
    memcpy(&single, &found, sizeof single);
    *largest = larger_magnitude(0, real == STARCG_FLOAT ? single : found);
    return status != STARCG_OK ? status : fault_take_unowned();
}

starcg_status measure_vector(starcg_type type, const struct caller_vector *vector, int64_t rows, double *largest)
{
    struct vector_move call = {{.from_type = type, .to_type = type, .from = vector->elements}, rows};
    if (vector->handle != NULL)
        return measure_handle(type, vector, rows, largest);
    if (!vector->on_gpu) {
        *largest = move_on_host(call.vector, rows);
        return STARCG_OK;
    }
    struct engine engine = engine_on_gpu(vector->gpu, INFINITY);
    call.vector.largest = engine_take_zeroed(&engine, 1, sizeof *largest);
    engine_run(&engine, PASS_move_elements, &call, move_items(rows));
    engine_copy_out(&engine, largest, call.vector.largest, sizeof *largest);
    return engine_close(&engine);
}

static starcg_status cross_bus(const struct open_vector *open, bool to_gpu)
{
    struct engine engine = engine_on_gpu(open->vector->gpu, 0);
    if (to_gpu)
        engine_copy_in(&engine, open->vector->elements, open->elements, open->bytes);
    else
        engine_copy_out(&engine, open->elements, open->vector->elements, open->bytes);
    return engine_close(&engine);
}

starcg_status open_vector(starcg_type type, const struct caller_vector *vector, int64_t rows,
                          enum starpu_data_access_mode mode, struct open_vector *open)
{
    *open = (struct open_vector){vector->elements, vector, (size_t)rows * type_size(type), (mode & STARPU_W) != 0};
    if (vector->handle != NULL)
        open->elements = element_at(data_acquire(vector->handle, mode), type, vector->first);
    if (!vector->on_gpu)
        return STARCG_OK;
    return (open->elements = allocate(rows, type_size(type))) != NULL ? cross_bus(open, false) : STARCG_NO_MEMORY;
}

starcg_status close_vector(const struct open_vector *open, starcg_status status)
{
    if (open->vector->handle != NULL)
        starpu_data_release(open->vector->handle);
    if (!open->vector->on_gpu)
        return status;
    status = open->writes && status == STARCG_OK ? cross_bus(open, true) : status;
    free(open->elements);
    return status;
}
