/* Added to the CUDA driver of the StarPU that setup.sh builds; starpu.sh inserts the uses. */
#ifndef STARCG_STARPU_CUDA_H
#define STARCG_STARPU_CUDA_H

#include <cuda_runtime_api.h>
#include <dlfcn.h>

static inline int starcg_compute_mode(int device)
{
    int mode = cudaComputeModeDefault;
    cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, device);
    return mode;
}

/* A vendor function: from the program if it links the library, else from the toolkit. */
static inline void *starcg_vendor_function(const char *library, const char *name)
{
    void *function = dlsym(dlopen(NULL, RTLD_LAZY), name);
    if (function == NULL) {
        void *const loaded = dlopen(library, RTLD_LAZY | RTLD_GLOBAL);
        function = loaded ? dlsym(loaded, name) : NULL;
    }
    STARPU_ASSERT_MSG(function, "cannot load %s from %s", name, library);
    return function;
}

/* Two levels, because the headers rename functions: cublasCreate is cublasCreate_v2. */
#define STARCG_QUOTE(name) #name
#define STARCG_LAZY(library, name) ((__typeof__(&name))starcg_vendor_function("lib" #library ".so", STARCG_QUOTE(name)))

#endif
