#include "tests/support/trial.h"

#include <inttypes.h>
#include <math.h>

#include "cpu/level.h"
#include "cuda/device.h"
#include "runtime/sched/workers.h"
#include "runtime/starpu/runtime.h"

enum { RING = 4 };

static const char *const type_names[] = {"float", "double", "complex float", "complex double"};
static int32_t cpus_beside_gpu;

void trials_start(void)
{
    MUST(workers_acquire((struct worker_counts){1, 0}, &(struct gpu_request){0}));
}

void trials_keep_a_cpu(void)
{
    cpus_beside_gpu = 1;
}

/* Operations go wherever the scheduler puts them, so only the target's worker is left running. */
static void restart(int32_t cpus, int32_t gpus)
{
    runtime_release();
    MUST(workers_acquire((struct worker_counts){cpus, gpus}, &(struct gpu_request){0}));
}

int trials_done(void)
{
    runtime_release();
    return tap_done();
}

static bool run_one(bool (*check)(struct trial *), int32_t worker, struct shape shape, uint64_t *digest)
{
    struct trial trial = {.target = {.shape = shape}, .worker = worker, .digest = *digest};
    random_seed((uint64_t)(shape.rows * MAX_COLUMNS + shape.columns));
    MUST(builder_create(1, &worker, LATITUDE_SAME_KIND, BATCHING_BUILT_IN, &trial.target.builder));
    const bool passed = check(&trial);
    if (!passed)
        tap_note("with %" PRId64 " rows and %d columns", shape.rows, shape.columns);
    MUST(trial.pool.status);
    while (trial.empty_count > 0)
        starpu_data_unregister(trial.empties[--trial.empty_count]);
    pool_free(&trial.pool);
    builder_free(trial.target.builder);
    *digest = trial.digest;
    return passed;
}

/* Target SIMD_LEVELS is the GPU. */
static void run_shapes(const char *name, bool (*check)(struct trial *), const struct shape *shapes, size_t count,
                       bool briefly)
{
    const enum simd_level best = simd_level();
    uint64_t first_digests[TYPE_COUNT] = {0};
    for (int32_t target = 0; target <= SIMD_LEVELS; target++) {
        const bool on_gpu = target == SIMD_LEVELS;
        char title[160];
        if (briefly && !on_gpu && target != (int32_t)best)
            continue;
        snprintf(title, sizeof title, "%s, on %s", name, on_gpu ? "cuda" : simd_level_name(target));
        if (on_gpu ? gpu_count() == 0 : !simd_level_available(target)) {
            tap_skip(title, on_gpu ? "no GPU" : "this CPU lacks the instructions");
            continue;
        }
        simd_level_choose(on_gpu ? SIMD_PORTABLE : target);
        if (on_gpu)
            restart(cpus_beside_gpu, 1);
        for (starcg_type type = 0; type < (briefly ? 1 : (starcg_type)TYPE_COUNT); type++) {
            const int32_t worker = starpu_worker_get_by_type(on_gpu ? STARPU_CUDA_WORKER : STARPU_CPU_WORKER, 0);
            uint64_t digest = 0;
            bool passed = true;
            for (size_t i = 0; i < count && passed; i++)
                passed = run_one(check, worker, (struct shape){shapes[i].rows, shapes[i].columns, type}, &digest);
            first_digests[type] = target == 0 || briefly ? digest : first_digests[type];
            if (passed && digest != first_digests[type])
                tap_note("the bits differ from those of the portable kernel");
            tap_result(passed && digest == first_digests[type], "%s, %s", title, type_names[type]);
        }
        if (on_gpu)
            restart(1, 0);
    }
    simd_level_choose(best);
}

void run_trials(const char *name, bool (*check)(struct trial *trial))
{
    static const int64_t sizes[] = {0, 1, 2, 31, 32, 33, 255, 256, 257, 1025, 2049, 4999};
    struct shape shapes[2 * sizeof sizes / sizeof *sizes];
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        shapes[i] = (struct shape){.rows = sizes[i / 2], .columns = i % 2 == 0 ? 1 : i % 8 == 1 ? MAX_COLUMNS : 3};
    run_shapes(name, check, shapes, sizeof shapes / sizeof *shapes, false);
}

void run_trials_of_size(const char *name, bool (*check)(struct trial *trial), int64_t rows)
{
    run_shapes(name, check, &(struct shape){.rows = rows, .columns = 1}, 1, false);
}

void run_costly_trial(const char *name, bool (*check)(struct trial *trial))
{
    run_shapes(name, check, &(struct shape){.columns = 1}, 1, true);
}

void *scratch(struct trial *trial, int64_t count, size_t size)
{
    void *const memory = pool_handles(&trial->pool, count * (int64_t)size / (int64_t)sizeof(void *) + 1);
    MUST(trial->pool.status);
    return memory;
}

starpu_data_handle_t handle_with(struct trial *trial, const void *bytes, int64_t count, size_t size)
{
    starpu_data_handle_t handle = pool_vector(&trial->pool, count, size);
    if (count == 0 && trial->empty_handles) {
        starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)scratch(trial, 1, size), 0, size);
        trial->empties[trial->empty_count++] = handle;
    } else if (handle != NULL) {
        memcpy(data_acquire(handle, STARPU_W), bytes, (size_t)count * size);
        starpu_data_release(handle);
    }
    return handle;
}

