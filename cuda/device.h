/* The few CUDA runtime calls that the C code needs. no_device.c stands in when CUDA is not compiled in. */
#ifndef STARCG_CUDA_DEVICE_H
#define STARCG_CUDA_DEVICE_H

#include "kernel/kernel.h"

/* How many GPUs the driver offers. The first call loads the driver. */
C_LINKAGE int32_t gpu_count(void);

/* A GPU's name and total memory; creates no context. */
C_LINKAGE bool gpu_describe(int32_t device, char *name, size_t name_size, size_t *bytes);

/* The free memory of this thread's GPU, with what gpu_keep_memory has kept. */
C_LINKAGE size_t gpu_free_memory(void);

/* Makes `gpu` this thread's current device. */
C_LINKAGE void gpu_choose(int32_t gpu);

/* The same, and creates its context. Returns NULL, or the text of the error. */
C_LINKAGE const char *gpu_open(int32_t gpu);

/* Destroys the context of this thread's GPU. */
C_LINKAGE void gpu_close(void);

/* Says whether freed GPU memory may be kept for later allocations. With false, what was kept is given back. */
C_LINKAGE void gpu_keep_memory(bool keep);

/* Memory on this thread's GPU, and pinned memory on the host; NULL if there is no room. Only this thread's default
 * stream may use GPU memory until that stream has been waited for. Any thread may free it, once no kernel uses it. */
C_LINKAGE void *gpu_allocate(size_t bytes);
C_LINKAGE void *gpu_allocate_zeroed(size_t bytes);
C_LINKAGE void *gpu_allocate_pinned(size_t bytes);
C_LINKAGE void gpu_free(void *memory);
C_LINKAGE void gpu_free_pinned(void *memory);

/* Copies in either direction on this thread's default stream, and waits for the copy. Returns NULL, or the text of this
 * or an earlier error. */
C_LINKAGE const char *gpu_copy(void *to, const void *from, size_t bytes);

/* The GPU whose memory this is; negative for any other address. */
C_LINKAGE int32_t gpu_holding(const void *memory);

/* NULL if this thread's GPU can run the kernels that were compiled in, else the reason. */
C_LINKAGE const char *gpu_check_kernels(void);

/* Takes this thread's last CUDA error: NULL if there is none, else a constant text. */
C_LINKAGE const char *gpu_take_error(void);

/* Waits for the work on the stream. */
C_LINKAGE void gpu_wait(gpu_stream stream);

/* Waits for the host program's work on this thread's GPU: that of the legacy default stream and of all blocking ones.
 * Returns NULL, or the text of an error. */
C_LINKAGE const char *gpu_wait_for_program(void);

/* An instantiated CUDA graph. */
struct gpu_graph;

/* Captures the work that `launches` queues on the stream, without running it. Returns NULL if the capture fails. */
C_LINKAGE struct gpu_graph *gpu_graph_record(gpu_stream stream, void (*launches)(void *), void *context);

C_LINKAGE void gpu_graph_launch(struct gpu_graph *graph, gpu_stream stream);

/* Launches that are still running finish first. NULL is allowed. */
C_LINKAGE void gpu_graph_free(struct gpu_graph *graph);

#endif
