/* SciPy's sparse matrices: NumPy arrays, with fixed names, in a zip archive. */
#ifndef STARCG_IO_FORMATS_NPZ_H
#define STARCG_IO_FORMATS_NPZ_H

#include "io/contents.h"
#include "io/formats/npy.h"

enum npz_member {
    NPZ_FORMAT,
    NPZ_SHAPE,
    NPZ_DATA,
    NPZ_INDICES,
    NPZ_INDPTR,
    NPZ_ROW,
    NPZ_COL,
    NPZ_COORDS,
    NPZ_OFFSETS,
    NPZ_MEMBERS
};

/* Start from a zeroed struct with `share` set. */
struct npz {
    struct share share; /* the part of the entries to keep */
    struct npy arrays[NPZ_MEMBERS];
    char *buffers[NPZ_MEMBERS]; /* NULL for a member that has not been seen */
};

/* Whether the first bytes of a file are those of such an archive. */
bool is_npz(struct span head);

/* Keeps the member if its name is one of SciPy's. */
starcg_status npz_offer(struct npz *npz, struct input *member, const char *name, bool *taken);

/* The number of members kept. */
int32_t npz_count(const struct npz *npz);

starcg_status npz_finish(const char *name, const struct npz *npz, struct contents *contents);

void npz_free(struct npz *npz);

#endif
