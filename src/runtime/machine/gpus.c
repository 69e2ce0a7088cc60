#include "runtime/machine/gpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/device.h"
#include "runtime/machine/machine.h"
#include "runtime/starpu/cuda_driver.h"
#include "runtime/starpu/environment.h"

/* StarPU's streams and its first chunk of memory need about this much. */
static const double LEAST_FREE = 100e6;

static void add_candidate(struct gpu_list *list, long gpu)
{
    for (int32_t i = 0; i < list->count; i++)
        if (list->ids[i] == gpu)
            return;
    if (gpu < cuda_usable_gpus() && list->count < MOST_GPUS)
        list->ids[list->count++] = (int32_t)gpu;
    else
        snprintf(list->passed_over, sizeof list->passed_over, "STARPU_WORKERS_CUDAID names GPU %ld, but there are %d",
                 gpu, cuda_usable_gpus());
}

/* StarPU's lists hold numbers and ranges, such as "0,2-3". */
static void add_named_candidates(struct gpu_list *list, const char *text)
{
    for (char *end; *(text += strspn(text, " ,-")) != '\0'; text = end) {
        const long first = strtol(text, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        add_candidate(list, first);
        for (long gpu = first; gpu < last && gpu < MOST_GPUS; gpu++)
            add_candidate(list, gpu + 1);
    }
}

static struct gpu_list list_candidates(int32_t preferred)
{
    const char *const named = environment_value("STARPU_WORKERS_CUDAID");
    const struct gpu_share own = machine_gpus();
    struct gpu_list list = {.count = 0};
    if (named != NULL)
        add_named_candidates(&list, named);
    for (int32_t i = 0; named == NULL && i < own.count; i++)
        add_candidate(&list, own.first + i);
    for (int32_t i = 1; i < list.count; i++)
        if (list.ids[i] == preferred) {
            list.ids[i] = list.ids[0];
            list.ids[0] = preferred;
        }
    return list;
}

/* Its free bytes, or 0 with the reason if it cannot be used. */
static double try_gpu(int32_t gpu, double bytes, char *reason, size_t size)
{
    char need[64] = "";
    const char *const fault = gpu_open(gpu), *const misfit = fault == NULL ? gpu_check_kernels() : NULL;
    const double free_bytes = fault == NULL ? (double)gpu_free_memory() : 0;
    if (bytes > 0)
        snprintf(need, sizeof need, ", and the system needs %.3g GB", bytes / 1e9);
    if (fault != NULL)
        snprintf(reason, size, "GPU %d is full or taken by another program (%s)%s", gpu, fault, need);
    else if (free_bytes < LEAST_FREE)
        snprintf(reason, size, "GPU %d has only %.3g GB free%s", gpu, free_bytes / 1e9, need);
    else if (misfit != NULL)
        snprintf(reason, size, "GPU %d cannot run this build (%s); configure it with --with-cuda-arch", gpu, misfit);
    return misfit == NULL && free_bytes >= LEAST_FREE ? free_bytes : 0;
}

struct gpu_list gpus_pick(int32_t wanted, double bytes, int32_t preferred)
{
    const struct gpu_list candidates = list_candidates(preferred);
    struct gpu_list list = candidates;
    int32_t roomiest = -1;
    double most = 0;
    list.count = 0;
    for (int32_t i = 0; i < candidates.count && list.count != wanted; i++) {
        const int32_t gpu = candidates.ids[i];
        const bool was_open = cuda_gpu_is_open(gpu);
        char reason[sizeof list.passed_over] = "";
        const double free_bytes = try_gpu(gpu, bytes, reason, sizeof reason);
        if (*list.passed_over == '\0')
            memcpy(list.passed_over, reason, sizeof reason);
        if (free_bytes > 0 && (wanted != 1 || free_bytes >= bytes || candidates.count == 1))
            list.ids[list.count++] = gpu;
        else if (!was_open && cuda_gpu_is_open(gpu))
            gpu_close();
        roomiest = free_bytes > most ? gpu : roomiest;
        most = free_bytes > most ? free_bytes : most;
    }
    if (list.count == 0 && roomiest >= 0 && gpu_open(roomiest) == NULL)
        list.ids[list.count++] = roomiest;
    return list;
}
