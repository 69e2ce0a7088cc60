/* What every file in this folder is made of. */
#ifndef STARCG_CODELETS_DEFINE_H
#define STARCG_CODELETS_DEFINE_H

#include "codelets/check.h"
#include "codelets/codelets.h"
#include "cpu/level.h"
#include "cuda/device.h"
#include "runtime/sched/model.h"
#include "runtime/starpu/runtime.h"

/* The first member of every argument struct. Arguments are compared as bytes, so none has padding. */
struct frame {
    struct shape shape;
    uint32_t present; /* a bit for each operand that is not a null handle */
    int32_t height;   /* of a step's sums; -1 if it makes none */
    enum cg_rule rule;
    int32_t unused;
};

/* A step that makes sums has these as its first operands. */
enum { SUM_STATE, SUM_ROOTS, SUM_WORK, SUM_OPERANDS };
#define SUM_OPERANDS_OF(sums)                                                                                          \
    {(sums).state, STARPU_R}, {(sums).roots, STARPU_W},                                                                \
    {                                                                                                                  \
        (sums).work, STARPU_RW                                                                                         \
    }

static inline struct frame frame_of(struct step_target target)
{
    return (struct frame){.shape = target.shape, .height = -1};
}

static inline struct frame frame_with_sums(struct step_target target, struct sum_handles sums)
{
    return (struct frame){.shape = target.shape, .height = sums.roots != NULL ? sums.height : -1};
}

void make_step(struct step *step, struct starpu_codelet *codelet, const struct frame *argument, size_t argument_bytes,
               const struct starpu_data_descr *operands, int32_t count);

/* Gives the step to the site's plan, or submits it at once. */
void send_step(struct step_target target, const struct step *step);

/* Makes the step and sends it, unless it has no rows. */
void add_step(struct step_target target, struct starpu_codelet *codelet, const struct frame *argument,
              size_t argument_bytes, const struct starpu_data_descr *operands, int32_t count);

#define COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof *(array)))

/* Inside a codelet: an operand's elements, or NULL if it was left out. */
void *operand_data(void *buffers[], const struct frame *frame, int32_t operand);

/* Likewise from element `first` on, for elements of the frame's type. */
void *operand_from(void *buffers[], const struct frame *frame, int32_t operand, int64_t first);

/* Likewise their number, or 0. */
int64_t operand_length(void *buffers[], const struct frame *frame, int32_t operand);

struct sum_target sum_target_of(void *buffers[], const struct frame *frame);

#define KERNEL_ROW(name, level)                                                                                        \
    {                                                                                                                  \
        cpu_##name##_##level##_s, cpu_##name##_##level##_d, cpu_##name##_##level##_c, cpu_##name##_##level##_z         \
    }

#ifdef HAVE_X86_KERNELS
#define KERNEL_TABLE(name)                                                                                             \
    {                                                                                                                  \
        KERNEL_ROW(name, portable), KERNEL_ROW(name, avx2), KERNEL_ROW(name, avx512)                                   \
    }
#else
#define KERNEL_TABLE(name)                                                                                             \
    {                                                                                                                  \
        KERNEL_ROW(name, portable)                                                                                     \
    }
#endif

#if WITH_CUDA
#define CUDA_WRAPPER(name)                                                                                             \
    static void run_on_gpu(void *buffers[], void *argument)                                                            \
    {                                                                                                                  \
        const struct name##_call call = make_call(buffers, argument);                                                  \
        cuda_##name(&call, starpu_cuda_get_local_stream());                                                            \
        runtime_report_fault(gpu_take_error());                                                                        \
    }
#define CUDA_MEMBERS .cuda_funcs = {run_on_gpu}, .cuda_flags = {STARPU_CUDA_ASYNC},
#else
#define CUDA_WRAPPER(name)
#define CUDA_MEMBERS
#endif

/* Defines `codelet`, with its two wrappers and its performance model, from the file's
 * `struct NAME_call make_call(void *buffers[], const ARGUMENT *argument)`. */
#define DEFINE_CODELET(operation)                                                                                      \
    static void run_on_cpu(void *buffers[], void *argument)                                                            \
    {                                                                                                                  \
        static void (*const kernels[][TYPE_COUNT])(const struct operation##_call *) = KERNEL_TABLE(operation);         \
        const struct operation##_call call = make_call(buffers, argument);                                             \
        if (!is_spare_worker())                                                                                        \
            kernels[simd_level()][call.shape.type](&call);                                                             \
    }                                                                                                                  \
    CUDA_WRAPPER(operation)                                                                                            \
    static struct starpu_perfmodel model = MODEL_BY_SIZE("starcg_" #operation);                                        \
    static struct starpu_codelet codelet = {.name = "starcg_" #operation,                                              \
                                            .model = &model,                                                           \
                                            .nbuffers = STARPU_VARIABLE_NBUFFERS,                                      \
                                            .cpu_funcs = {run_on_cpu},                                                 \
                                            CUDA_MEMBERS}

/* For a kernel that takes the place of several steps: gives the step's call, if it is one of this operation. */
#define CALL_READER(operation)                                                                                         \
    bool read_##operation##_call(const struct step *step, void *buffers[], struct operation##_call *call)

#define DEFINE_CALL_READER(operation)                                                                                  \
    CALL_READER(operation)                                                                                             \
    {                                                                                                                  \
        if (step->codelet == &codelet)                                                                                 \
            *call = make_call(buffers, (const void *)step->argument);                                                  \
        return step->codelet == &codelet;                                                                              \
    }                                                                                                                  \
    CALL_READER(operation)

CALL_READER(spmv);
CALL_READER(update_direction);
CALL_READER(update_residual);

/* Temporary memory for one task, or NULL for none. Give it up with drop_scratch once the task is submitted. Pass it as
 * STARPU_W: StarPU 1.3 leaks a little for each STARPU_SCRATCH handle. */
starpu_data_handle_t make_scratch(int64_t count, size_t size);
void drop_scratch(starpu_data_handle_t scratch);

#endif
