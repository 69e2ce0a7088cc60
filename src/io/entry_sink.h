/* An entry sink takes a text file's entries in batches, so that the reader need not hold them all. The first
 * KEPT_RECORDS stay with the reader, since they may turn out to be a header. The sink keeps the statistics of the
 * others that the reader needs to decide that. */
#ifndef STARCG_IO_ENTRY_SINK_H
#define STARCG_IO_ENTRY_SINK_H

#include "sparse/assemble.h"

enum { KEPT_RECORDS = 3 };

struct extent {
    int64_t least; /* the smallest row or column index */
    int64_t last_row, last_column;
};

/* Extends the bounds by the positions from `first` on. */
struct extent extent_of(struct extent extent, const struct triplets *entries, int64_t first, bool has_columns);

static const struct extent NO_EXTENT = {INT64_MAX, 0, 0};

/* Each entry has `parts` numbers, which is 0 in a pattern. */
typedef starcg_status taking_function(void *context, const struct triplets *entries);

struct entry_sink {
    taking_function *take;
    void *context;
    int64_t count;
    struct extent extent;
    struct position sought[2 * KEPT_RECORDS]; /* the kept records' positions, as read and minus 1 */
    bool seen[2 * KEPT_RECORDS];
    int32_t shift; /* the index base, which must still be subtracted from the drained entries */
};

/* Passes all but the kept records to the sink, if they fill a batch, or if they are the `last` and earlier ones went
 * there too. */
starcg_status entry_sink_drain(struct entry_sink *sink, struct triplets *records, int64_t numbers, bool last);

/* These accept a NULL sink. */
static inline int64_t entry_sink_count(const struct entry_sink *sink)
{
    return sink != NULL ? sink->count : 0;
}

static inline struct extent entry_sink_extent(const struct entry_sink *sink)
{
    return entry_sink_count(sink) > 0 ? sink->extent : NO_EXTENT;
}

/* Whether a drained entry had this position, which must be one of `sought`. */
bool entry_sink_saw(const struct entry_sink *sink, struct position position);

#endif
