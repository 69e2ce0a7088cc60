#include <pthread.h>
#include <sched.h>
#include <starpu_mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/overlay.h"
#include "base/threads.h"
#include "comm/funnel.h"

/* The funnel's tag is 2, and StarPU-MPI's own begin at 42. */
enum { SWAP_TAG = 1, LARGEST_PIECE = 1 << 30 };

/* A wait first yields this many times, and then sleeps for growing intervals. */
enum { YIELDS = 50, NAP_STEP_NS = 2000, LONGEST_NAP_NS = 500000 };

enum { MAX_ATTACHED = 8 };

/* MPICH's MPI_MAX_LIBRARY_VERSION_STRING, which is larger than Open MPI's. */
enum { LONGEST_VERSION = 8192 };

/* StarPU-MPI listens on each communicator until it shuts down, so freeing one is deferred until then. */
static struct {
    pthread_mutex_t lock;
    int32_t users, count;
    struct {
        MPI_Comm comm;
        bool closed;
    } attached[MAX_ATTACHED];
} service = {.lock = PTHREAD_MUTEX_INITIALIZER};

static MPI_Comm comm_of(struct group_of_ranks group)
{
    return MPI_Comm_f2c((MPI_Fint)group.handle);
}

static void pause_after(int64_t tries)
{
    if (tries < YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){0, min64(NAP_STEP_NS * (tries - YIELDS), LONGEST_NAP_NS)}, NULL);
}

static void allreduce(struct group_of_ranks group, double *values, int32_t count, enum combination how)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int done = 0;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, how == COMBINE_SUM ? MPI_SUM : MPI_MAX, comm_of(group),
                   &request);
    for (int64_t tries = 0; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done; tries++)
        if (!group.funneled || !funnel_progress()) /* a rank that is late may be waiting for a message */
            pause_after(tries);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void broadcast(struct group_of_ranks group, void *bytes, size_t size, int32_t root)
{
    MPI_Bcast(bytes, (int)size, MPI_BYTE, root, comm_of(group));
}

static void allgather(struct group_of_ranks group, const void *own, size_t size, void *all)
{
    MPI_Allgather(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, comm_of(group));
}

static void alltoall(struct group_of_ranks group, const int64_t *out, int64_t *in)
{
    MPI_Alltoall(out, 1, MPI_INT64_T, in, 1, MPI_INT64_T, comm_of(group));
}

/* The next piece of a rank's parcel, from byte `done` on. Parcels go in pieces because MPI's counts are ints. */
static int piece_of(struct parcels parcels, int32_t rank, size_t size, int64_t done, void **bytes)
{
    const int64_t left = (parcels.starts[rank + 1] - parcels.starts[rank]) * (int64_t)size - done;
    *bytes = left > 0 ? (char *)parcels.items + parcels.starts[rank] * (int64_t)size + done : NULL;
    return (int)max64(0, min64(left, LARGEST_PIECE));
}

/* Pairwise exchange: in round k, rank r sends to r + k and receives from r - k, so it cannot deadlock. */
static void alltoallv(struct group_of_ranks group, struct parcels out, struct parcels in, size_t size)
{
    for (int32_t shift = 0; shift < group.size; shift++) {
        const int32_t to = (group.rank + shift) % group.size, from = (group.rank + group.size - shift) % group.size;
        for (int64_t done = 0;; done += LARGEST_PIECE) {
            void *sent = NULL, *received = NULL;
            const int sending = piece_of(out, to, size, done, &sent),
                      receiving = piece_of(in, from, size, done, &received);
            if (sending == 0 && receiving == 0)
                break;
            MPI_Sendrecv(sent, sending, MPI_BYTE, sending > 0 ? to : MPI_PROC_NULL, SWAP_TAG, received, receiving,
                         MPI_BYTE, receiving > 0 ? from : MPI_PROC_NULL, SWAP_TAG, comm_of(group), MPI_STATUS_IGNORE);
        }
    }
}

