/* StarPU's idle workers spin, whether they drive a core or a GPU. One that shares its core with the thread that it is
 * waiting for, such as StarPU-MPI's, would keep that thread from running. */
#ifndef STARCG_RUNTIME_STARPU_WORKER_YIELD_H
#define STARCG_RUNTIME_STARPU_WORKER_YIELD_H

/* Makes the workers call sched_yield as they poll. Call it once, after StarPU has started. */
void workers_start_yielding(void);

/* Call before StarPU stops. Does nothing unless the workers are yielding. */
void workers_stop_yielding(void);

#endif
