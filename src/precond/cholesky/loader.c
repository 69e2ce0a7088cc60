#include "precond/cholesky/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/overlay.h"
#include "base/resources.h"

static const char ADVICE[] = "install CHOLMOD and OpenBLAS (Debian: libsuitesparse-dev libopenblas0-pthread) and build "
                             "starcg again, or name the module in STARCG_CHOLMOD";

/* The address space that CHOLMOD, a BLAS and its first buffer take. OpenBLAS would retry for ever to get it. */
static const double LIBRARY_BYTES = 256e6;

static const struct cholesky_module *_Atomic loaded;

/* Where the library was loaded from. It is made absolute at once, since the program may change its folder. */
static char folder[PATH_MAX];

__attribute__((constructor)) static void find_folder(void)
{
    Dl_info library;
    char *const slash =
        dladdr(folder, &library) != 0 && realpath(library.dli_fname, folder) != NULL ? strrchr(folder, '/') : NULL;
    *(slash != NULL ? slash : folder) = '\0';
}

/* If there is none, the path is where it would be installed. */
static bool find_module(char *path, size_t size)
{
    const char *const given = secure_getenv("STARCG_CHOLMOD");
    if (given != NULL && *given != '\0') {
        snprintf(path, size, "%s%s", strchr(given, '/') != NULL ? "" : "./", given);
        return access(path, F_OK) == 0;
    }
    snprintf(path, size, "%s/cholmod.so", folder);
    if (*folder != '\0' && access(path, F_OK) == 0)
        return true;
    snprintf(path, size, "%s/starcg/cholmod.so", folder);
    return *folder != '\0' && access(path, F_OK) == 0;
}

bool cholesky_module_exists(void)
{
    char path[PATH_MAX + 32];
    return loaded != NULL || find_module(path, sizeof path);
}

/* OpenBLAS would start a thread for each core as it loads, and have idle ones spin for 2^26 cycles. */
static starcg_status open_module(const char *path, void **library)
{
    TRY(overlay_begin());
    overlay_default("OPENBLAS_NUM_THREADS", "1");
    overlay_default("OPENBLAS_THREAD_TIMEOUT", "20");
    *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    overlay_end();
    return *library != NULL ? STARCG_OK
                            : FAIL(STARCG_INVALID, "cholesky cannot load its module (%s); %s", dlerror(), ADVICE);
}

starcg_status load_cholesky_module(const struct cholesky_module **module)
{
    char path[PATH_MAX + 32];
    void *library = NULL;
    if ((*module = loaded) != NULL)
        return STARCG_OK;
    if (!find_module(path, sizeof path))
        return FAIL(STARCG_INVALID, "cholesky needs the module %s, which does not exist; %s", path, ADVICE);
    TRY(check_memory(LIBRARY_BYTES, "loading CHOLMOD and its BLAS"));
    TRY(open_module(path, &library));
    if ((*module = dlsym(library, CHOLESKY_MODULE_SYMBOL)) == NULL) {
        dlclose(library);
        return FAIL(STARCG_INVALID, "%s is not the CHOLMOD module of this version of starcg; %s", path, ADVICE);
    }
    loaded = *module;
    return STARCG_OK;
}

starcg_status check_module_status(enum module_status status)
{
    return status == MODULE_OK          ? STARCG_OK
           : status == MODULE_NO_MEMORY ? FAIL(STARCG_NO_MEMORY, "out of memory in CHOLMOD")
                                        : FAIL(STARCG_INVALID, "CHOLMOD failed on this matrix");
}
