/* What every file in this folder is made of. */
#ifndef STARCG_CODELETS_DEFINE_H
#define STARCG_CODELETS_DEFINE_H

#include "codelets/check.h"
#include "codelets/codelets.h"
#include "cpu/level.h"
#include "cuda/device.h"
#include "runtime/sched/model.h"

/* The first member of every argument struct. Arguments are compared as bytes, so none has padding. */
struct frame {
    struct shape shape;
    uint32_t present; /* a bit for each operand that is not a null handle */
    int32_t height;   /* of a step's sums; -1 if it makes none */
    struct sum_route route;
};

/* A step on vectors has these as its first operands; one that makes no sums leaves the last two out. */
enum { SUM_SCALARS, SUM_ROOTS, SUM_WORK, SUM_OPERANDS };

/* The first step that fills some roots writes all their slots. */
static inline enum starpu_data_access_mode roots_mode(struct sum_route route)
{
    return memchr(route.sources, (uint8_t)SLOT_KEPT, sizeof route.sources) != NULL ? STARPU_RW : STARPU_W;
}

#define SUM_OPERANDS_OF(sums)                                                                                          \
    {(sums).scalars, STARPU_R}, {(sums).roots, roots_mode((sums).route)},                                              \
    {                                                                                                                  \
        (sums).work, STARPU_RW                                                                                         \
    }

static inline struct frame frame_of(struct step_target target)
{
    return (struct frame){.shape = target.shape, .height = -1};
}

static inline struct frame frame_with_sums(struct step_target target, struct sum_handles sums)
{
    return (struct frame){.shape = target.shape, .height = sums.roots != NULL ? sums.height : -1, .route = sums.route};
}

void make_step(struct step *step, struct starpu_codelet *codelet, const struct frame *argument, size_t argument_bytes,
               const struct starpu_data_descr *operands, int32_t count);

/* Gives the step to the target's builder or, for a public operation, to the `apply` that called it; else submits it at
 * once. */
void send_step(struct step_target target, const struct step *step);

/* Makes the step and sends it, unless it has no rows. */
void add_step(struct step_target target, struct starpu_codelet *codelet, const struct frame *argument,
              size_t argument_bytes, const struct starpu_data_descr *operands, int32_t count);

/* Like make_step and add_step, for a step that streams through all its operands after the first SUM_OPERANDS. */
void make_vector_step(struct step *step, struct starpu_codelet *codelet, const struct frame *argument,
                      size_t argument_bytes, const struct starpu_data_descr *operands, int32_t count);
void add_vector_step(struct step_target target, struct starpu_codelet *codelet, const struct frame *argument,
                     size_t argument_bytes, const struct starpu_data_descr *operands, int32_t count);

#define COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof *(array)))

/* ---- For rewrites ---- */

static inline struct frame step_frame(const struct step *step)
{
    struct frame frame;
    memcpy(&frame, step->argument, sizeof frame);
    return frame;
}

static inline void set_step_route(struct step *step, struct sum_route route)
{
    memcpy(step->argument + offsetof(struct frame, route), &route, sizeof route);
}

/* An operand's handle, or NULL if it was left out. */
starpu_data_handle_t step_operand(const struct step *step, int32_t operand);

/* Gives the step another handle for an input, which it may have left out. */
void set_step_input(struct step *step, int32_t operand, starpu_data_handle_t handle);

/* An absorb_function for a step that multiplies one of its inputs by optional weights. */
bool absorb_into(struct step *step, const struct scaling *scaling, int32_t input, int32_t weights);

/* Has an update_residual that leaves this r also sum r'(w r), and gives that sum's number; -1 if it is another step or
 * cannot. */
int32_t sum_with_residual(struct step *step, starpu_data_handle_t r, starpu_data_handle_t weights);

/* ---- Inside a codelet ---- */

/* An operand's elements, or NULL if it was left out. */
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
        fault_in_task(gpu_take_error());                                                                               \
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
