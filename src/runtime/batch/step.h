/* A step: a codelet, its handles and its arguments. Algorithms are written as steps; a plan turns them into tasks. */
#ifndef STARCG_RUNTIME_BATCH_STEP_H
#define STARCG_RUNTIME_BATCH_STEP_H

#include <starpu.h>
#include <stdbool.h>

enum { STEP_BUFFERS = 20, STEP_ARGUMENT_BYTES = 256 };

struct step;

/* May fold `step` into the one before it in a batch; says whether it did. */
typedef bool fuse_function(struct step *previous, const struct step *step);

/* Steps are compared as bytes, so build one from zeroed memory. */
struct step {
    struct starpu_codelet *codelet;
    fuse_function *fuse;
    int32_t buffer_count;
    int32_t argument_bytes;
    uint32_t where; /* narrows the codelet's, for a step that is submitted alone; else 0 */
    int32_t member,
        stage; /* in a team: who runs it, and a number that it shares with the steps that may run meanwhile */
    struct starpu_data_descr buffers[STEP_BUFFERS];
    _Alignas(16) unsigned char argument[STEP_ARGUMENT_BYTES];
};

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
