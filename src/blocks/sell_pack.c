/* Chooses an encoding for each slice, and lays the block out. */
#include "blocks/sell_pack.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "blocks/encodings/packer.h"

enum { PART_ALIGNMENT = 256, CHUNK_GRAIN = 16 };

/* Consumed rows are written in at most so many rounds, each of at least so many entries. */
enum { MOST_ROUNDS = 16, ROUND_ENTRIES = 1 << 17 };

struct chunk {
    struct cursor cursor; /* the chunk's sizes, which add_up turns into its offsets */
    struct sell_slice slices[CHUNK_SLICES];
    bool settled; /* a stencil with shared taps: only the slice headers remain to be written */
};

/* The packing of one block, or of a sample of its chunks. */
struct job {
    struct packer packer;
    struct chunk *chunks;
    int64_t count, sampled_from;
    int64_t done; /* the chunks that earlier rounds have written */
    _Atomic int64_t entries[SELL_ENCODINGS + 1];
    struct cursor total;
};

/* A stable counting sort: short rows by falling length, down to the empty ones, and then the long ones. */
static void sort_by_length(const struct packer *packer, int64_t chunk_row, const uint8_t *rows, int32_t count,
                           uint8_t *order)
{
    int32_t places[LONG_ROW + 3] = {0}, keys[CHUNK];
    for (int32_t i = 0; i < count; i++) {
        const int64_t length = row_length(packer, chunk_row + rows[i]);
        keys[i] = length > LONG_ROW ? LONG_ROW + 1 : (int32_t)(LONG_ROW - length);
        places[keys[i] + 1]++;
    }
    for (int32_t key = 0; count > 0 && key <= LONG_ROW; key++)
        places[key + 1] += places[key];
    for (int32_t i = 0; i < count; i++)
        order[places[keys[i]]++] = rows[i];
}

/* Packs a chunk that is no stencil. Slices that suit the band or diagonal encoding keep their rows. The remaining rows
 * are sorted by length, and fill the other slices. The writing pass does not retry what the counting pass rejected. */
static void pack_slices(const struct packer *packer, int64_t first, int32_t rows, struct cursor *cursor,
                        struct sell_slice *slices, int64_t *entries)
{
    const int64_t *const starts = packer->source->matrix->starts + first;
    uint8_t others[CHUNK], order[CHUNK];
    int32_t count = 0, places[CHUNK_SLICES];
    for (int32_t start = 0; start < rows; start += LANES) {
        const int32_t lanes = (int32_t)min64(LANES, rows - start);
        struct sell_slice *const slice = &slices[start / LANES];
        struct diagonals diagonals;
        const bool may_suit = packer->packed != NULL ? !is_sorted(*slice) : !packer->source->irregular;
        if (may_suit && find_diagonals(packer, first + start, lanes, &diagonals)) {
            if (!pack_band(packer, first + start, lanes, &diagonals, cursor, slice))
                pack_diagonals(packer, first + start, lanes, &diagonals, cursor, slice);
            entries[slice->encoding] += starts[start + lanes] - starts[start];
            continue;
        }
        places[count / LANES] = start / LANES;
        for (int32_t lane = 0; lane < lanes; lane++)
            others[count++] = (uint8_t)(start + lane);
    }
    sort_by_length(packer, first, others, count, order);
    for (int32_t start = 0; start < count; start += LANES)
        pack_indexed(packer, first, order + start, (int32_t)min64(LANES, count - start), cursor,
                     &slices[places[start / LANES]]);
    for (int32_t i = 0; i < count; i++) {
        const int64_t length = row_length(packer, first + order[i]);
        entries[length > LONG_ROW ? SELL_ENCODINGS : slices[places[i / LANES]].encoding] += length;
        if (length > LONG_ROW)
            pack_long_row(packer, first + order[i], cursor);
    }
}

