/* The entries of a text that the first rank is reading. Their owners are known only at its end, so each batch is parked
 * in even parts on all ranks. */
#ifndef STARCG_IO_ENTRY_BUFFER_H
#define STARCG_IO_ENTRY_BUFFER_H

#include "io/entry_sink.h"

/* It starts zeroed, but for the ranks. */
struct entry_buffer {
    const starcg_ranks *ranks;
    struct triplets *parts; /* one for each batch */
    int64_t count, capacity;
};

/* On the first rank: for its outlet, and then at the end. */
taking_function entry_buffer_batch;
starcg_status entry_buffer_close(const struct entry_buffer *entry_buffer);

/* On the others, meanwhile. */
starcg_status entry_buffer_receive(struct entry_buffer *entry_buffer);

void entry_buffer_free(struct entry_buffer *entry_buffer);

#endif
