/* StarPU prints warnings to standard error. STARPU_SILENT stops most of them, but not those about a missing sampling
 * folder, or about more cores, GPUs or NUMA nodes than it was built for. */
#ifndef STARCG_RUNTIME_STARPU_WARNINGS_H
#define STARCG_RUNTIME_STARPU_WARNINGS_H

/* Call within an overlay (base/overlay.h), before StarPU starts. It does nothing if the user has set STARPU_SILENT to
 * 0. Otherwise StarPU is silent until it stops, and `stderr` is a stream that drops the remaining warnings and passes
 * all other text on. No file descriptor changes. */
void warnings_hide(void);

/* Puts `stderr` back, once StarPU has started or failed to. */
void warnings_unhide(void);

#endif
