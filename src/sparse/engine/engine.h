/* An engine runs the passes of kernel/setup/ on one device: all CPU cores, or a GPU. It owns an arena of memory, which
 * engine_free releases at once. Errors are sticky: after the first, which `status` keeps, every call does nothing and
 * gives null or zero. */
#ifndef STARCG_SPARSE_ENGINE_ENGINE_H
#define STARCG_SPARSE_ENGINE_ENGINE_H

#include "kernel/setup/passes.h"
#include "sparse/csr.h"

struct engine;

struct engine_functions {
    void *(*allocate)(size_t bytes, bool zeroed); /* NULL if there is no room */
    void (*release)(void *memory);
    void (*copy)(struct engine *engine, void *to, const void *from, size_t bytes, bool from_host);
    void (*wait)(struct engine *engine);
    void (*run)(const struct engine *engine, enum pass pass, const void *call, int64_t count);
    void (*scan)(struct engine *engine, int64_t *lengths, int64_t count);
    struct rows (*adjoint)(struct engine *engine, const struct rows *rows);
    struct rows (*galerkin)(struct engine *engine, const struct galerkin *call);
};

struct engine {
    const struct engine_functions *does;
    int32_t gpu; /* the CUDA device; negative for the CPU */
    void *previous_context;
    int32_t worker; /* StarPU's, whose tasks may run on that GPU; negative for none */
    int64_t grain;  /* the most items of a pass that a core takes at a time */
    int64_t work;   /* about the entries that a pass reads, so that long rows are shared out finely; 0 if unknown */
    double room;    /* the bytes that it may still allocate */
    starcg_status status;
    struct holding *holdings;
    int64_t count, capacity;
};

struct engine engine_on_cores(void);

/* Makes the GPU this thread's current device until engine_close. */
struct engine engine_on_gpu(int32_t gpu, double room);

/* The same for the GPU of one of StarPU's workers. */
struct engine engine_on_worker(int32_t worker, double room);

/* Waits for the engine's work, frees its arena, and gives its status. */
starcg_status engine_close(struct engine *engine);

/* Waits for the passes so far. */
void engine_wait(struct engine *engine);

/* Calls a function that works with the engine, and never with StarPU: in a task, if the engine has a worker. */
void engine_do(struct engine *engine, void (*function)(struct engine *engine, void *context), void *context);

static inline bool engine_works(const struct engine *engine)
{
    return engine->status == STARCG_OK;
}

/* Records a status, unless a failure is already recorded. */
void engine_fail(struct engine *engine, starcg_status status);

enum { ENGINE_SLACK = 64 };

/* Allocates from the arena. The memory is uninitialised, and ENGINE_SLACK bytes beyond its end may be read. */
void *engine_take(struct engine *engine, int64_t count, size_t size);

/* The same, zeroed. On the cores, pages that are never written cost nothing. */
void *engine_take_zeroed(struct engine *engine, int64_t count, size_t size);

/* Returns memory to the arena for reuse. A pointer from elsewhere is ignored. */
void engine_give(struct engine *engine, const void *memory);
void engine_give_rows(struct engine *engine, const struct rows *rows);

/* On the cores, frees what has been returned to the arena. That lowers the peak before memory is taken elsewhere. */
void engine_trim(struct engine *engine);

/* Allocates exactly `bytes` outside the arena. The caller releases them. */
void *engine_take_for_good(struct engine *engine, size_t bytes);

void engine_free(struct engine *engine);

/* Makes host memory available to the engine: a CPU engine uses it in place, and a GPU engine gets a copy. */
void *engine_import(struct engine *engine, const void *host, int64_t count, size_t size);
struct rows engine_import_rows(struct engine *engine, const struct csr *matrix, double scale);

/* Makes the engine's memory available to the host. A GPU's data are copied into the arena of `host`, a CPU engine,
 * which also records any failure. */
void *engine_export(struct engine *engine, struct engine *host, const void *memory, int64_t count, size_t size);
struct csr engine_export_rows(struct engine *engine, struct engine *host, const struct rows *rows);

void engine_copy_in(struct engine *engine, void *to, const void *from, size_t bytes);
void engine_copy_out(struct engine *engine, void *to, const void *from, size_t bytes);

void engine_run(struct engine *engine, enum pass pass, const void *call, int64_t count);

/* Exclusive prefix sum in place: turns `count` lengths into starts. It appends the total, and gives it. */
int64_t engine_scan(struct engine *engine, int64_t *lengths, int64_t count);

/* The same without waiting for the total. */
void engine_prefix_sum(struct engine *engine, int64_t *lengths, int64_t count);

/* The sum or the maximum of an array. The order of operations depends only on `count`, so all devices give the same
 * bits. */
double engine_fold(struct engine *engine, const double *numbers, int64_t count, bool largest);

/* The same for up to FOLD_LANES arrays that follow each other, with one wait for the device. */
void engine_fold_each(struct engine *engine, struct folding call, int64_t arrays, double *totals);

/* A CSR matrix is built in two steps. The first allocates the starts, in which the caller stores the row lengths. The
 * second scans them, and allocates the entries. */
struct rows engine_start_rows(struct engine *engine, int64_t count, int64_t cols, int32_t parts);
void engine_size_rows(struct engine *engine, struct rows *rows);

/* The conjugate transpose. */
struct rows engine_adjoint(struct engine *engine, const struct rows *rows);

/* The Galerkin product R A P. The result has no rows if it would exceed call->most_entries. */
struct rows engine_galerkin(struct engine *engine, const struct galerkin *call);

/* Sorts each row by column, and keeps the order of equal ones. It releases `rows`. */
struct rows engine_sort_rows(struct engine *engine, const struct rows *rows);

/* The product a b. Its time and memory are linear in the number of terms, however these are spread over the rows. */
struct rows engine_sorted_product(struct engine *engine, const struct rows *a, const struct rows *b);

/* The CPU engine's Galerkin product, in galerkin.c. */
struct rows galerkin_on_cores(struct engine *engine, const struct galerkin *call);

#endif
