/* The ranks first come by the entries in any split: each reads a share of a binary file, or the first reads a text and
 * parks it on all. Every entry then goes to the owners of its row and of its column, in the file's order, so mirror
 * images and duplicates come out as they do in one process. */
#include "io/distribute.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/entry_buffer.h"
#include "io/finish.h"
#include "io/formats/npz.h"
#include "io/recognise.h"
#include "sparse/distribute_array.h"

/* What the first rank has learnt. */
struct summary {
    int64_t rows, cols;
    int32_t parts, mirror, shift;
    int32_t pattern, has_rhs, unused;
};

struct dealing {
    starcg_ranks *ranks;
    const char *path;
    struct request request;
    struct contents contents;
    struct entry_buffer entry_buffer;
    struct summary summary;
    int64_t *cuts;
    struct triplets own;
    struct index_map map;
};

/* ---- Reading ---- */

enum way { BY_FIRST_RANK, BY_ROW_RANGE, BY_ENTRY_RANGE };

struct sighting {
    int64_t way, size, stamp;
};

static starcg_status sight(struct input *input, void *context)
{
    struct sighting *const own = context;
    struct span head;
    TRY(input_peek(input, HEAD_BYTES, &head));
    own->way = is_petsc(head) ? BY_ROW_RANGE : is_npz(head) ? BY_ENTRY_RANGE : BY_FIRST_RANK;
    own->size = input->size;
    return STARCG_OK;
}

/* The ranks read shares only if all see the file alike. */
static starcg_status choose_way(const struct dealing *job, enum way *way)
{
    struct sighting own = {BY_FIRST_RANK, 0, file_stamp(job->path)};
    if (own.stamp != 0)
        with_file(job->path, sight, &own);
    struct sighting first = own;
    TRY(ranks_broadcast(job->ranks, &first, sizeof first, 0));
    bool differs = first.way != own.way || first.size != own.size || first.stamp != own.stamp;
    TRY(ranks_any(job->ranks, &differs));
    *way = differs ? BY_FIRST_RANK : (enum way)own.way;
    return STARCG_OK;
}

static starcg_status read_mapped(struct input *input, void *context)
{
    struct dealing *const job = context;
    return read_petsc(input, job->request, &job->contents);
}

static starcg_status read_entries(struct dealing *job)
{
    enum way way = BY_FIRST_RANK;
    struct entry_sink sink = {.take = entry_buffer_batch, .context = &job->entry_buffer};
    TRY(choose_way(job, &way));
    if (way != BY_FIRST_RANK)
        return way == BY_ROW_RANGE ? with_mapped_file(job->path, read_mapped, job)
                                   : read_path(job->path, job->request, &job->contents);
    if (rank_of(job->ranks) > 0)
        return entry_buffer_receive(&job->entry_buffer);
    TRY(read_path(job->path, (struct request){job->request.options, A_MATRIX, &sink, WHOLE}, &job->contents));
    job->summary.shift = sink.shift;
    return entry_buffer_close(&job->entry_buffer);
}

static starcg_status summarise(struct dealing *job)
{
    struct contents *const contents = &job->contents;
    const struct triplets *const entries = &contents->entries;
    struct summary *const summary = &job->summary;
    if (contents->dense != NULL)
        TRY(array_to_entries(contents->dense, &contents->entries));
    *summary = (struct summary){entries->rows,  entries->cols,     entries->parts,        (int32_t)entries->mirror,
                                summary->shift, contents->pattern, contents->rhs != NULL, 0};
    TRY(ranks_broadcast(job->ranks, summary, sizeof *summary, 0));
    int64_t count = contents->dense != NULL ? entries->rows * entries->cols : entries->count;
    for (int64_t i = 0; i < job->entry_buffer.count; i++)
        count += job->entry_buffer.parts[i].count;
    TRY(ranks_sum(job->ranks, &count));
    TRY(check_backed(file_title(job->path), summary->rows, count));
    if (summary->rows != summary->cols)
        return FAIL(STARCG_INVALID, "the matrix is %" PRId64 " x %" PRId64 ", but CG needs a square one", summary->rows,
                    summary->cols);
    const struct range rows = share_of_rows(job->request.share, summary->rows);
    return ranks_cut(job->ranks, rows.end - rows.begin, &job->cuts);
}

/* ---- Sorting ---- */

/* It travels with only as many parts as the matrix has. */
struct posted {
    struct position at;
    double value[2];
};

