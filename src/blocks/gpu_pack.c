#include "blocks/gpu_pack.h"

#include "base/memory.h"
#include "blocks/encodings/band_choice.h"
#include "cuda/setup/setup.h"
#include "sparse/engine/engine.h"
#include "sparse/gpu_rows.h"

/* A product with fewer entries waits for its loads, and narrow codes would add one. */
enum { FEWEST_NARROWED = 1 << 20 };

struct diagonal_sample {
    int32_t widths[SAMPLED_SLICES];
    struct sell_diagonal *lists;
};

static void read_sample(const void *context, int64_t i, struct diagonals slices[CHUNK_SLICES])
{
    const struct diagonal_sample *const sample = context;
    for (int64_t s = 0; s < CHUNK_SLICES; s++) {
        slices[s].width = sample->widths[i * CHUNK_SLICES + s];
        for (int64_t j = 0; j < slices[s].width; j++)
            slices[s].list[j] = sample->lists[j * SAMPLED_SLICES + i * CHUNK_SLICES + s];
    }
}

static void find_band(struct engine *engine, struct slicing *call)
{
    const int64_t slices = min64(SAMPLED_CHUNKS, call->rows.count / CHUNK) * CHUNK_SLICES;
    int32_t *const widths = engine_take(engine, SAMPLED_SLICES, sizeof *widths);
    struct sell_diagonal *const lists = engine_take(engine, (int64_t)MAX_WIDTH * SAMPLED_SLICES, sizeof *lists);
    struct diagonal_sample sample = {{0}, NULL};
    int64_t widest = 0;
    if (engine_works(engine) && slices > 0)
        cuda_sample_diagonals(call, widths, lists);
    engine_copy_out(engine, sample.widths, widths, (size_t)slices * sizeof *widths);
    for (int64_t s = 0; s < slices; s++)
        widest = max64(widest, sample.widths[s]);
    if (widest > 0 && (sample.lists = allocate(widest * SAMPLED_SLICES, sizeof *lists)) == NULL)
        engine_fail(engine, STARCG_NO_MEMORY);
    if (sample.lists != NULL) {
        engine_copy_out(engine, sample.lists, lists, (size_t)widest * SAMPLED_SLICES * sizeof *lists);
        call->band = choose_band(call->rows.count, read_sample, &sample);
    }
    free(sample.lists);
    engine_give(engine, widths);
    engine_give(engine, lists);
}

/* The counting pass, which sets the layout. Give the call's `starts` back afterwards. */
static struct slicing count_sizes(struct engine *engine, const struct gpu_source *source)
{
    const int64_t chunks = chunk_count(source->rows.count);
    struct slicing_totals totals = {{0}, 0};
    struct slicing call = {.rows = source->rows,
                           .type = source->type,
                           .regular = !source->irregular,
                           .narrow = !source->irregular || source->rows.entries >= FEWEST_NARROWED,
                           .starts = engine_take(engine, SLICING_PARTS * chunks + 1, sizeof(int64_t)),
                           .totals = engine_take_zeroed(engine, 1, sizeof totals)};
    if (source->symmetric && !source->irregular && source->rows.parts == 1)
        find_band(engine, &call);
    if (engine_works(engine))
        cuda_slice_rows(&call);
    engine_copy_out(engine, &totals, call.totals, sizeof totals);
    engine_give(engine, call.totals);
    totals.sizes[SLICING_VALUES] += call.band.size;
    if (max64(totals.sizes[SLICING_VALUES], totals.sizes[SLICING_INDICES]) > UINT32_MAX)
        engine_fail(engine, STARCG_NO_MEMORY);
    call.layout = (struct sell_layout){.long_rows = (int32_t)totals.sizes[SLICING_LONG_ROWS],
                                       .own = (int32_t)source->rows.cols,
                                       .rows = (int32_t)source->rows.count,
                                       .encodings = totals.encodings,
                                       .band_step = (int32_t)call.band.slice_step};
    sell_place_parts(&call.layout, chunks, totals.sizes[SLICING_INDICES], totals.sizes[SLICING_VALUES], source->type);
    return call;
}

static bool has_patterns(const struct sell_layout *layout)
{
    return (layout->encodings & (1U << SELL_STENCIL | 1U << SELL_BAND)) != 0;
}

/* Where slices share their lists, few of the indices are read. */
starcg_status gpu_measure(const struct gpu_rows *rows, starcg_type type, bool symmetric, double *bytes)
{
    struct engine engine = engine_on_gpu(rows->gpu, INFINITY);
    const struct slicing call = count_sizes(&engine, &(struct gpu_source){rows->rows, type, symmetric, false});
    const bool shared = has_patterns(&call.layout) && (call.layout.encodings & 1U << SELL_WINDOWS) == 0 &&
                        (call.layout.encodings & 1U << SELL_INDEXED) == 0;
    *bytes = (double)(call.layout.bytes - (shared ? call.layout.values_at - call.layout.indices_at : 0));
    return engine_close(&engine);
}

void *gpu_pack(struct engine *engine, const struct gpu_source *source, struct sell_layout *layout)
{
    struct slicing call = count_sizes(engine, source);
    int32_t *const slots = has_patterns(&call.layout) ? engine_take_zeroed(engine, PATTERN_SLOTS, sizeof *slots) : NULL;
    engine_prefix_sum(engine, call.starts, SLICING_PARTS * chunk_count(source->rows.count));
    call.packed = engine_take_for_good(engine, (size_t)call.layout.bytes);
    if (call.packed != NULL)
        cuda_slice_rows(&call);
    if (call.packed != NULL && slots != NULL)
        cuda_share_patterns(&call, slots);
    engine_give(engine, slots);
    engine_give(engine, call.starts);
    *layout = call.layout;
    return call.packed;
}

struct job {
    const struct gpu_source *source;
    struct sell_layout layout;
    void *packed;
};

static void pack_in_task(struct engine *engine, void *context)
{
    struct job *const job = context;
    job->packed = gpu_pack(engine, job->source, &job->layout);
    engine_wait(engine);
}

void block_matrix_pack_on_gpu(struct engine *engine, int32_t worker, const struct gpu_source *source,
                              const struct partition *rows, const struct partition *cols, struct block_matrix *blocked)
{
    struct job job = {.source = source};
    engine_do(engine, pack_in_task, &job);
    if (job.packed != NULL)
        engine_fail(engine,
                    block_matrix_adopt(rows, cols, &job.layout, (struct gpu_memory){job.packed, worker}, blocked));
}
