#include "precond/cholesky/cholmod/threads.h"

#include <cholmod.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stddef.h>

typedef void region_function(void *data);
typedef void parallel_function(region_function *region, void *data, unsigned threads, unsigned flags);

/* What the libraries below this module offer; NULL for what they lack. */
static struct {
    int (*get_blas_threads)(void), (*get_active_levels)(void), (*get_level)(void);
    void (*set_blas_threads)(int), (*set_active_levels)(int);
    parallel_function *parallel;
    uintptr_t cholmod_begin, cholmod_end; /* of its code */
} below;

static _Thread_local bool runs_regions_itself;

static int find_cholmod(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size, (void)data;
    const uintptr_t inside = (uintptr_t)cholmod_l_super_numeric;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        const uintptr_t begin = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && inside - begin < segment->p_memsz) {
            below.cholmod_begin = begin;
            below.cholmod_end = begin + segment->p_memsz;
        }
    }
    return below.cholmod_end != 0;
}

static void look_below(void)
{
    static const char *const names[][2] = {{"flexiblas_get_num_threads", "flexiblas_set_num_threads"},
                                           {"openblas_get_num_threads", "openblas_set_num_threads"},
                                           {"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"}};
    for (size_t i = 0; i < sizeof names / sizeof *names && below.set_blas_threads == NULL; i++)
        if ((*(void **)&below.get_blas_threads = dlsym(RTLD_DEFAULT, names[i][0])) != NULL)
            *(void **)&below.set_blas_threads = dlsym(RTLD_DEFAULT, names[i][1]);
    *(void **)&below.get_active_levels = dlsym(RTLD_DEFAULT, "omp_get_max_active_levels");
    *(void **)&below.set_active_levels = dlsym(RTLD_DEFAULT, "omp_set_max_active_levels");
    *(void **)&below.get_level = dlsym(RTLD_DEFAULT, "omp_get_level");
    *(void **)&below.parallel = dlsym(RTLD_NEXT, "GOMP_parallel");
    dl_iterate_phdr(find_cholmod, NULL);
}

static void know_below(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_below);
}

bool blas_is_known(void)
{
    know_below();
    return below.set_blas_threads != NULL;
}

static bool has_openmp(void)
{
    return below.get_active_levels != NULL && below.set_active_levels != NULL && below.get_level != NULL;
}

/* CHOLMOD asks OpenMP for four threads whatever the environment says, and only a limit on the active levels overrides
 * that. Such a limit would also bind a BLAS that uses OpenMP, so it is set only where the BLAS is to have one thread.
 */
struct thread_settings limit_threads(int32_t blas_threads)
{
    struct thread_settings settings = {0, 0};
    if (blas_is_known()) {
        settings.blas_threads = below.get_blas_threads();
        below.set_blas_threads(blas_threads);
    }
    if (has_openmp()) {
        settings.active_levels = below.get_active_levels();
        if (blas_is_known() && blas_threads == 1)
            below.set_active_levels(0);
        runs_regions_itself = below.get_level() == 0;
    }
    return settings;
}

void restore_threads(struct thread_settings settings)
{
    runs_regions_itself = false;
    if (has_openmp())
        below.set_active_levels(settings.active_levels);
    if (blas_is_known())
        below.set_blas_threads(settings.blas_threads);
}

__attribute__((visibility("default"))) parallel_function GOMP_parallel;

/* CHOLMOD opens a parallel region for each update of a supernode, and libgomp makes a system call for each, even for a
 * team of one. That can triple the time to factor a plane mesh. The libraries below this module find this function
 * before libgomp's, unless the host program links libgomp itself. It runs CHOLMOD's regions in place during a
 * factorisation, and passes every other call on. */
void GOMP_parallel(region_function *region, void *data, unsigned threads, unsigned flags)
{
    if (runs_regions_itself && (uintptr_t)region >= below.cholmod_begin && (uintptr_t)region < below.cholmod_end) {
        region(data);
        return;
    }
    know_below();
    if (below.parallel != NULL)
        below.parallel(region, data, threads, flags);
    else
        region(data);
}
