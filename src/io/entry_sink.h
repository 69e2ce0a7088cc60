/* Where a text's entries go while it is read, if the reader is not to hold them all. The first few stay behind, since
 * they may turn out to be a heading, and the outlet notes what a reader must know of the others. */
#ifndef STARCG_IO_ENTRY_SINK_H
#define STARCG_IO_ENTRY_SINK_H

#include "sparse/assemble.h"

enum { KEPT_RECORDS = 3 };

struct extent {
    int64_t least; /* of all indices */
    int64_t last_row, last_column;
};

/* Widens it by the positions from `first` on. */
struct extent extent_of(struct extent extent, const struct triplets *entries, int64_t first, bool has_columns);

static const struct extent NO_EXTENT = {INT64_MAX, 0, 0};

/* Each entry has `parts` numbers, which is 0 in a pattern. */
typedef starcg_status taking_function(void *context, const struct triplets *entries);

struct entry_sink {
    taking_function *take;
    void *context;
    int64_t count;
    struct extent extent;
    struct position sought[2 * KEPT_RECORDS]; /* the kept ones, and those less 1 */
    bool seen[2 * KEPT_RECORDS];
    int32_t shift; /* that the reader has since taken off all indices */
};

/* Passes on all but the kept records, if there are enough to be worth it or they are the `last` of many. */
starcg_status entry_sink_drain(struct entry_sink *sink, struct triplets *records, int64_t numbers, bool last);

/* These take NULL for no outlet. */
static inline int64_t entry_sink_count(const struct entry_sink *sink)
{
    return sink != NULL ? sink->count : 0;
}

static inline struct extent entry_sink_extent(const struct entry_sink *sink)
{
    return entry_sink_count(sink) > 0 ? sink->extent : NO_EXTENT;
}

/* For one of the sought positions. */
bool entry_sink_saw(const struct entry_sink *sink, struct position position);

#endif
