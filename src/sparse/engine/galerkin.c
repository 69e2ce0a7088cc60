/* The Galerkin product R A P on the CPU, row by row with sparse accumulators (Gustavson, 1978). The rows of a coarse
 * node are computed together, and their part of R A stays in cache instead of being stored. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "sparse/engine/engine.h"

#define INLINE static inline __attribute__((always_inline))

/* Threads take coarse nodes in pieces of at least PIECE_TERMS terms of R A. Each thread gets only a few, so that it
 * touches few pages of its accumulator. Up to RANKED keys are sorted by rank counting. */
enum { PIECE_TERMS = 1 << 16, PIECES_PER_THREAD = 4, FEWEST_PIECES = 16, RANKED = 192 };

/* A sparse accumulator: `width` doubles for each key, and a list of the keys in use. Each thread has its own, and
 * touches only the pages near its pieces. */
struct accumulator {
    double *sums;
    bool *listed;
    int32_t *keys;
    int64_t used;
};

struct piece {
    int32_t *columns;
    double *values;
    int64_t entries, column_capacity, value_capacity;
};

struct job {
    const struct galerkin *call;
    struct rows coarse;
    struct piece *pieces;
    int64_t nodes, piece_count;
    _Atomic int64_t next, entries;
    _Atomic bool failed;
};

static bool accumulator_create(int64_t keys, int64_t width, struct accumulator *accumulator)
{
    *accumulator =
        (struct accumulator){allocate_zeroed(keys * width, sizeof(double)), allocate_zeroed(keys, sizeof(bool)),
                             allocate_zeroed(keys + 1, sizeof(int32_t)), 0};
    return accumulator->sums != NULL && accumulator->listed != NULL && accumulator->keys != NULL;
}

/* The sums of a key, which is listed if it is new. It is branch-free, since a new key cannot be predicted. */
INLINE double *sums_of(struct accumulator *accumulator, int64_t key, int64_t width)
{
    accumulator->keys[accumulator->used] = (int32_t)key;
    accumulator->used += !accumulator->listed[key];
    accumulator->listed[key] = true;
    return accumulator->sums + key * width;
}

INLINE void clear(struct accumulator *accumulator, int64_t width)
{
    for (const int32_t *key = accumulator->keys; key < accumulator->keys + accumulator->used; key++) {
        accumulator->listed[*key] = false;
        for (int64_t i = 0; i < width; i++)
            accumulator->sums[*key * width + i] = 0;
    }
    accumulator->used = 0;
}

/* sums += factor numbers. */
INLINE void add_multiple(double *restrict sums, starcg_scalar factor, const double *restrict numbers, int32_t count,
                         int32_t parts)
{
    for (int32_t i = 0; i < count; i++)
        set_number(sums, i, parts, add_product(number_at(sums, i, parts), factor, number_at(numbers, i, parts), parts));
}

INLINE void prefetch_row(const struct rows *rows, int64_t row, int32_t parts)
{
    __builtin_prefetch(rows->columns + rows->starts[row]);
    __builtin_prefetch(rows->values + rows->starts[row] * parts);
    __builtin_prefetch(rows->values + rows->starts[row + 1] * parts - 1);
}

/* Accumulates the coarse node's rows of R A, keyed by fine column. */
INLINE void restrict_rows(const struct galerkin *call, int64_t node, struct accumulator *fine, int32_t run,
                          int32_t parts)
{
    const struct rows a = call->a, r = call->r;
    const int64_t first = r.starts[node * run], length = r.starts[node * run + 1] - first, width = (int64_t)run * parts;
    for (int64_t at = first; at < first + length; at++)
        prefetch_row(&a, r.columns[at], parts);
    struct accumulator accumulator = *fine;
    double factors[2 * MAX_NULLSPACE] = {0};
    for (int64_t at = first; at < first + length; at++) {
        for (int32_t i = 0; i < run; i++)
            set_number(factors, i, parts, number_times(a.scale, number_at(r.values, at + i * length, parts)));
        for (int64_t from = a.starts[r.columns[at]], end = a.starts[r.columns[at] + 1]; from < end; from++)
            add_multiple(sums_of(&accumulator, a.columns[from], width), number_at(a.values, from, parts), factors, run,
                         parts);
    }
    *fine = accumulator;
}

