#include "runtime/data.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"

struct pool_entry {
    starpu_data_handle_t handle;
    void *home;
};

/* Takes over `home`, also on failure. */
static struct pool_entry *add_entry(struct pool *pool, void *home)
{
    if (pool->status == STARCG_OK && !reserve(&pool->entries, &pool->capacity, pool->count + 1, sizeof *pool->entries))
        pool->status = STARCG_NO_MEMORY;
    if (pool->status != STARCG_OK) {
        free(home);
        return NULL;
    }
    pool->entries[pool->count] = (struct pool_entry){NULL, home};
    return &pool->entries[pool->count++];
}

/* `home` is null for memory that StarPU allocates. */
static starpu_data_handle_t add(struct pool *pool, void *home, int64_t count, size_t size)
{
    if (pool->status == STARCG_OK && count > UINT32_MAX)
        pool->status = FAIL(STARCG_INVALID, "a block of %" PRId64 " elements is too large; use more blocks", count);
    struct pool_entry *const entry = add_entry(pool, home);
    if (entry == NULL || count == 0)
        return NULL;
    starpu_vector_data_register(&entry->handle, home != NULL ? STARPU_MAIN_RAM : -1, (uintptr_t)home, (uint32_t)count,
                                size);
    return entry->handle;
}

static void *noting_failure(struct pool *pool, void *memory)
{
    if (memory == NULL && pool->status == STARCG_OK)
        pool->status = STARCG_NO_MEMORY;
    return memory;
}

starpu_data_handle_t *pool_handles(struct pool *pool, int64_t count)
{
    void *const handles = noting_failure(pool, allocate_zeroed(count, sizeof(starpu_data_handle_t)));
    return add_entry(pool, handles) != NULL ? handles : NULL;
}

starpu_data_handle_t pool_vector(struct pool *pool, int64_t count, size_t size)
{
    return add(pool, noting_failure(pool, allocate(count, size)), count, size);
}

/* Over its limit, StarPU would wait for memory for ever. It pins memory for a GPU in large chunks. */
starpu_data_handle_t pool_message(struct pool *pool, int64_t count, size_t size)
{
    const double limit = (double)starpu_memory_get_total(STARPU_MAIN_RAM),
                 chunks = starpu_cuda_worker_get_count() > 0 ? 0x1p26 : 0;
    pool->message_bytes += (double)count * (double)size;
    if (pool->status == STARCG_OK && limit > 0 && pool->message_bytes + chunks > limit)
        pool->status = FAIL(
            STARCG_NO_MEMORY,
            "StarPU may use %.0f MiB of host memory, too little for the blocks' boundaries; raise STARPU_LIMIT_CPU_MEM",
            limit / 0x1p20);
    return add(pool, NULL, count, size);
}

starpu_data_handle_t pool_constant(struct pool *pool, void *memory, int64_t count, size_t size)
{
    starpu_data_handle_t handle = add(pool, noting_failure(pool, memory), count, size);
    if (handle != NULL)
        starpu_data_set_sequential_consistency_flag(handle, 0);
    return handle;
}

void pool_free(struct pool *pool)
{
    while (pool->count > 0) {
        const struct pool_entry *const entry = &pool->entries[--pool->count];
        if (entry->handle != NULL)
            starpu_data_unregister_no_coherency(entry->handle);
        free(entry->home);
    }
    free(pool->entries);
    *pool = (struct pool){0};
}

void *data_acquire(starpu_data_handle_t handle, enum starpu_data_access_mode mode)
{
    starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, mode);
    return starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
}
