/* The device that builds a hierarchy: all cores, or a GPU. Its memory is freed together. After a failure, which
 * `status` keeps, nothing more is done, and all results are null or zero. */
#ifndef STARCG_PRECOND_AMG_ENGINE_H
#define STARCG_PRECOND_AMG_ENGINE_H

#include "kernel/setup/passes.h"
#include "runtime/data/staged_copy.h"
#include "sparse/csr.h"

struct engine;

struct engine_functions {
    void *(*allocate)(size_t bytes); /* NULL if there is no room */
    void (*release)(void *memory);
    void (*copy)(struct engine *engine, void *to, const void *from, size_t bytes, bool from_host);
    void (*run)(enum pass pass, const void *call, int64_t count);
    void (*scan)(struct engine *engine, int64_t *lengths, int64_t count);
    struct rows (*adjoint)(struct engine *engine, const struct rows *rows);
    struct rows (*galerkin)(struct engine *engine, const struct galerkin *call);
};

struct engine {
    const struct engine_functions *does;
    int32_t gpu; /* its number for CUDA; negative for the cores */
    int32_t previous_gpu;
    struct staging_area *staging;
    double room; /* the bytes that it may still take */
    starcg_status status;
    struct holding *holdings;
    int64_t count, capacity;
};

struct engine engine_on_cores(void);

/* It is this thread's current GPU until it is left, which comes after engine_free. */
struct engine engine_on_gpu(int32_t gpu, double room, struct staging_area *staging);
void engine_wait_for_gpu(struct engine *engine);
void engine_leave_gpu(const struct engine *engine);

static inline bool engine_works(const struct engine *engine)
{
    return engine->status == STARCG_OK;
}

/* Keeps the first failure. */
void engine_fail(struct engine *engine, starcg_status status);

enum { ENGINE_SLACK = 64 };

/* Uninitialised, and followed by ENGINE_SLACK bytes that may be read. */
void *engine_take(struct engine *engine, int64_t count, size_t size);

/* For the engine to use again. Memory that is not its own is left alone. */
void engine_give(struct engine *engine, const void *memory);
void engine_give_rows(struct engine *engine, const struct rows *rows);

/* Fresh memory of just this size, for the caller to release. */
void *engine_take_for_good(struct engine *engine, size_t bytes);

void engine_free(struct engine *engine);

/* Host memory as the engine sees it: the same memory for the cores, else a copy. */
void *engine_import(struct engine *engine, const void *host, int64_t count, size_t size);
struct rows engine_import_rows(struct engine *engine, const struct csr *matrix, double scale);

/* The reverse, with a copy made in `host`, which is on the cores and gets any failure. */
void *engine_export(struct engine *engine, struct engine *host, const void *memory, int64_t count, size_t size);
struct csr engine_export_rows(struct engine *engine, struct engine *host, const struct rows *rows);

void engine_copy_in(struct engine *engine, void *to, const void *from, size_t bytes);
void engine_copy_out(struct engine *engine, void *to, const void *from, size_t bytes);

void engine_run(struct engine *engine, enum pass pass, const void *call, int64_t count);

/* Turns `count` lengths into starts, followed by their total, which it gives. */
int64_t engine_scan(struct engine *engine, int64_t *lengths, int64_t count);

/* The sum or the largest of numbers, in an order that depends on their count alone. */
double engine_fold(struct engine *engine, const double *numbers, int64_t count, bool largest);

/* Rows with starts and no entries yet; and then, once the starts hold lengths, with room for the entries. */
struct rows engine_start_rows(struct engine *engine, int64_t count, int64_t cols, int32_t parts);
void engine_size_rows(struct engine *engine, struct rows *rows);

struct rows engine_adjoint(struct engine *engine, const struct rows *rows);

/* Has no rows if it would have too many entries. */
struct rows engine_galerkin(struct engine *engine, const struct galerkin *call);

/* galerkin.c: the last on the cores. */
struct rows galerkin_on_cores(struct engine *engine, const struct galerkin *call);

#endif
