/* Messages for programs that let only their own thread call MPI, as PETSc's do. StarPU-MPI needs a thread of its own,
 * so here the calling thread moves each handle, once StarPU has made it ready. */
#ifndef STARCG_COMM_FUNNEL_H
#define STARCG_COMM_FUNNEL_H

#include <mpi.h>

#include "comm/transport.h"

void funnel_post(MPI_Comm comm, struct message message, void (*done)(void *context), void *context);

/* Sends and receives what it can without waiting, and tells whether there was anything. */
bool funnel_progress(void);

bool funnel_is_empty(void);

#endif
