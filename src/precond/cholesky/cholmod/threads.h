/* The threads of CHOLMOD and its BLAS. Both make their own by default, however many cores the solver was given. */
#ifndef STARCG_PRECOND_CHOLESKY_CHOLMOD_THREADS_H
#define STARCG_PRECOND_CHOLESKY_CHOLMOD_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the BLAS is OpenBLAS, MKL or FlexiBLAS. The threads of any other are left alone. */
bool blas_is_known(void);

/* The host program's settings, to put back. */
struct thread_settings {
    int blas_threads, active_levels;
};

/* Until restore_threads, the BLAS has so many threads in the whole process, and CHOLMOD's own loops stay on the calling
 * thread. Calls must not overlap. */
struct thread_settings limit_threads(int32_t blas_threads);
void restore_threads(struct thread_settings settings);

#endif
