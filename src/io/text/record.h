/* One line of numbers: an entry of a sparse matrix, or a row of a table. */
#ifndef STARCG_IO_TEXT_RECORD_H
#define STARCG_IO_TEXT_RECORD_H

#include "io/text/fields.h"
#include "solver/options.h"
#include "sparse/assembly_record.h"
#include "sparse/csr.h"

enum role { ROLE_NUMBER, ROLE_IMAGINARY, ROLE_ROW, ROLE_COLUMN, ROLE_IGNORED };

enum { MAX_ROLES = 16, ANY_COUNT = -1 };

struct layout {
    enum separator separator;
    enum decimal_choice decimal;
    int64_t fields;
    enum role roles[MAX_ROLES]; /* later fields are numbers */
    bool paired;                /* each number is complex, as in 1+2j */
    int64_t base, rows, cols;   /* an index is from `base` on, and is stored from 0 */
    int64_t count;              /* of records, or ANY_COUNT */
};

static inline enum role role_of(const struct layout *layout, int64_t field)
{
    return field < MAX_ROLES ? layout->roles[field] : ROLE_NUMBER;
}

int64_t layout_count(const struct layout *layout, enum role role);

/* The doubles in a record. */
int64_t layout_numbers(const struct layout *layout);

/* How the numbers so far were written. A file with both marks has thousands separators, and is refused. */
struct marks {
    char decimal;       /* '.', ',', or 0 if neither was seen */
    bool comma_is_sure; /* one could not have been a thousands separator */
    int64_t first_comma_line;
};

/* Where lines are being parsed. The text ends with a line end. */
struct cursor {
    const char *name;
    struct span text;
    int64_t line; /* the number of the last one passed */
    struct marks marks;
};

/* Passes a line. `found` is false if it was blank or a comment. */
starcg_status parse_record(const struct layout *layout, struct cursor *cursor, struct position *position,
                           double *numbers, bool *found);

#endif
