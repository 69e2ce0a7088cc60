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

void gpu_free(void *memory)
{
    (void)memory;
}

int32_t gpu_choose(int32_t gpu)
{
    return gpu;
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