static wide *widen(struct trial *trial, starcg_type type, const void *elements, int64_t count)
{
    wide *const values = scratch(trial, count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = type == STARCG_FLOAT           ? ((const float *)elements)[i]
                    : type == STARCG_DOUBLE        ? ((const double *)elements)[i]
                    : type == STARCG_COMPLEX_FLOAT ? ((const float complex *)elements)[i]
                                                   : ((const double complex *)elements)[i];
    return values;
}

static struct vector make_vector(struct trial *trial, starcg_type type, int64_t count, bool random)
{
    void *const elements = scratch(trial, count, type_size(type));
    for (int64_t i = 0; i < count * type_parts(type); i++)
        if (type_is_single(type))
            ((float *)elements)[i] = random ? (float)random_real() : NAN;
        else
            ((double *)elements)[i] = random ? random_real() : NAN;
    return (struct vector){handle_with(trial, elements, count, type_size(type)), type, count,
                           widen(trial, type, elements, count)};
}

struct vector random_vector(struct trial *trial, starcg_type type, int64_t count)
{
    return make_vector(trial, type, count, true);
}

/* On a GPU, a handle that is only written is not copied there, so the NaN is sent ahead. */
struct vector output_vector(struct trial *trial, starcg_type type, int64_t count)
{
    const struct vector vector = make_vector(trial, type, count, false);
    builder_upload(trial->target.builder, 0, count > 0 ? vector.handle : NULL);
    return vector;
}

void *read_bytes(struct trial *trial, starpu_data_handle_t handle)
{
    MUST(builder_flush(trial->target.builder));
    const size_t size = handle != NULL ? starpu_data_get_size(handle) : 0;
    unsigned char *const bytes = scratch(trial, (int64_t)size, 1);
    if (size > 0) {
        memcpy(bytes, data_acquire(handle, STARPU_R), size);
        starpu_data_release(handle);
    }
    MUST(builder_check_fault(trial->target.builder) || fault_take_unowned());
    for (size_t i = 0; i < size; i++)
        trial->digest = (trial->digest ^ bytes[i]) * 0x100000001B3U + 1;
    return bytes;
}

wide *read_vector(struct trial *trial, struct vector vector)
{
    return widen(trial, vector.type, read_bytes(trial, vector.handle), vector.count);
}

bool close_to(wide found, wide expected, long double scale, starcg_type type)
{
    const long double bound = 16 * (type_is_single(type) ? FLT_EPSILON : DBL_EPSILON) * scale;
    if (fabsl(creall(found - expected)) <= bound && fabsl(cimagl(found - expected)) <= bound)
        return true;
    tap_note("found %.17Lg%+.17Lgi, expected %.17Lg%+.17Lgi", creall(found), cimagl(found), creall(expected),
             cimagl(expected));
    return false;
}

starcg_scalar random_scalar(starcg_type type)
{
    const float re = (float)random_real(), im = (float)random_real();
    return (starcg_scalar){re, type_is_complex(type) ? im : 0};
}

struct scalars *random_scalars(struct trial *trial)
{
    const int32_t columns = trial->target.shape.columns;
    struct scalars *const scalars = scratch(trial, (int64_t)scalars_bytes(columns, RING), 1);
    for (int32_t column = 0; column < columns; column++) {
        struct test_scalars *const own = (struct test_scalars *)scalars[column].own;
        for (int32_t i = 0; i < 3; i++) {
            own->real[i] = random_real();
            own->either[i] = random_scalar(trial->target.shape.type);
        }
        scalars[column].progress.phase = column == 1 ? PHASE_OWING : PHASE_RUNNING;
        scalars[column].progress.ring = RING;
    }
    return scalars;
}

starpu_data_handle_t scalars_handle(struct trial *trial, const struct scalars *scalars)
{
    return handle_with(trial, scalars, (int64_t)scalars_bytes(trial->target.shape.columns, RING), 1);
}

/* Half of the time there is one root, so that the reduction is fused. */
struct sum_handles random_sums(struct trial *trial, const struct scalars *scalars)
{
    const struct shape shape = trial->target.shape;
    const int32_t full = log2_up(chunk_count(shape.rows)),
                  height = random_below(2) ? full : (int32_t)random_below(full + 1);
    const int64_t work = sum_work_size(shape), roots = root_index(root_count(shape.rows, height), 0, shape.columns);
    return (struct sum_handles){scalars_handle(trial, scalars),
                                output_vector(trial, STARCG_DOUBLE, roots).handle,
                                handle_with(trial, scratch(trial, work, sizeof(double)), work, sizeof(double)),
                                height,
                                {{0, 1, 2, SLOT_CLEARED}, 0}};
}

const struct scalars *read_totals(struct trial *trial, struct sum_handles sums)
{
    struct step_target target = trial->target;
    target.shape.rows = root_count(target.shape.rows, sums.height);
    submit_reduce(target, RUN_store_sums, (struct part){sums.roots, 0}, sums.scalars);
    return read_bytes(trial, sums.scalars);
}

double tree_reference(const double *leaves, int64_t count, int64_t stride)
{
    if (count <= 1)
        return count == 1 ? leaves[0] : 0;
    int64_t half = 1;
    while (2 * half < count)
        half *= 2;
    return tree_reference(leaves, half, stride) + tree_reference(leaves + half * stride, count - half, stride);
}
