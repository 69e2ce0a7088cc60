/* GPU memory. cudaMalloc and cudaFree each take as long as a level of multigrid's setup, so memory comes from a
 * stream-ordered pool wherever one may be kept. */
#include <pthread.h>

#include "cuda/device.h"

/* A pool keeps up to one part in so many of its GPU's memory unused. */
constexpr size_t KEPT_PARTS = 8;

constexpr int MOST_POOLS = 64;

struct gpu_pool {
    cudaMemPool_t pool;
    uint64_t kept_bytes;
};

static struct {
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    bool kept = false;
    gpu_pool of_gpu[MOST_POOLS] = {};
} pools;

static void set_kept_bytes(cudaMemPool_t pool, uint64_t bytes)
{
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes);
}

static gpu_pool create_pool(int gpu)
{
    cudaMemPoolProps properties = {};
    cudaMemPool_t pool = nullptr;
    size_t available = 0, total = 0;
    int supported = 0;
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = gpu;
    if (cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, gpu) != cudaSuccess || !supported ||
        cudaMemGetInfo(&available, &total) != cudaSuccess || cudaMemPoolCreate(&pool, &properties) != cudaSuccess) {
        cudaGetLastError();
        return {};
    }
    set_kept_bytes(pool, total / KEPT_PARTS);
    return {pool, total / KEPT_PARTS};
}

/* The pool of this thread's GPU, or null. Call it with the lock held. */
static cudaMemPool_t own_pool(bool may_create)
{
    int gpu = 0;
    if (!pools.kept || cudaGetDevice(&gpu) != cudaSuccess || gpu >= MOST_POOLS)
        return nullptr;
    if (pools.of_gpu[gpu].pool == nullptr && may_create)
        pools.of_gpu[gpu] = create_pool(gpu);
    return pools.of_gpu[gpu].pool;
}

/* A matrix may outlive the runtime. Its pool then stays, keeps nothing unused, and serves again later. */
void gpu_keep_memory(bool keep)
{
    pthread_mutex_lock(&pools.lock);
    pools.kept = keep;
    for (gpu_pool &own : pools.of_gpu) {
        uint64_t used = 0;
        if (own.pool == nullptr)
            continue;
        set_kept_bytes(own.pool, keep ? own.kept_bytes : 0);
        if (keep)
            continue;
        cudaMemPoolTrimTo(own.pool, 0);
        cudaMemPoolGetAttribute(own.pool, cudaMemPoolAttrUsedMemCurrent, &used);
        if (used == 0) {
            cudaMemPoolDestroy(own.pool);
            own.pool = nullptr;
        }
    }
    pthread_mutex_unlock(&pools.lock);
}

size_t gpu_free_memory(void)
{
    size_t available = 0, total = 0;
    uint64_t reserved = 0, used = 0;
    pthread_mutex_lock(&pools.lock);
    if (const cudaMemPool_t pool = own_pool(false)) {
        cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
        cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
    }
    pthread_mutex_unlock(&pools.lock);
    return cudaMemGetInfo(&available, &total) == cudaSuccess ? available + (reserved > used ? reserved - used : 0) : 0;
}

static void *unless_failed(cudaError_t error, void *const &memory)
{
    if (error == cudaSuccess)
        return memory;
    cudaGetLastError();
    return nullptr;
}

void *gpu_allocate(size_t bytes)
{
    void *memory = nullptr;
    pthread_mutex_lock(&pools.lock);
    const cudaMemPool_t pool = own_pool(true);
    const cudaError_t error =
        pool ? cudaMallocFromPoolAsync(&memory, bytes, pool, cudaStreamPerThread) : cudaMalloc(&memory, bytes);
    pthread_mutex_unlock(&pools.lock);
    return unless_failed(error, memory);
}

void *gpu_allocate_zeroed(size_t bytes)
{
    void *const memory = gpu_allocate(bytes);
    if (memory != nullptr)
        cudaMemsetAsync(memory, 0, bytes, cudaStreamPerThread);
    return memory;
}

void gpu_free(void *memory)
{
    if (memory != nullptr)
        cudaFree(memory);
}

void *gpu_allocate_pinned(size_t bytes)
{
    void *memory = nullptr;
    return unless_failed(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable), memory);
}

void gpu_free_pinned(void *memory)
{
    cudaFreeHost(memory);
}

const char *gpu_copy(void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread);
    cudaStreamSynchronize(cudaStreamPerThread);
    return gpu_take_error();
}

int32_t gpu_holding(const void *memory)
{
    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, memory) != cudaSuccess) {
        cudaGetLastError();
        return -1;
    }
    return attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged ? attributes.device : -1;
}
