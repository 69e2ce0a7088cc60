/* An account counts the bytes that are copied between memories for one solver's handles. StarPU's own counters are for
 * the whole process, and are reset by reading. */
#ifndef STARCG_RUNTIME_DATA_ACCOUNT_H
#define STARCG_RUNTIME_DATA_ACCOUNT_H

#include <stdbool.h>
#include <stdint.h>

/* The numbers come round again after about a thousand. Account 0 is that of handles which no solver has used. */
int32_t account_open(void);

struct transfer {
    int64_t bytes;
    double start; /* in microseconds since StarPU started */
    bool to_gpu;
};

/* Call it once the copy is done or, if it is asynchronous, queued. */
void account_charge(int32_t account, struct transfer transfer);

/* Gives the count, and sets it back to zero. */
int64_t account_take_bytes(int32_t account);

/* Called on any thread. */
typedef void transfer_listener(void *context, struct transfer transfer);

/* Tells the listener of each later transfer; nobody, if `context` is NULL. */
void account_listen(int32_t account, transfer_listener *listener, void *context);

#endif
