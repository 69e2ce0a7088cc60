/* A record is one line of numbers: an entry of a sparse matrix, or a row of a table. */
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
    uint32_t labels;            /* a bit for each ignored field that names the row */
    bool paired;                /* each number is complex, as in 1+2j */
    int64_t base, rows, cols;   /* the file's indices start at `base`; they are stored 0-based */
    int64_t count;              /* of records, or ANY_COUNT */
};

static inline enum role role_of(const struct layout *layout, int64_t field)
{
    return field < MAX_ROLES ? layout->roles[field] : ROLE_NUMBER;
}

int64_t layout_count(const struct layout *layout, enum role role);

/* The doubles in a record. */
int64_t layout_numbers(const struct layout *layout);

/* The decimal marks seen so far. A file with both a point and a comma has thousands separators, and is refused. */
struct marks {
    char decimal;       /* '.', ',', or 0 if neither was seen */
    bool comma_is_sure; /* some comma cannot have been a thousands separator */
    int64_t first_comma_line;
};

/* The parser's position. The text ends with a line terminator. */
struct cursor {
    const char *name;
    struct span text;
    int64_t line; /* the number of the last line consumed */
    struct marks marks;
};

/* Parses and consumes one line, or a run of empty ones. *found is false if they were blank or a comment. */
starcg_status parse_record(const struct layout *layout, struct cursor *cursor, struct position *position,
                           double *numbers, bool *found);

#endif
