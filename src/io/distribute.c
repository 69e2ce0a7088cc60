/* Distributed reading has two phases. First the ranks obtain the entries in an arbitrary split: each reads a share of a
 * binary file, or rank 0 reads a text file and scatters it. Then every entry is sent to the owners of its row and of
 * its column. The file's order is kept, so mirroring and the sums of duplicates give the same bits as in one
 * process. */
#include "io/distribute.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/entry_buffer.h"
#include "io/finish.h"
#include "io/formats/npz.h"
#include "io/recognise.h"
#include "sparse/distribute_array.h"

enum { ARRAYS = 3 };

/* The attached arrays that a file may give, each with a row for each row of the matrix. */
static starcg_array **attached_array(struct attachments *attached, int32_t index)
{
    return index == 0 ? &attached->rhs : index == 1 ? &attached->unknowns : &attached->near_nullspace;
}

/* What rank 0 broadcasts about the file. */
struct summary {
    int64_t rows, cols;
    int32_t parts, mirror, shift;
    bool has_array[ARRAYS];
    struct attachments attached; /* without the arrays */
};

struct distributed_read {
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

struct file_identity {
    int64_t way, size, stamp;
};

static starcg_status identify_file(struct input *input, void *context)
{
    struct file_identity *const own = context;
    struct span head;
    TRY(input_peek(input, HEAD_BYTES, &head));
    own->way = is_petsc(head) ? BY_ROW_RANGE : is_npz(head) ? BY_ENTRY_RANGE : BY_FIRST_RANK;
    own->size = input->size;
    return STARCG_OK;
}

/* The ranks read in parallel only if all see the same format, size and modification time. */
static starcg_status choose_way(const struct distributed_read *job, enum way *way)
{
    struct file_identity own = {BY_FIRST_RANK, 0, file_stamp(job->path)};
    if (own.stamp != 0)
        with_file(job->path, identify_file, &own);
    struct file_identity first = own;
    TRY(ranks_broadcast(job->ranks, &first, sizeof first, 0));
    bool differs = first.way != own.way || first.size != own.size || first.stamp != own.stamp;
    TRY(ranks_any(job->ranks, &differs));
    *way = differs ? BY_FIRST_RANK : (enum way)own.way;
    return STARCG_OK;
}

static starcg_status read_mapped(struct input *input, void *context)
{
    struct distributed_read *const job = context;
    return read_petsc(input, job->request, &job->contents);
}

static starcg_status read_entries(struct distributed_read *job)
{
    enum way way = BY_FIRST_RANK;
    struct entry_sink sink = {.take = entry_buffer_batch, .context = &job->entry_buffer};
    TRY(choose_way(job, &way));
    if (way != BY_FIRST_RANK)
        return way == BY_ROW_RANGE ? with_mapped_file(job->path, read_mapped, job)
                                   : read_path(job->path, job->request, &job->contents);
    if (rank_of(job->ranks) > 0)
        return entry_buffer_receive(&job->entry_buffer);
    TRY(read_path(job->path,
                  (struct request){.options = job->request.options, .rows = A_MATRIX, .sink = &sink, .share = WHOLE},
                  &job->contents));
    job->summary.shift = sink.shift;
    return entry_buffer_close(&job->entry_buffer);
}

static starcg_status summarise(struct distributed_read *job)
{
    struct contents *const contents = &job->contents;
    const struct triplets *const entries = &contents->entries;
    struct summary *const summary = &job->summary;
    if (contents->dense != NULL)
        TRY(array_to_entries(contents->dense, &contents->entries));
    *summary = (struct summary){entries->rows,  entries->cols, entries->parts,    (int32_t)entries->mirror,
                                summary->shift, {0},           contents->attached};
    for (int32_t i = 0; i < ARRAYS; i++) {
        summary->has_array[i] = *attached_array(&summary->attached, i) != NULL;
        *attached_array(&summary->attached, i) = NULL;
    }
    TRY(ranks_broadcast(job->ranks, summary, sizeof *summary, 0));
    int64_t count = contents->dense != NULL ? entries->rows * entries->cols : entries->count;
    for (int64_t i = 0; i < job->entry_buffer.count; i++)
        count += job->entry_buffer.parts[i].count;
    TRY(ranks_sum(job->ranks, &count));
    TRY(check_backed(file_title(job->path), summary->rows, count));
    if (summary->rows != summary->cols)
        return FAIL(STARCG_INVALID, "the matrix is %" PRId64 " x %" PRId64 ", but CG needs a square one", summary->rows,
                    summary->cols);
    struct share share = job->request.share;
    share.node_size =
        job->request.options->node_size > 0 ? share.node_size : (int32_t)max64(summary->attached.node_size, 1);
    const struct range rows = share_of_rows(share, summary->rows);
    return ranks_cut(job->ranks, rows.end - rows.begin, &job->cuts);
}

/* ---- Redistribution ---- */

/* An entry in a message. The imaginary part is sent only if the matrix is complex. */
struct sent_entry {
    struct position at;
    double value[2];
};

static size_t sent_entry_size(const struct distributed_read *job)
{
    return offsetof(struct sent_entry, value) + (size_t)job->summary.parts * sizeof(double);
}

struct sending {
    const struct distributed_read *job;
    const struct triplets *entries;
    int32_t shift;
};

static void put_entries(const void *context, const struct parcels *parcels)
{
    const struct sending *const sending = context;
    const struct distributed_read *const job = sending->job;
    const struct triplets *const entries = sending->entries;
    for (int64_t i = 0; i < entries->count; i++) {
        struct sent_entry entry = {
            {entries->positions[i].row - sending->shift, entries->positions[i].column - sending->shift}, {1, 0}};
        const int32_t of_row = owner_of(job->ranks, job->cuts, entry.at.row),
                      of_column = owner_of(job->ranks, job->cuts, entry.at.column);
        for (int32_t part = 0; part < entries->parts; part++)
            entry.value[part] = entries->values[i * entries->parts + part];
        parcels_put(parcels, of_row, &entry, sent_entry_size(job));
        if (of_column != of_row)
            parcels_put(parcels, of_column, &entry, sent_entry_size(job));
    }
}

/* Sends the entries to their owners, and frees them. Received entries are appended to job->own. */
static starcg_status send_entries(struct distributed_read *job, struct triplets *entries, int32_t shift)
{
    struct parcels in;
    starcg_status status =
        ranks_deliver(job->ranks, put_entries, &(struct sending){job, entries, shift}, sent_entry_size(job), &in);
    triplets_free(entries);
    *entries = (struct triplets){0};
    for (int64_t i = 0; status == STARCG_OK && i < in.starts[rank_count(job->ranks)]; i++) {
        struct sent_entry entry = {{0, 0}, {0, 0}};
        memcpy(&entry, (const char *)in.items + (size_t)i * sent_entry_size(job), sent_entry_size(job));
        status =
            triplets_add(&job->own, entry.at.row, entry.at.column, (starcg_scalar){entry.value[0], entry.value[1]});
    }
    parcels_free(&in);
    return status;
}

static starcg_status number_locally(struct distributed_read *job)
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

static starcg_status read_and_distribute(struct distributed_read *job, starcg_matrix **matrix)
{
    TRY(read_entries(job));
    TRY(summarise(job));
    job->own = (struct triplets){.parts = job->summary.parts, .mirror = (enum mirror)job->summary.mirror};
    TRY(send_entries(job, &job->contents.entries, 0));
    for (int64_t i = 0; i < job->entry_buffer.count; i++)
        TRY(send_entries(job, &job->entry_buffer.parts[i], job->summary.shift));
    TRY(number_locally(job));
    TRY(settle_triangle(file_title(job->path), (enum triangle_choice)job->request.options->triangle, &job->map,
                        &job->own));
    struct csr csr;
    TRY(assemble_csr(&job->own, &csr));
    TRY(matrix_create(csr, matrix));
    (*matrix)->attachments = job->summary.attached;
    TRY(distribute_with_map(&job->map, *matrix));
    for (int32_t i = 0; i < ARRAYS; i++)
        if (job->summary.has_array[i])
            TRY(array_distribute(job->ranks, *attached_array(&job->contents.attached, i), own_rows(*matrix),
                                 attached_array(&(*matrix)->attachments, i)));
    return STARCG_OK;
}

starcg_status distribute_file(starcg_ranks *ranks, const char *path, const starcg_options *options, struct share share,
                              starcg_matrix **matrix)
{
    struct distributed_read job = {.ranks = ranks,
                                   .path = path,
                                   .request = {.options = options, .rows = A_MATRIX, .share = share},
                                   .entry_buffer.ranks = ranks};
    const starcg_status status = read_and_distribute(&job, matrix);
    contents_free(&job.contents);
    entry_buffer_free(&job.entry_buffer);
    free(job.cuts);
    triplets_free(&job.own);
    index_map_free(&job.map);
    return status;
}
