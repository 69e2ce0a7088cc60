#include "runtime/data/staged_copy.h"

#include "base/parallel.h"
#include "base/resources.h"
#include "cuda/device.h"

/* Pinning takes about as long as the plain copy of a few times as many bytes. */
enum { PIECE_BYTES = 2 << 20, PIECES = 12, FIRST_BYTES = 48 << 20, LEAST_BYTES = 8 << 20 };

bool ferry_takes(struct ferry *ferry, int32_t gpu, size_t bytes)
{
    if (ferry->pieces == NULL && bytes >= FIRST_BYTES) {
        const int32_t previous = gpu_choose(gpu);
        ferry->pieces = gpu_allocate_pinned((size_t)PIECES * PIECE_BYTES);
        gpu_choose(previous);
    }
    return ferry->pieces != NULL && bytes >= LEAST_BYTES;
}

struct job {
    const struct crossing *crossing;
    char *pieces;
    _Atomic int64_t next;
    const char *_Atomic fault;
};

static void carry_pieces(void *context, int64_t thread, int64_t end)
{
    struct job *const job = context;
    const struct crossing *const crossing = job->crossing;
    const int64_t most = PIECE_BYTES / (int64_t)crossing->size;
    const int32_t previous = gpu_choose(crossing->gpu);
    char *const piece = job->pieces + thread * PIECE_BYTES;
    (void)end;
    for (int64_t first; (first = atomic_fetch_add(&job->next, most)) < crossing->count;) {
        const int64_t count = min64(most, crossing->count - first);
        char *const there = (char *)crossing->array + (size_t)first * crossing->size;
        if (crossing->to_gpu)
            crossing->function(crossing->context, piece, first, count);
        const char *const fault = gpu_copy(crossing->to_gpu ? there : piece, crossing->to_gpu ? piece : there,
                                           (size_t)count * crossing->size);
        if (fault != NULL)
            job->fault = fault;
        else if (!crossing->to_gpu)
            crossing->function(crossing->context, piece, first, count);
    }
    gpu_choose(previous);
}

const char *ferry_cross(const struct ferry *ferry, const struct crossing *crossing)
{
    struct job job = {crossing, ferry->pieces, 0, NULL};
    parallel_for(min64(usable_threads(), PIECES), 1, carry_pieces, &job);
    return job.fault;
}

void ferry_free(struct ferry *ferry)
{
    if (ferry->pieces != NULL)
        gpu_free_pinned(ferry->pieces);
    ferry->pieces = NULL;
}
