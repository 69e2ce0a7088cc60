#include "runtime/starpu/staged_copy.h"

#include <pthread.h>
#include <string.h>

#include "base/parallel.h"
#include "cuda/device.h"
#include "runtime/starpu/cuda_driver.h"

/* Pinning memory takes about as long as a pageable copy of a few times as many bytes. So the buffers are allocated only
 * once copies that they would serve, of LEAST_BYTES or more, add up to FIRST_BYTES. */
enum { PIECE_BYTES = 1 << 20, PIECES = 16, FIRST_BYTES = 96 << 20, LEAST_BYTES = 3 << 20 };

/* Whoever finds the buffers in use does without them. */
static struct {
    pthread_mutex_t lock;
    bool allowed;
    size_t unstaged_bytes;
    char *pieces;
} staging = {.lock = PTHREAD_MUTEX_INITIALIZER};

void staging_allow(bool allowed)
{
    pthread_mutex_lock(&staging.lock);
    if (!allowed && staging.pieces != NULL) {
        gpu_free_pinned(staging.pieces);
        staging.pieces = NULL;
    }
    staging.allowed = allowed;
    staging.unstaged_bytes = 0;
    pthread_mutex_unlock(&staging.lock);
}

struct job {
    struct bus_copy copy;
    _Atomic size_t next;
    const char *_Atomic fault;
};

static void copy_pieces(void *context, int64_t thread, int64_t end)
{
    struct job *const job = context;
    const struct bus_copy copy = job->copy;
    void *const previous = cuda_enter_gpu(copy.gpu), *const piece = staging.pieces + thread * PIECE_BYTES;
    (void)end;
    for (size_t first; (first = atomic_fetch_add(&job->next, PIECE_BYTES)) < copy.bytes;) {
        const size_t bytes = copy.bytes - first < PIECE_BYTES ? copy.bytes - first : PIECE_BYTES;
        void *const to = (char *)copy.to + first;
        const void *const from = (const char *)copy.from + first;
        const char *const fault =
            copy.to_gpu ? gpu_copy(to, memcpy(piece, from, bytes), bytes) : gpu_copy(piece, from, bytes);
        if (fault != NULL)
            job->fault = fault;
        else if (!copy.to_gpu)
            memcpy(to, piece, bytes);
    }
    cuda_restore_context(previous);
}

static bool has_pieces(size_t bytes)
{
    if (staging.pieces == NULL && staging.allowed && (staging.unstaged_bytes += bytes) >= FIRST_BYTES)
        staging.pieces = gpu_allocate_pinned((size_t)PIECES * PIECE_BYTES);
    return staging.pieces != NULL;
}

const char *staged_copy(struct bus_copy copy)
{
    if (copy.bytes < LEAST_BYTES || pthread_mutex_trylock(&staging.lock) != 0)
        return gpu_copy(copy.to, copy.from, copy.bytes);
    const int64_t threads = min64(min64(parallel_threads(), PIECES), (int64_t)(copy.bytes / PIECE_BYTES));
    struct job job = {copy, 0, gpu_copy(NULL, NULL, 0)};
    const bool staged = threads > 1 && has_pieces(copy.bytes);
    if (staged)
        parallel_for(threads, 1, copy_pieces, &job);
    pthread_mutex_unlock(&staging.lock);
    return staged || job.fault != NULL ? job.fault : gpu_copy(copy.to, copy.from, copy.bytes);
}