static void pack_chunks(void *context, int64_t begin, int64_t end)
{
    struct job *const job = context;
    const struct packer *const packer = &job->packer;
    const struct sell_source *const source = packer->source;
    int64_t entries[SELL_ENCODINGS + 1] = {0};
    for (int64_t i = job->done + begin; i < job->done + end; i++) {
        struct chunk *const chunk = &job->chunks[i];
        const int64_t first =
            source->rows.begin + CHUNK * (job->sampled_from > 0 ? sampled_chunk(i, job->sampled_from) : i);
        const int32_t rows = (int32_t)min64(CHUNK, source->rows.end - first);
        if (packer->packed == NULL)
            *chunk = (struct chunk){.settled = false};
        const bool may_suit = packer->packed != NULL ? chunk->slices->encoding == SELL_STENCIL : !source->irregular;
        if (!chunk->settled && may_suit && pack_stencil(packer, first, rows, &chunk->cursor, chunk->slices)) {
            chunk->settled = chunk->cursor.indices == 0;
            entries[SELL_STENCIL] += source->matrix->starts[first + rows] - source->matrix->starts[first];
        } else if (!chunk->settled) {
            pack_slices(packer, first, rows, &chunk->cursor, chunk->slices, entries);
        }
        if (packer->packed != NULL) {
            memcpy(packer->packed + i * (int64_t)sizeof chunk->slices, chunk->slices, sizeof chunk->slices);
            fill_planes(packer, first, rows);
        }
    }
    for (int32_t encoding = 0; packer->packed == NULL && encoding <= SELL_ENCODINGS; encoding++)
        job->entries[encoding] += entries[encoding];
}

/* Exclusive prefix sum: turns the chunks' sizes into offsets, and gives the totals. */
static struct cursor add_up(struct chunk *chunks, int64_t count, struct cursor total)
{
    for (struct chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        const struct cursor size = chunk->cursor;
        chunk->cursor = total;
        total =
            (struct cursor){total.values + size.values, total.indices + size.indices, total.long_rows + size.long_rows};
    }
    return total;
}

static int64_t aligned(int64_t bytes)
{
    return divide_up(bytes, PART_ALIGNMENT) * PART_ALIGNMENT;
}

void sell_place_parts(struct sell_layout *layout, int64_t chunks, int64_t indices, int64_t values, starcg_type type)
{
    layout->long_rows_at = aligned(chunks * CHUNK_SLICES * (int64_t)sizeof(struct sell_slice));
    layout->indices_at = layout->long_rows_at + aligned(layout->long_rows * (int64_t)sizeof(struct sell_long_row));
    layout->values_at = layout->indices_at + aligned(indices * INDEX_UNIT);
    layout->bytes = layout->values_at + aligned(values * LANES * (int64_t)type_size(type));
}

static struct sell_layout lay_out(const struct job *job)
{
    const struct sell_source *const source = job->packer.source;
    struct sell_layout layout = {.long_rows = (int32_t)job->total.long_rows,
                                 .own = (int32_t)own_columns(&job->packer),
                                 .ghosts = (int32_t)source->ghosts->count,
                                 .rows = (int32_t)(source->rows.end - source->rows.begin),
                                 .band_step = (int32_t)job->packer.band.slice_step};
    sell_place_parts(&layout, job->count, job->total.indices, job->total.values, source->type);
    for (int64_t i = 0; i < job->count; i++)
        for (int32_t s = 0; s < CHUNK_SLICES && job->chunks[i].slices[s].rows > 0; s++)
            layout.encodings |= 1U << job->chunks[i].slices[s].encoding;
    return layout;
}