/* In scalar problems the rows of P are so short that each loop exit would be mispredicted. So the terms are first
 * gathered in one buffer, by copies of a fixed length, and then accumulated in one loop. */
INLINE void add_scalar_terms(const struct rows *p, const struct accumulator *fine, struct accumulator *coarse)
{
    enum { COPIED = 4, TERMS = 1024 };
    int32_t keys[TERMS + MAX_CANDIDATES + COPIED];
    double terms[TERMS + MAX_CANDIDATES + COPIED];
    for (const int32_t *row = fine->keys, *const end = row + fine->used; row < end;) {
        int64_t count = 0;
        for (; row < end && count < TERMS; row++) {
            const int64_t first = p->starts[*row], length = p->starts[*row + 1] - first;
            const double factor = fine->sums[*row];
            for (int64_t done = 0; done < length; done += COPIED) {
                memcpy(keys + count + done, p->columns + first + done, COPIED * sizeof *keys);
                for (int64_t i = done; i < done + COPIED; i++)
                    terms[count + i] = factor * p->values[first + i];
            }
            count += length;
        }
        for (int64_t i = 0; i < count; i++)
            *sums_of(coarse, keys[i], 1) += terms[i]; /* NOLINT(clang-analyzer-core.*): the copies cover the count */
    }
}

/* Multiplies those rows of R A by P, keyed by coarse node. */
INLINE void prolong_rows(const struct galerkin *call, const struct accumulator *fine, struct accumulator *coarse,
                         int32_t run, int32_t parts)
{
    const struct rows p = call->p;
    const int64_t width = (int64_t)run * parts;
    const int32_t *const end = fine->keys + fine->used;
    struct accumulator accumulator = *coarse;
    for (const int32_t *row = fine->keys; row < end; row++)
        prefetch_row(&p, *row, parts);
    if (width == 1)
        add_scalar_terms(&p, fine, &accumulator);
    for (const int32_t *row = fine->keys; width > 1 && row < end; row++)
        for (int64_t at = p.starts[*row]; at < p.starts[*row + 1]; at += run) {
            double *const block = sums_of(&accumulator, p.columns[at] / run, run * width);
            for (int32_t i = 0; i < run; i++)
                add_multiple(block + i * width, number_at(fine->sums + *row * width, i, parts), p.values + at * parts,
                             run, parts);
        }
    *coarse = accumulator;
}

static int ascending(const void *first, const void *second)
{
    return (*(const int32_t *)first > *(const int32_t *)second) - (*(const int32_t *)first < *(const int32_t *)second);
}

/* Sorts distinct keys. A short list is sorted by counting each key's rank, which vectorises. */
static void sort_keys(int32_t *keys, int32_t count)
{
    int32_t sorted[RANKED];
    if (count > RANKED) {
        qsort(keys, (size_t)count, sizeof *keys, ascending);
        return;
    }
    for (int32_t i = 0; i < count; i++) {
        int32_t rank = 0;
        for (int32_t j = 0; j < count; j++)
            rank += keys[j] < keys[i];
        sorted[rank] = keys[i];
    }
    memcpy(keys, sorted, (size_t)count * sizeof *keys);
}

INLINE bool append_rows(struct job *job, int64_t node, struct accumulator *coarse, struct piece *piece, int32_t run,
                        int32_t parts)
{
    const int64_t length = coarse->used * run, entries = piece->entries + length * run,
                  room =
                      max64(entries, job->call->r.entries / job->piece_count); /* a first guess, against many moves */
    if (!reserve(&piece->columns, &piece->column_capacity, room, sizeof(int32_t)) ||
        !reserve(&piece->values, &piece->value_capacity, room * parts, sizeof(double)))
        return false;
    sort_keys(coarse->keys, (int32_t)coarse->used);
    for (int64_t i = 0, at = piece->entries; i < run; i++) {
        job->coarse.starts[node * run + i] = length;
        for (const int32_t *key = coarse->keys; key < coarse->keys + coarse->used; key++)
            for (int32_t j = 0; j < run; j++, at++) {
                piece->columns[at] = *key * run + j;
                set_number(piece->values, at, parts,
                           number_at(coarse->sums, ((int64_t)*key * run + i) * run + j, parts));
            }
    }
    piece->entries = entries;
    return true;
}