static struct group_of_ranks group_of(MPI_Comm comm, bool funneled)
{
    static const struct collectives collectives = {allreduce, broadcast, allgather, alltoall, alltoallv};
    int rank = 0, size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    return (struct group_of_ranks){&collectives, MPI_Comm_c2f(comm), rank, size, funneled};
}

/* Whether MPI had been started when this thread last forked, and whether this process is the child of such a fork. */
static _Thread_local int started_at_fork;
static bool inherited;

static void before_fork(void)
{
    MPI_Initialized(&started_at_fork);
}

static void in_child(void)
{
    inherited = inherited || started_at_fork;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, NULL, in_child);
}

starcg_status transport_check_process(void)
{
    return inherited ? FAIL(STARCG_DEVICE_ERROR, "this process was forked from an MPI rank, and is not a rank itself")
                     : STARCG_OK;
}

#ifdef OPEN_MPI
static const bool IS_OPEN_MPI = true;
static const char BUILT_WITH[] = "Open MPI";
#else
static const bool IS_OPEN_MPI = false;
static const char BUILT_WITH[] = "an MPI other than Open MPI";
#endif

/* A program's own MPI library takes over starcg's calls. Open MPI and the MPICH family have different handles and
 * constants, so each would misread the other's. Only this function means the same to both. */
static starcg_status check_library(void)
{
    char version[LONGEST_VERSION] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);
    if ((strstr(version, "Open MPI") != NULL) == IS_OPEN_MPI)
        return transport_check_process();
    version[strcspn(version, ",\n")] = '\0';
    for (char *tab = version; (tab = strchr(tab, '\t')) != NULL;)
        *tab = ' ';
    return FAIL(STARCG_INVALID, "this program runs on '%.80s', but starcg was built with %s; build both with one MPI",
                version, BUILT_WITH);
}

starcg_status transport_start(int64_t *handle)
{
    int started = 0, level = 0;
    TRY(check_library());
    MPI_Initialized(&started);
    if (started)
        return FAIL(STARCG_INVALID, "MPI has been started before; pass a communicator to starcg_ranks_create");
    TRY(overlay_begin());
    overlay_default("OMPI_MCA_mpi_yield_when_idle", "1"); /* or Open MPI's polling starves a worker on the same core */
    const int result = MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    overlay_end();
    if (result != MPI_SUCCESS)
        return FAIL(STARCG_DEVICE_ERROR, "MPI could not start");
    *handle = MPI_Comm_c2f(MPI_COMM_WORLD);
    return STARCG_OK;
}

/* In MPICH's MPI_Finalize over UCX and TCP, a rank asks its peers to acknowledge its last messages, and stops answering
 * once they have. A peer that answered from an earlier call is then never answered itself. So all ranks first leave
 * their last call. */
void transport_stop(void)
{
#ifdef MPICH
    enum { LEAVING_NS = 50000000 };
    MPI_Barrier(MPI_COMM_WORLD);
    nanosleep(&(struct timespec){0, LEAVING_NS}, NULL);
#endif
    MPI_Finalize();
}

starcg_status transport_open(int64_t handle, struct group_of_ranks *all, struct group_of_ranks *host)
{
    int started = 0, ended = 0, level = 0;
    MPI_Comm copy = MPI_COMM_NULL, part = MPI_COMM_NULL;
    TRY(check_library());
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return FAIL(STARCG_INVALID, "MPI must be running, and be the one that starcg was built with (%s)", BUILT_WITH);
    if (MPI_Comm_f2c((MPI_Fint)handle) == MPI_COMM_NULL)
        return FAIL(STARCG_INVALID, "the communicator is MPI_COMM_NULL");
    if (MPI_Comm_dup(MPI_Comm_f2c((MPI_Fint)handle), &copy) != MPI_SUCCESS)
        return FAIL(STARCG_DEVICE_ERROR, "MPI could not copy the communicator");
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL); /* ranks that cannot communicate cannot agree on an error */
    MPI_Comm_split_type(copy, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part);
    MPI_Query_thread(&level);
    MPI_Allreduce(MPI_IN_PLACE, &level, 1, MPI_INT, MPI_MIN, copy);
    *all = group_of(copy, level < MPI_THREAD_MULTIPLE);
    *host = group_of(part, level < MPI_THREAD_MULTIPLE);
    return STARCG_OK;
}