/* The counting pass, over all chunks or a sample. Free the job after a failure too. */
static starcg_status count_bytes(const struct sell_source *source, bool sample, struct job *job)
{
    const int64_t chunks = chunk_count(source->rows.end - source->rows.begin), *const starts = source->matrix->starts;
    struct packer *const packer = &job->packer;
    *job = (struct job){.packer.source = source,
                        .count = sample ? min64(SAMPLED_CHUNKS, chunks) : chunks,
                        .sampled_from = sample ? chunks : 0};
    packer->patterns = patterns_create(starts[source->rows.end] - starts[source->rows.begin]);
    job->chunks = packer->patterns != NULL ? allocate(job->count, sizeof *job->chunks) : NULL;
    if (job->chunks == NULL)
        return STARCG_NO_MEMORY;
    find_band(packer);
    parallel_for(job->count, sample ? SAMPLED_CHUNKS : CHUNK_GRAIN, pack_chunks, job);
    const struct cursor none = {0, 0, 0}, shared = {packer->band.size, patterns_size(packer->patterns), 0};
    job->total = add_up(job->chunks, job->count, sample ? none : shared);
    packer->layout = lay_out(job);
    return STARCG_OK;
}

static void job_free(struct job *job)
{
    patterns_free(job->packer.patterns);
    free(job->chunks);
}

starcg_status sell_measure(const struct csr *matrix, struct range rows, starcg_type type, bool symmetric, bool sample,
                           struct sell_size *size)
{
    const struct ghosts none = {.own = {0, matrix->cols}};
    const struct sell_source source = {
        .matrix = matrix, .rows = rows, .ghosts = &none, .type = type, .scale = 1, .symmetric = symmetric};
    struct job job;
    const starcg_status status = count_bytes(&source, sample, &job);
    int64_t seen = 0;
    for (int32_t encoding = 0; encoding <= SELL_ENCODINGS; encoding++)
        seen += size->entries[encoding] = job.entries[encoding];
    size->bytes = (double)job.packer.layout.bytes;
    if (sample)
        size->bytes = size->bytes * (double)matrix->starts[matrix->rows] / (double)max64(seen, 1) +
                      (double)(job.packer.band.planes * matrix->rows) * (double)type_size(type);
    job_free(&job);
    return status;
}

/* A chunk is written from its own rows alone. */
static void write_chunks(struct job *job)
{
    const struct sell_source *const source = job->packer.source;
    const struct csr *const matrix = source->matrix;
    const int64_t first = matrix->starts[source->rows.begin], entries = matrix->starts[source->rows.end] - first,
                  rounds = source->consumed ? min64(MOST_ROUNDS, 1 + entries / ROUND_ENTRIES) : 1;
    for (int64_t round = 1; round <= rounds; round++) {
        const int64_t end = job->count * round / rounds,
                      written = matrix->starts[min64(source->rows.begin + end * CHUNK, source->rows.end)] - first;
        parallel_for(end - job->done, CHUNK_GRAIN, pack_chunks, job);
        job->done = end;
        if (!source->consumed)
            continue;
        discard_pages(matrix->columns + first, (size_t)written * sizeof *matrix->columns);
        discard_pages(matrix->values + first * matrix->parts,
                      (size_t)(written * matrix->parts) * sizeof *matrix->values);
    }
}

static starcg_status write_bytes(struct job *job)
{
    struct packer *const packer = &job->packer;
    if (job->total.values > UINT32_MAX || job->total.indices > UINT32_MAX)
        return FAIL(STARCG_INVALID, "a block of %.3g GB is too large; use more blocks",
                    (double)packer->layout.bytes / 1e9);
    if ((packer->packed = allocate(packer->layout.bytes, 1)) == NULL)
        return STARCG_NO_MEMORY;
    put_indices(packer, &(struct cursor){0}, patterns_data(packer->patterns),
                (size_t)patterns_size(packer->patterns) * INDEX_UNIT);
    write_chunks(job);
    return STARCG_OK;
}

starcg_status sell_pack(const struct sell_source *source, struct sell_layout *layout, void **packed)
{
    struct job job;
    starcg_status status = count_bytes(source, false, &job);
    if (status == STARCG_OK)
        status = write_bytes(&job);
    *layout = job.packer.layout;
    *packed = job.packer.packed;
    job_free(&job);
    return status;
}