INLINE bool make_piece(struct job *job, int64_t piece, struct accumulator *fine, struct accumulator *coarse,
                       int32_t run, int32_t parts)
{
    for (int64_t node = job->nodes * piece / job->piece_count, end = job->nodes * (piece + 1) / job->piece_count;
         node < end && job->pieces[piece].entries <= job->call->most_entries; node++) {
        restrict_rows(job->call, node, fine, run, parts);
        prolong_rows(job->call, fine, coarse, run, parts);
        if (!append_rows(job, node, coarse, &job->pieces[piece], run, parts))
            return false;
        clear(fine, (int64_t)run * parts);
        clear(coarse, (int64_t)run * run * parts);
    }
    return true;
}

/* One thread's loop over pieces. It is specialised for real scalar problems and for real 3-D elasticity. */
static void take_pieces(void *context, int64_t thread, int64_t end)
{
    struct job *const job = context;
    const int32_t run = job->call->run, parts = job->call->a.parts;
    struct accumulator fine, coarse = {0};
    bool made = accumulator_create(job->call->a.cols, (int64_t)run * parts, &fine) &&
                accumulator_create(job->nodes, (int64_t)run * run * parts, &coarse);
    (void)thread, (void)end;
    for (int64_t piece; made && job->entries <= job->call->most_entries && (piece = job->next++) < job->piece_count;) {
        made = parts == 1 && run == 1                  ? make_piece(job, piece, &fine, &coarse, 1, 1)
               : parts == 1 && run == RIGID_BODY_MODES ? make_piece(job, piece, &fine, &coarse, RIGID_BODY_MODES, 1)
                                                       : make_piece(job, piece, &fine, &coarse, run, parts);
        job->entries += job->pieces[piece].entries;
    }
    if (!made)
        job->failed = true;
    void *const arrays[] = {fine.listed, fine.keys, fine.sums, coarse.listed, coarse.keys, coarse.sums};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

static void place_pieces(void *context, int64_t begin, int64_t end)
{
    const struct job *const job = context;
    const struct rows *const coarse = &job->coarse;
    for (const struct piece *piece = job->pieces + begin; piece < job->pieces + end; piece++) {
        const int64_t at = coarse->starts[job->nodes * (piece - job->pieces) / job->piece_count * job->call->run];
        if (piece->entries == 0)
            continue;
        memcpy(coarse->columns + at, piece->columns, (size_t)piece->entries * sizeof(int32_t));
        memcpy(coarse->values + at * coarse->parts, piece->values,
               (size_t)(piece->entries * coarse->parts) * sizeof(double));
    }
}

struct rows galerkin_on_cores(struct engine *engine, const struct galerkin *call)
{
    const int64_t terms = call->r.entries * divide_up(call->a.entries, max64(call->a.count, 1));
    struct job job = {.call = call,
                      .coarse = engine_start_rows(engine, call->r.count, call->p.cols, call->a.parts),
                      .nodes = call->r.count / call->run,
                      .piece_count = min64(1 + terms / PIECE_TERMS,
                                           max64(FEWEST_PIECES, (int64_t)PIECES_PER_THREAD * parallel_threads()))};
    job.pieces = engine_works(engine) ? allocate_zeroed(job.piece_count, sizeof *job.pieces) : NULL;
    if (job.pieces != NULL)
        parallel_for(min64(parallel_threads(), job.piece_count), 1, take_pieces, &job);
    if (job.pieces == NULL || job.failed)
        engine_fail(engine, FAIL(STARCG_NO_MEMORY, "out of memory for a coarse matrix"));
    const bool fits = job.entries <= call->most_entries;
    if (fits)
        engine_size_rows(engine, &job.coarse);
    if (fits && job.pieces != NULL && engine_works(engine))
        parallel_for(job.piece_count, 1, place_pieces, &job);
    for (int64_t i = 0; job.pieces != NULL && i < job.piece_count; i++) {
        free(job.pieces[i].columns);
        free(job.pieces[i].values);
    }
    free(job.pieces);
    job.coarse.count = fits ? job.coarse.count : 0;
    return job.coarse;
}
