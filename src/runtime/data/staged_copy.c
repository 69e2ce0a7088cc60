#include "runtime/data/staged_copy.h"

#include "base/parallel.h"
#include "base/resources.h"
#include "cuda/device.h"
#include "runtime/starpu/cuda_driver.h"

/* Pinning memory takes about as long as a pageable copy of a few times as many bytes. So the buffers are allocated only
 * for a copy of FIRST_BYTES or more; once they exist, they serve copies from LEAST_BYTES up. */
enum { PIECE_BYTES = 2 << 20, PIECES = 12, FIRST_BYTES = 48 << 20, LEAST_BYTES = 8 << 20 };

bool staged_copy_pays(struct staging_area *staging, int32_t gpu, size_t bytes)
{
    if (staging->pieces == NULL && bytes >= FIRST_BYTES) {
        void *const previous = cuda_enter_gpu(gpu);
        staging->pieces = gpu_allocate_pinned((size_t)PIECES * PIECE_BYTES);
        cuda_restore_context(previous);
    }
    return staging->pieces != NULL && bytes >= LEAST_BYTES;
}

struct job {
    const struct staged_copy *copy;
    char *pieces;
    _Atomic int64_t next;
    const char *_Atomic fault;
};

static void copy_pieces(void *context, int64_t thread, int64_t end)
{
    struct job *const job = context;
    const struct staged_copy *const copy = job->copy;
    const int64_t most = PIECE_BYTES / (int64_t)copy->size;
    void *const previous = cuda_enter_gpu(copy->gpu);
    char *const piece = job->pieces + thread * PIECE_BYTES;
    (void)end;
    for (int64_t first; (first = atomic_fetch_add(&job->next, most)) < copy->count;) {
        const int64_t count = min64(most, copy->count - first);
        char *const on_gpu = (char *)copy->array + (size_t)first * copy->size;
        if (copy->to_gpu)
            copy->function(copy->context, piece, first, count);
        const char *const fault =
            gpu_copy(copy->to_gpu ? on_gpu : piece, copy->to_gpu ? piece : on_gpu, (size_t)count * copy->size);
        if (fault != NULL)
            job->fault = fault;
        else if (!copy->to_gpu)
            copy->function(copy->context, piece, first, count);
    }
    cuda_restore_context(previous);
}

const char *staged_copy_run(const struct staging_area *staging, const struct staged_copy *copy)
{
    struct job job = {copy, staging->pieces, 0, NULL};
    parallel_for(min64(usable_threads(), PIECES), 1, copy_pieces, &job);
    return job.fault;
}

void staging_area_free(struct staging_area *staging)
{
    if (staging->pieces != NULL)
        gpu_free_pinned(staging->pieces);
    staging->pieces = NULL;
}
