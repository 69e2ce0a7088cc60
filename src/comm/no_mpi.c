/* A build without MPI. The only communicator is that of self.c, which has no messages. */
#include "base/error.h"
#include "comm/transport.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

starcg_status transport_start(int64_t *handle)
{
    return FAIL(STARCG_INVALID, "this starcg was built without MPI; build it with ./setup.sh --with-mpi");
}

starcg_status transport_open(int64_t handle, struct group_of_ranks *all, struct group_of_ranks *host)
{
    return transport_start(&handle);
}

starcg_status transport_check_process(void)
{
    return STARCG_OK;
}

void transport_stop(void)
{
}
void transport_close(struct group_of_ranks group)
{
}
void transport_detach(struct group_of_ranks group)
{
}
void transport_drain(struct group_of_ranks group)
{
}
void transport_post(struct group_of_ranks group, struct message message, void (*done)(void *context), void *context)
{
}

starcg_status transport_attach(struct group_of_ranks group)
{
    return STARCG_INVALID;
}

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
