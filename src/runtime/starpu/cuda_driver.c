#include "runtime/starpu/cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <starpu_config.h>
#include <unistd.h>

#include "cuda/device.h"

/* Values of CUresult. */
enum { DRIVER_SUCCESS = 0, DRIVER_NOT_INITIALIZED = 3 };

enum { UUID_BYTES = 16 };

static struct {
    int (*init)(unsigned flags);
    int (*get_count)(int *count);
    int (*get_uuid)(unsigned char (*uuid)[UUID_BYTES], int device);
    int (*get_state)(int device, unsigned *flags, int *active);
    int (*get_current)(void **context);
    int (*set_current)(void *context);
} driver;

/* The process in which the driver was last seen to work, or 0. */
static _Atomic pid_t initialised_in;

static void load_driver(void)
{
    void *const library = WITH_CUDA ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) : NULL;
    if (library == NULL)
        return;
    *(void **)&driver.init = dlsym(library, "cuInit");
    *(void **)&driver.get_count = dlsym(library, "cuDeviceGetCount");
    *(void **)&driver.get_uuid = dlsym(library, "cuDeviceGetUuid_v2"); /* which tells a GPU's MIG instances apart */
    *(void **)&driver.get_state = dlsym(library, "cuDevicePrimaryCtxGetState");
    *(void **)&driver.get_current = dlsym(library, "cuCtxGetCurrent");
    *(void **)&driver.set_current = dlsym(library, "cuCtxSetCurrent");
}

bool cuda_is_installed(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return driver.init != NULL && driver.get_count != NULL && driver.get_state != NULL && driver.get_current != NULL &&
           driver.set_current != NULL;
}

static bool is_known_to_be_lost(void)
{
    return initialised_in != 0 && initialised_in != getpid();
}

bool cuda_has_device_file(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

bool cuda_is_lost(void)
{
    if (!cuda_is_installed() || initialised_in != 0)
        return is_known_to_be_lost();
    const int result = driver.init(0);
    if (result == DRIVER_SUCCESS)
        initialised_in = getpid();
    return result == DRIVER_NOT_INITIALIZED; /* the parent had initialised it without starcg */
}

int32_t cuda_usable_gpus(void)
{
    return cuda_is_lost() ? 0 : (int32_t)min64(gpu_count(), STARPU_MAXCUDADEVS);
}

bool cuda_gpu_is_open(int32_t gpu)
{
    int active = 0;
    unsigned flags = 0;
    return cuda_is_installed() && driver.get_state(gpu, &flags, &active) == DRIVER_SUCCESS && active != 0;
}

bool cuda_is_in_use(void)
{
    int count = 0;
    if (!cuda_is_installed() || driver.get_count(&count) != DRIVER_SUCCESS)
        return false;
    while (count > 0 && !cuda_gpu_is_open(count - 1))
        count--;
    return count > 0;
}

/* FNV-1a. */
uint64_t cuda_gpus_identity(void)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (int32_t gpu = 0; gpu < cuda_usable_gpus(); gpu++) {
        unsigned char uuid[UUID_BYTES] = {0};
        if (driver.get_uuid != NULL)
            driver.get_uuid(&uuid, gpu);
        for (int32_t i = 0; i < UUID_BYTES; i++)
            hash = (hash ^ uuid[i]) * 0x100000001b3U;
    }
    return hash;
}

void *cuda_current_context(void)
{
    void *context = NULL;
    return cuda_is_installed() && !is_known_to_be_lost() && driver.get_current(&context) == DRIVER_SUCCESS ? context
                                                                                                           : NULL;
}

void cuda_restore_context(void *context)
{
    if (cuda_current_context() != context)
        driver.set_current(context);
}

void *cuda_enter_gpu(int32_t gpu)
{
    void *const previous = cuda_current_context();
    gpu_choose(gpu);
    return previous;
}

static _Atomic int32_t home_gpu;

void cuda_set_home_gpu(int32_t gpu)
{
    home_gpu = gpu;
}

void cuda_go_home(void)
{
    const int32_t gpu = home_gpu;
    if (gpu > 0 && !is_known_to_be_lost() && cuda_current_context() == NULL)
        gpu_choose(gpu);
}
