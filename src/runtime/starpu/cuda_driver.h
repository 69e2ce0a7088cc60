/* The state of CUDA in this process, from the driver itself. The driver is loaded at the first call, if it is
 * installed and CUDA is compiled in. Nothing here creates a context. */
#ifndef STARCG_RUNTIME_STARPU_CUDA_DRIVER_H
#define STARCG_RUNTIME_STARPU_CUDA_DRIVER_H

#include <stdbool.h>
#include <stdint.h>

bool cuda_is_installed(void);

/* Whether the kernel has a GPU driver, natively or under WSL. This alone loads nothing. */
bool cuda_has_device_file(void);

/* Whether the process was forked from one that had initialised the driver, and so cannot use a GPU. Otherwise this
 * initialises it. */
bool cuda_is_lost(void);

/* The GPUs that this process can use, up to StarPU's limit. */
int32_t cuda_usable_gpus(void);

/* Whether this GPU, or any, has an active primary context. */
bool cuda_gpu_is_open(int32_t gpu);
bool cuda_is_in_use(void);

/* A hash of the usable GPUs' UUIDs, in their order. */
uint64_t cuda_gpus_identity(void);

/* The calling thread's current context, which also determines its device; NULL if it has none. */
void *cuda_current_context(void);
void cuda_restore_context(void *context);

/* Makes the GPU this thread's device, and returns the context to restore. Choosing the old device again instead would
 * open GPU 0 on a thread that had none. */
void *cuda_enter_gpu(int32_t gpu);

/* A thread without a context opens GPU 0 at its first call, even for pinned memory. The second function gives it the
 * GPU that was set with the first instead. */
void cuda_set_home_gpu(int32_t gpu);
void cuda_go_home(void);

#endif