static int32_t place_in_service(MPI_Comm comm)
{
    int32_t place = 0;
    while (place < service.count && service.attached[place].comm != comm)
        place++;
    return place;
}

void transport_close(struct group_of_ranks group)
{
    MPI_Comm comm = comm_of(group);
    int ended = 0;
    MPI_Finalized(&ended);
    pthread_mutex_lock(&service.lock);
    if (place_in_service(comm) < service.count)
        service.attached[place_in_service(comm)].closed = true;
    else if (!ended)
        MPI_Comm_free(&comm);
    pthread_mutex_unlock(&service.lock);
}

static starcg_status start_service(MPI_Comm comm)
{
    int32_t threads = 0;
    TRY(try_threads(1, 1, &threads));
    TRY(overlay_begin());
    overlay_default("STARPU_MPI_NOBIND", "1"); /* StarPU-MPI would bind its thread with no regard for other ranks */
    const int result = starpu_mpi_init_comm(NULL, NULL, 0, comm);
    overlay_end();
    return result == 0 ? STARCG_OK : FAIL(STARCG_DEVICE_ERROR, "StarPU-MPI could not start");
}

static starcg_status join_service(MPI_Comm comm)
{
    if (place_in_service(comm) < service.count)
        return STARCG_OK;
    if (service.count == MAX_ATTACHED)
        return FAIL(STARCG_INVALID, "solvers may use up to %d sets of ranks until all are freed", MAX_ATTACHED);
    if (service.count > 0) {
        starpu_mpi_comm_register(comm);
    } else {
        TRY(start_service(comm));
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL); /* starpu_mpi_init_comm has replaced the handler */
    }
    service.attached[service.count].comm = comm;
    service.attached[service.count++].closed = false;
    return STARCG_OK;
}

starcg_status transport_attach(struct group_of_ranks group)
{
    if (group.funneled) /* a submission that waited for tasks would wait for messages that nobody moves */
        return getenv("STARPU_LIMIT_MAX_SUBMITTED_TASKS") == NULL
                   ? STARCG_OK
                   : FAIL(STARCG_INVALID,
                          "on several ranks, STARPU_LIMIT_MAX_SUBMITTED_TASKS needs MPI_THREAD_MULTIPLE");
    pthread_mutex_lock(&service.lock);
    const starcg_status status = join_service(comm_of(group));
    service.users += status == STARCG_OK;
    pthread_mutex_unlock(&service.lock);
    return status;
}

void transport_detach(struct group_of_ranks group)
{
    if (group.funneled)
        return;
    pthread_mutex_lock(&service.lock);
    if (--service.users == 0)
        starpu_mpi_shutdown_comm(service.attached[0].comm);
    for (; service.users == 0 && service.count > 0; service.count--)
        if (service.attached[service.count - 1].closed)
            MPI_Comm_free(&service.attached[service.count - 1].comm);
    pthread_mutex_unlock(&service.lock);
}

void transport_post(struct group_of_ranks group, struct message message, void (*done)(void *context), void *context)
{
    if (group.funneled)
        funnel_post(comm_of(group), message, done, context);
    else
        (message.outgoing ? starpu_mpi_isend_detached : starpu_mpi_irecv_detached)(
            message.handle, message.peer, message.tag, comm_of(group), done, context);
}

void transport_drain(struct group_of_ranks group)
{
    for (int64_t tries = 0; group.funneled && !funnel_is_empty(); tries++)
        if (funnel_progress())
            tries = 0;
        else
            pause_after(tries);
}
