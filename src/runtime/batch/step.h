/* A step: a codelet, its handles and its arguments. Algorithms are written as steps; a task builder turns them into
 * tasks. */
#ifndef STARCG_RUNTIME_BATCH_STEP_H
#define STARCG_RUNTIME_BATCH_STEP_H

#include <starpu.h>
#include <stdbool.h>

enum { STEP_BUFFERS = 20, STEP_ARGUMENT_BYTES = 256 };

struct step;

/* What the batch layer may do to a method's steps, once it has checked their operands. None changes a bit. */
enum rewrite {
    REWRITE_PRECONDITIONER, /* a diagonal preconditioner is applied by the steps that read its result */
    REWRITE_REDUCTION,      /* a kernel that sums a total also runs the scalar recurrences */
    REWRITE_LOOP,           /* many iterations are one cooperative kernel */
    REWRITES
};

/* y = w x, with real weights w or, for NULL, w = 1. */
struct scaling {
    starpu_data_handle_t x, weights, y;
};

/* May fold `step` into the one before it in a batch; says whether it did. */
typedef bool fuse_function(struct step *previous, const struct step *step);

/* May have the step read x and the weights in place of y; says whether it did. */
typedef bool absorb_function(struct step *step, const struct scaling *scaling);

/* Steps are compared as bytes, so build one from zeroed memory. */
struct step {
    struct starpu_codelet *codelet;
    fuse_function *fuse;     /* or NULL */
    absorb_function *absorb; /* or NULL */
    int32_t buffer_count;
    int32_t streamed; /* so many of the last buffers are read or written in full, and count as memory traffic */
    int32_t argument_bytes;
    uint32_t where;    /* narrows the codelet's, for a step that is submitted alone; else 0 */
    uint32_t rewrites; /* a bit for each that has been applied to it */
    struct step_place {
        int32_t block;
        int32_t share; /* of a parallel task; one worker runs all steps of a share's stage */
        int32_t stage; /* the shares of a stage may run at the same time */
        int32_t turn;  /* its iteration, counted from that of its batch's first step */
    } place;
    struct starpu_data_descr buffers[STEP_BUFFERS];
    _Alignas(16) unsigned char argument[STEP_ARGUMENT_BYTES];
};

/* Whether it uses the handle in one of these modes. */
static inline bool step_uses(const struct step *step, starpu_data_handle_t handle, enum starpu_data_access_mode modes)
{
    for (int32_t i = 0; i < step->buffer_count; i++)
        if (step->buffers[i].handle == handle && step->buffers[i].mode & modes)
            return true;
    return false;
}

static inline void step_add_buffer(struct step *step, struct starpu_data_descr buffer)
{
    step->buffers[step->buffer_count].handle = buffer.handle;
    step->buffers[step->buffer_count++].mode = buffer.mode;
}

static inline const char *codelet_name(const struct starpu_codelet *codelet)
{
    return codelet->name != NULL ? codelet->name : "unnamed";
}

/* STARPU_CPU and STARPU_CUDA, for those that the codelet implements. */
static inline uint32_t codelet_devices(const struct starpu_codelet *codelet)
{
    const uint32_t implemented = (codelet->cpu_funcs[0] ? STARPU_CPU : 0) | (codelet->cuda_funcs[0] ? STARPU_CUDA : 0);
    return codelet->where != 0 ? implemented & codelet->where : implemented;
}

/* After a restart with fewer workers, StarPU may give a sequential task to a group of them, and each would run it. */
static inline bool is_spare_worker(void)
{
    return starpu_combined_worker_get_rank() > 0;
}

static inline uint32_t running_devices(void)
{
    return (starpu_cpu_worker_get_count() > 0 ? STARPU_CPU : 0) |
           (starpu_cuda_worker_get_count() > 0 ? STARPU_CUDA : 0);
}

static inline uint32_t worker_device(int32_t worker)
{
    return starpu_worker_get_type(worker) == STARPU_CUDA_WORKER ? STARPU_CUDA : STARPU_CPU;
}

#endif
