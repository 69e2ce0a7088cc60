#include "runtime/data/pool.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "cuda/device.h"
#include "runtime/data/account.h"
#include "runtime/machine/load.h"

/* StarPU allocates some 20 kB for a handle, so a few of them fit in the headroom. */
enum { HANDLES_PER_CHECK = 16 };

struct pool_entry {
    starpu_data_handle_t handle;
    void *home;
    struct gpu_memory gpu_home;
};

/* StarPU's vectors, with their copies counted. A copy function sees only the interfaces, so a vector's account is in
 * slice_base, which only partitions use. */
static struct starpu_data_interface_ops counted_vector;

/* A pool's handle points its user data here: at the first byte, or at the one after its block's number. */
static const char marks[1 + MAX_BLOCKS];

static int copy_counted(void *from, unsigned from_node, void *to, unsigned to_node, void *request)
{
    const struct starpu_vector_interface *const vector = from;
    const struct transfer transfer = {(int64_t)(vector->nx * vector->elemsize), starpu_timing_now(),
                                      starpu_node_get_kind(to_node) == STARPU_CUDA_RAM};
    const int result = starpu_interface_vector_ops.copy_methods->any_to_any(from, from_node, to, to_node, request);
    account_charge((int32_t)vector->slice_base, transfer);
    return result;
}

static void make_counted_vector(void)
{
    static const struct starpu_data_copy_methods methods = {.any_to_any = copy_counted};
    counted_vector = starpu_interface_vector_ops;
    counted_vector.copy_methods = &methods;
}

void data_charge_to(starpu_data_handle_t handle, int32_t account)
{
    for (unsigned node = 0; data_is_pooled(handle) && node < starpu_memory_nodes_get_count(); node++) {
        struct starpu_vector_interface *const vector = starpu_data_get_interface_on_node(handle, node);
        if (vector->slice_base != (size_t)account)
            vector->slice_base = (size_t)account;
    }
}

static size_t mark_of(starpu_data_handle_t handle)
{
    return (uintptr_t)starpu_data_get_user_data(handle) - (uintptr_t)marks;
}

bool data_is_pooled(starpu_data_handle_t handle)
{
    return mark_of(handle) < sizeof marks;
}

void data_set_block(starpu_data_handle_t handle, int32_t block)
{
    if (handle != NULL && block < MAX_BLOCKS)
        starpu_data_set_user_data(handle, (void *)&marks[1 + block]);
}

int32_t data_block(starpu_data_handle_t handle)
{
    return data_is_pooled(handle) ? (int32_t)mark_of(handle) - 1 : -1;
}

static void register_vector(starpu_data_handle_t *handle, int32_t node, void *home, int64_t count, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct starpu_vector_interface vector = {.id = STARPU_VECTOR_INTERFACE_ID,
                                             .ptr = (uintptr_t)home,
                                             .dev_handle = (uintptr_t)home,
                                             .nx = (uint32_t)count,
                                             .elemsize = size,
                                             .allocsize = (size_t)count * size};
    pthread_once(&once, make_counted_vector);
    starpu_data_register(handle, node, &vector, &counted_vector);
    starpu_data_set_user_data(*handle, (void *)marks);
}

/* Takes over `home`, also on failure. */
static struct pool_entry *add_entry(struct pool *pool, void *home)
{
    if (pool->status == STARCG_OK && pool->count % HANDLES_PER_CHECK == 0 && !has_headroom(0))
        pool->status = FAIL(STARCG_NO_MEMORY, "out of memory: ulimit -v leaves no room for StarPU's data handles");
    if (pool->status == STARCG_OK && !reserve(&pool->entries, &pool->capacity, pool->count + 1, sizeof *pool->entries))
        pool->status = STARCG_NO_MEMORY;
    if (pool->status != STARCG_OK) {
        free(home);
        return NULL;
    }
    pool->entries[pool->count] = (struct pool_entry){.home = home};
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
    register_vector(&entry->handle, home != NULL ? STARPU_MAIN_RAM : -1, home, count, size);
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

starpu_data_handle_t pool_letter(struct pool *pool, int64_t count, size_t size)
{
    starpu_data_handle_t handle = pool_message(pool, count, size);
    if (handle != NULL) {
        memset(data_acquire(handle, STARPU_W), 0, (size_t)count * size);
        starpu_data_release(handle);
    }
    return handle;
}

starpu_data_handle_t pool_constant(struct pool *pool, void *memory, int64_t count, size_t size)
{
    starpu_data_handle_t handle = add(pool, noting_failure(pool, memory), count, size);
    if (handle != NULL)
        starpu_data_set_sequential_consistency_flag(handle, 0);
    return handle;
}

starpu_data_handle_t pool_gpu_constant(struct pool *pool, struct gpu_memory memory, int64_t count, size_t size)
{
    const unsigned node = starpu_worker_get_memory_node((unsigned)memory.worker);
    struct pool_entry *const entry = add_entry(pool, NULL);
    if (entry == NULL) {
        gpu_free(memory.address);
        return NULL;
    }
    entry->gpu_home = memory;
    starpu_memory_allocate(node, (size_t)count * size, STARPU_MEMORY_OVERFLOW);
    register_vector(&entry->handle, (int32_t)node, memory.address, count, size);
    starpu_data_set_sequential_consistency_flag(entry->handle, 0);
    return entry->handle;
}

void pool_free(struct pool *pool)
{
    while (pool->count > 0) {
        const struct pool_entry *const entry = &pool->entries[--pool->count];
        if (entry->gpu_home.address != NULL)
            starpu_memory_deallocate(starpu_worker_get_memory_node((unsigned)entry->gpu_home.worker),
                                     starpu_data_get_size(entry->handle));
        if (entry->handle != NULL)
            starpu_data_unregister_no_coherency(entry->handle);
        if (entry->gpu_home.address != NULL)
            gpu_free(entry->gpu_home.address);
        free(entry->home);
    }
    free(pool->entries);
    *pool = (struct pool){0};
}

static void post(void *semaphore)
{
    sem_post(semaphore);
}

/* Waking a thread takes as long as several small kernels, so it polls before it sleeps. */
static void acquire_by_polling(starpu_data_handle_t handle, enum starpu_data_access_mode mode)
{
    const double until = seconds_now() + 3e-3;
    sem_t acquired;
    sem_init(&acquired, 0, 0);
    starpu_data_acquire_on_node_cb(handle, STARPU_MAIN_RAM, mode, post, &acquired);
    while ((seconds_now() < until ? sem_trywait : sem_wait)(&acquired) != 0)
        sched_yield();
    sem_destroy(&acquired);
}

/* A lone solve on a GPU leaves the cores free. */
void *data_acquire(starpu_data_handle_t handle, enum starpu_data_access_mode mode)
{
    if (load_solves(true) == 1 && load_solves(false) == 0 && data_is_pooled(handle))
        acquire_by_polling(handle, mode);
    else
        starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, mode);
    return starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
}

void *data_acquire_on_gpu(starpu_data_handle_t handle, int32_t worker, enum starpu_data_access_mode mode)
{
    const unsigned node = starpu_worker_get_memory_node((unsigned)worker);
    starpu_data_acquire_on_node(handle, (int)node, mode);
    return starpu_data_handle_to_pointer(handle, node);
}

void data_release_on_gpu(starpu_data_handle_t handle, int32_t worker)
{
    starpu_data_release_on_node(handle, (int)starpu_worker_get_memory_node((unsigned)worker));
}
