/* AmgX's system files. The text form is Matrix Market with a comment such as "%%AMGX 3 3 diagonal rhs solution", which
 * gives the block size and says what follows the entries. */
#ifndef STARCG_IO_FORMATS_AMGX_H
#define STARCG_IO_FORMATS_AMGX_H

#include "io/formats/formats.h"

struct amgx {
    bool has_diagonal, has_rhs, has_solution, from_zero;
    int64_t block_sizes[2];
    int32_t block_count; /* of the sizes that were given */
};

bool is_amgx_comment(struct span line);

/* Adds what the comment says to a struct that starts zeroed. */
void note_amgx_comment(struct span line, struct amgx *amgx);

static inline bool amgx_has_more(const struct amgx *amgx)
{
    return amgx->has_diagonal || amgx->has_rhs || amgx->has_solution;
}

/* Reads what follows the entries, which `contents` has. */
starcg_status finish_amgx(struct input *input, struct request request, const struct amgx *amgx,
                          struct contents *contents);

#endif
