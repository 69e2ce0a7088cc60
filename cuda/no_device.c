/* device.h in a build without CUDA. With no GPU worker, the other functions are never called. */
#include "cuda/device.h"

int32_t gpu_count(void)
{
    return 0;
}

bool gpu_describe(int32_t device, char *name, size_t name_size, size_t *bytes)
{
    (void)device;
    if (name_size > 0)
        name[0] = '\0';
    *bytes = 0;
    return false;
}

void gpu_keep_memory(bool keep)
{
    (void)keep;
}

int32_t gpu_holding(const void *memory)
{
    (void)memory;
    return -1;
}

const char *gpu_wait_for_program(void)
{
    return gpu_check_kernels();
}

void gpu_free(void *memory)
{
    (void)memory;
}

size_t gpu_free_memory(void)
{
    return 0;
}

void gpu_choose(int32_t gpu)
{
    (void)gpu;
}

const char *gpu_open(int32_t gpu)
{
    (void)gpu;
    return gpu_check_kernels();
}

void gpu_close(void)
{
}

const char *gpu_check_kernels(void)
{
    return "this starcg was built without CUDA";
}

void *gpu_allocate(size_t bytes)
{
    return gpu_allocate_pinned(bytes);
}

void *gpu_allocate_zeroed(size_t bytes)
{
    return gpu_allocate_pinned(bytes);
}

void *gpu_allocate_pinned(size_t bytes)
{
    (void)bytes;
    return NULL;
}

void gpu_free_pinned(void *memory)
{
    (void)memory;
}

const char *gpu_copy(void *to, const void *from, size_t bytes)
{
    (void)to, (void)from, (void)bytes;
    return "there is no CUDA in this build";
}
