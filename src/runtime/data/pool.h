/* Data handles that are freed together. Each is a StarPU vector; one of no elements is a null handle. */
#ifndef STARCG_RUNTIME_DATA_POOL_H
#define STARCG_RUNTIME_DATA_POOL_H

#include <starpu.h>

#include "kernel/kernel.h"

struct pool {
    struct pool_entry *entries;
    int64_t count, capacity;
    double message_bytes;
    starcg_status status; /* the first failure; later requests then give null handles */
};

/* Uninitialised, with a home in host memory that costs nothing until the host touches it. */
starpu_data_handle_t pool_vector(struct pool *pool, int64_t count, size_t size);

/* Uninitialised, in memory that StarPU allocates and pins: for small data that cross the bus often. */
starpu_data_handle_t pool_message(struct pool *pool, int64_t count, size_t size);

/* The same, but zeroed: what goes to another rank must have a value, even if a failure has dropped its task. */
starpu_data_handle_t pool_letter(struct pool *pool, int64_t count, size_t size);

/* Takes over memory from allocate(), even on failure. Tasks may only read it, so they carry no dependency on it. */
starpu_data_handle_t pool_constant(struct pool *pool, void *memory, int64_t count, size_t size);

/* From gpu_allocate, on a worker's GPU. */
struct gpu_memory {
    void *address;
    int32_t worker;
};

/* The same for a constant whose home is there. It counts against StarPU's budget. */
starpu_data_handle_t pool_gpu_constant(struct pool *pool, struct gpu_memory memory, int64_t count, size_t size);

/* An array of null handles to fill. NULL once the pool has failed. */
starpu_data_handle_t *pool_handles(struct pool *pool, int64_t count);

/* Waits for the tasks that use the handles, except for constants. The pool is then empty. */
void pool_free(struct pool *pool);

/* Whether the handle is a pool's, and so lasts until its tasks have been waited for. */
bool data_is_pooled(starpu_data_handle_t handle);

/* Notes the block of rows that a pool's handle belongs to. A null handle is allowed. */
void data_set_block(starpu_data_handle_t handle, int32_t block);

/* That block, or -1. */
int32_t data_block(starpu_data_handle_t handle);

/* Has the account pay for the transfers of a pool's handle. */
void data_charge_to(starpu_data_handle_t handle, int32_t account);

/* The handle's elements in host memory, once the tasks before are done. Follow with starpu_data_release. */
void *data_acquire(starpu_data_handle_t handle, enum starpu_data_access_mode mode);

/* The same in the memory of a worker's GPU. */
void *data_acquire_on_gpu(starpu_data_handle_t handle, int32_t worker, enum starpu_data_access_mode mode);
void data_release_on_gpu(starpu_data_handle_t handle, int32_t worker);

#endif
