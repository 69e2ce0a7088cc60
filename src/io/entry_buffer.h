/* Holds the entries of a text file while rank 0 reads it. Their owners are known only at the end of the file, so each
 * batch is scattered evenly over the ranks, and none holds the whole matrix. */
#ifndef STARCG_IO_ENTRY_BUFFER_H
#define STARCG_IO_ENTRY_BUFFER_H

#include "io/entry_sink.h"

/* Start from a zeroed struct with `ranks` set. */
struct entry_buffer {
    const starcg_ranks *ranks;
    struct triplets *parts; /* one for each batch */
    int64_t count, capacity;
};

/* Rank 0 passes each batch to the first, as the function of its entry sink, and calls the second at the end of the
 * file. */
taking_function entry_buffer_batch;
starcg_status entry_buffer_close(const struct entry_buffer *entry_buffer);

/* The other ranks call this meanwhile. It returns when rank 0 closes the buffer. */
starcg_status entry_buffer_receive(struct entry_buffer *entry_buffer);

void entry_buffer_free(struct entry_buffer *entry_buffer);

#endif
