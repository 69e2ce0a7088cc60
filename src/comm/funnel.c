#include "comm/funnel.h"

#include <starpu.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* A message's own tag has 64 bits, more than MPI's. So it travels with the handle's bytes, and all share this one. */
enum { FUNNEL_TAG = 2 };

struct transfer {
    STAILQ_ENTRY(transfer) link;
    MPI_Comm comm;
    struct message message;
    void (*done)(void *context);
    void *context;
    atomic_bool acquired;
    MPI_Request request;
    unsigned char *bytes; /* the tag, and the handle's contents */
};

STAILQ_HEAD(queue, transfer);

/* Sends, and receives, go in the order of their posting. That cannot deadlock: a message depends only on earlier
 * exchanges, and all ranks make those in the same order. */
static struct queue to_send = STAILQ_HEAD_INITIALIZER(to_send), in_flight = STAILQ_HEAD_INITIALIZER(in_flight),
                    to_receive = STAILQ_HEAD_INITIALIZER(to_receive), unexpected = STAILQ_HEAD_INITIALIZER(unexpected);

/* A rank that cannot communicate cannot agree on an error, so this ends the job as a failure of MPI does. */
static void *allocate_or_end(MPI_Comm comm, size_t size)
{
    void *const memory = malloc(size);
    if (memory == NULL) {
        MPI_Comm_call_errhandler(comm, MPI_ERR_NO_MEM);
        abort();
    }
    return memory;
}

static struct transfer *transfer_create(MPI_Comm comm, struct message message)
{
    struct transfer *const transfer = allocate_or_end(comm, sizeof *transfer);
    *transfer = (struct transfer){.comm = comm, .message = message};
    return transfer;
}

static void transfer_free(struct transfer *transfer)
{
    free(transfer->bytes);
    free(transfer);
}

static void note_acquired(void *transfer)
{
    ((struct transfer *)transfer)->acquired = true;
}

void funnel_post(MPI_Comm comm, struct message message, void (*done)(void *context), void *context)
{
    struct transfer *const transfer = transfer_create(comm, message);
    struct queue *const queue = message.outgoing ? &to_send : &to_receive;
    transfer->done = done;
    transfer->context = context;
    STAILQ_INSERT_TAIL(queue, transfer, link);
    starpu_data_acquire_on_node_cb(message.handle, STARPU_MAIN_RAM, message.outgoing ? STARPU_R : STARPU_W,
                                   note_acquired, transfer);
}

static bool start_a_send(void)
{
    struct transfer *const send = STAILQ_FIRST(&to_send);
    if (send == NULL || !send->acquired)
        return false;
    const struct message *const message = &send->message;
    const size_t size = starpu_data_get_size(message->handle);
    send->bytes = allocate_or_end(send->comm, sizeof message->tag + size);
    memcpy(send->bytes, &message->tag, sizeof message->tag);
    memcpy(send->bytes + sizeof message->tag, starpu_data_handle_to_pointer(message->handle, STARPU_MAIN_RAM), size);
    starpu_data_release_on_node(message->handle, STARPU_MAIN_RAM);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): finish_a_send completes the request */
    MPI_Isend(send->bytes, (int)(sizeof message->tag + size), MPI_BYTE, message->peer, FUNNEL_TAG, send->comm,
              &send->request);
    STAILQ_REMOVE_HEAD(&to_send, link);
    STAILQ_INSERT_TAIL(&in_flight, send, link);
    return true;
}

static bool finish_a_send(void)
{
    struct transfer *const send = STAILQ_FIRST(&in_flight);
    int complete = 0;
    if (send != NULL)
        MPI_Test(&send->request, &complete, MPI_STATUS_IGNORE);
    if (!complete)
        return false;
    STAILQ_REMOVE_HEAD(&in_flight, link);
    send->done(send->context);
    transfer_free(send);
    return true;
}

/* Queues the peer's next message as unexpected, if it has come. */
static bool take_a_message(MPI_Comm comm, int32_t peer)
{
    MPI_Status status;
    int found = 0, size = 0;
    MPI_Iprobe(peer, FUNNEL_TAG, comm, &found, &status);
    if (!found)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &size);
    struct transfer *const arrival = transfer_create(comm, (struct message){.peer = peer});
    arrival->bytes = allocate_or_end(comm, (size_t)size);
    MPI_Recv(arrival->bytes, size, MPI_BYTE, peer, FUNNEL_TAG, comm, MPI_STATUS_IGNORE);
    memcpy(&arrival->message.tag, arrival->bytes, sizeof arrival->message.tag);
    STAILQ_INSERT_TAIL(&unexpected, arrival, link);
    return true;
}

static struct transfer *arrival_for(const struct transfer *receive)
{
    struct transfer *arrival = STAILQ_FIRST(&unexpected);
    while (arrival != NULL && !(arrival->comm == receive->comm && arrival->message.peer == receive->message.peer &&
                                arrival->message.tag == receive->message.tag))
        arrival = STAILQ_NEXT(arrival, link);
    return arrival;
}

static bool advance_a_receive(void)
{
    struct transfer *const receive = STAILQ_FIRST(&to_receive);
    if (receive == NULL)
        return false;
    const struct message *const message = &receive->message;
    struct transfer *const arrival = arrival_for(receive);
    if (arrival == NULL)
        return take_a_message(receive->comm, message->peer);
    if (!receive->acquired)
        return false;
    memcpy(starpu_data_handle_to_pointer(message->handle, STARPU_MAIN_RAM), arrival->bytes + sizeof message->tag,
           starpu_data_get_size(message->handle));
    starpu_data_release_on_node(message->handle, STARPU_MAIN_RAM);
    STAILQ_REMOVE(&unexpected, arrival, transfer, link);
    STAILQ_REMOVE_HEAD(&to_receive, link);
    receive->done(receive->context);
    transfer_free(arrival);
    transfer_free(receive);
    return true;
}

bool funnel_progress(void)
{
    const bool started = start_a_send(), finished = finish_a_send(), received = advance_a_receive();
    return started || finished || received;
}

bool funnel_is_empty(void)
{
    return STAILQ_EMPTY(&to_send) && STAILQ_EMPTY(&in_flight) && STAILQ_EMPTY(&to_receive);
}