static size_t posted_size(const struct dealing *job)
{
    return offsetof(struct posted, value) + (size_t)job->summary.parts * sizeof(double);
}

struct posting {
    const struct dealing *job;
    const struct triplets *entries;
    int32_t shift;
};

static void put_entries(const void *context, const struct parcels *parcels)
{
    const struct posting *const posting = context;
    const struct dealing *const job = posting->job;
    const struct triplets *const entries = posting->entries;
    for (int64_t i = 0; i < entries->count; i++) {
        struct posted entry = {
            {entries->positions[i].row - posting->shift, entries->positions[i].column - posting->shift}, {1, 0}};
        const int32_t of_row = owner_of(job->ranks, job->cuts, entry.at.row),
                      of_column = owner_of(job->ranks, job->cuts, entry.at.column);
        for (int32_t part = 0; part < entries->parts; part++)
            entry.value[part] = entries->values[i * entries->parts + part];
        parcels_put(parcels, of_row, &entry, posted_size(job));
        if (of_column != of_row)
            parcels_put(parcels, of_column, &entry, posted_size(job));
    }
}

/* Empties the entries. */
static starcg_status post_entries(struct dealing *job, struct triplets *entries, int32_t shift)
{
    struct parcels in;
    starcg_status status =
        ranks_deliver(job->ranks, put_entries, &(struct posting){job, entries, shift}, posted_size(job), &in);
    triplets_free(entries);
    *entries = (struct triplets){0};
    for (int64_t i = 0; status == STARCG_OK && i < in.starts[rank_count(job->ranks)]; i++) {
        struct posted entry = {{0, 0}, {0, 0}};
        memcpy(&entry, (const char *)in.items + (size_t)i * posted_size(job), posted_size(job));
        status =
            triplets_add(&job->own, entry.at.row, entry.at.column, (starcg_scalar){entry.value[0], entry.value[1]});
    }
    parcels_free(&in);
    return status;
}

static starcg_status number_locally(struct dealing *job)
{
    struct triplets *const own = &job->own;
    struct index_list foreign = {0};
    for (int64_t i = 0; i < own->count; i++) {
        list_if_foreign(&foreign, job->ranks, job->cuts, own->positions[i].row);
        list_if_foreign(&foreign, job->ranks, job->cuts, own->positions[i].column);
    }
    TRY(index_map_create(job->ranks, job->cuts, foreign, 1, &job->map));
    for (int64_t i = 0; i < own->count; i++)
        own->positions[i] = (struct position){(int32_t)local_index(&job->map, own->positions[i].row),
                                              (int32_t)local_index(&job->map, own->positions[i].column)};
    own->rows = own->cols = job->map.count;
    return STARCG_OK;
}

static starcg_status distribution(struct dealing *job, starcg_matrix **matrix)
{
    TRY(read_entries(job));
    TRY(summarise(job));
    job->own = (struct triplets){.parts = job->summary.parts, .mirror = (enum mirror)job->summary.mirror};
    TRY(post_entries(job, &job->contents.entries, 0));
    for (int64_t i = 0; i < job->entry_buffer.count; i++)
        TRY(post_entries(job, &job->entry_buffer.parts[i], job->summary.shift));
    TRY(number_locally(job));
    TRY(settle_triangle(file_title(job->path), (enum triangle_choice)job->request.options->triangle, &job->map,
                        &job->own));
    struct csr csr;
    TRY(assemble_csr(&job->own, &csr));
    TRY(matrix_create(csr, matrix));
    (*matrix)->attachments.pattern = job->summary.pattern;
    TRY(distribute_with_map(&job->map, *matrix));
    return job->summary.has_rhs
               ? array_distribute(job->ranks, job->contents.rhs, own_rows(*matrix), &(*matrix)->attachments.rhs)
               : STARCG_OK;
}

starcg_status distribute_file(starcg_ranks *ranks, const char *path, const starcg_options *options, struct share share,
                              starcg_matrix **matrix)
{
    struct dealing job = {
        .ranks = ranks, .path = path, .request = {options, A_MATRIX, NULL, share}, .entry_buffer.ranks = ranks};
    const starcg_status status = distribution(&job, matrix);
    contents_free(&job.contents);
    entry_buffer_free(&job.entry_buffer);
    free(job.cuts);
    triplets_free(&job.own);
    index_map_free(&job.map);
    return status;
}
