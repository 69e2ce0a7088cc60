/* The entries of a text that the first rank is reading. Their owners are known only at its end, so each batch is parked
 * in even parts on all ranks. */
#ifndef STARCG_IO_ENTRY_BUFFER_H
#define STARCG_IO_ENTRY_BUFFER_H

#include "io/entry_sink.h"

/* It starts zeroed, but for the ranks. */
struct stash {
    const starcg_ranks *ranks;
    struct triplets *parts; /* one for each batch */
    int64_t count, capacity;
};

/* On the first rank: for its outlet, and then at the end. */
taking_function stash_batch;
starcg_status stash_close(const struct stash *stash);

/* On the others, meanwhile. */
starcg_status stash_receive(struct stash *stash);

void stash_free(struct stash *stash);

#endif
