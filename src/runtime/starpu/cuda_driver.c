#include "runtime/starpu/cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "cuda/device.h"

/* Values of CUresult. */
enum { DRIVER_SUCCESS = 0, DRIVER_NOT_INITIALIZED = 3 };

static struct {
    int (*init)(unsigned flags);
    int (*get_count)(int *count);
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
    return cuda_is_lost() ? 0 : gpu_count();
}

bool cuda_is_in_use(void)
{
    int active = 0, count = 0;
    unsigned flags = 0;
    if (!cuda_is_installed() || driver.get_count(&count) != DRIVER_SUCCESS)
        return false;
    for (int device = 0; device < count && !active; device++)
        driver.get_state(device, &flags, &active);
    return active != 0;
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
