/* A record is one line of numbers: an entry of a sparse matrix, or a row of a table. */
#ifndef STARCG_IO_TEXT_RECORD_H
#define STARCG_IO_TEXT_RECORD_H

#include "io/text/fields.h"
#include "solver/options.h"
#include "sparse/assembly_record.h"
#include "sparse/csr.h"

/* A node and a degree of freedom (DOF) label an unknown of Abaqus. They are integers, and are stored as numbers. */
enum role { ROLE_NUMBER, ROLE_IMAGINARY, ROLE_ROW, ROLE_COLUMN, ROLE_NODE, ROLE_DOF, ROLE_IGNORED };

/* How a number is written: 1.0, 1+2j or (1.0,2.0). Real numbers may stand among sums, but not among pairs. */
enum notation { NOTATION_REAL, NOTATION_SUM, NOTATION_PAIR };

enum { MAX_ROLES = 16, MAX_DOF = 99, ANY_COUNT = -1 };

struct layout {
    enum separator separator;
    enum decimal_choice decimal;
    enum notation notation;
    int64_t fields;
    enum role roles[MAX_ROLES]; /* later fields are numbers */
    uint32_t labels;            /* a bit for each ignored field that names the row */
    bool wrapped;               /* a record is one number, and a line may hold several */
    bool may_be_wrapped;        /* so the message about a short line says how to ask for that */
    int64_t base, rows, cols;   /* the file's indices start at `base`; they are stored 0-based */
    int64_t column_shift;       /* added to the base of the columns */
    bool base_is_fixed;         /* by the format, whatever --index-base says */
    int64_t count;              /* of records, or ANY_COUNT */
};

/* The doubles in each value. */
int32_t layout_parts(const struct layout *layout);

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
    struct span rest; /* the fields of a wrapped line that are yet to be parsed */
};

/* Parses and consumes one record, or else sets *found to false and consumes blank lines or a comment. */
starcg_status parse_record(const struct layout *layout, struct cursor *cursor, struct position *position,
                           double *numbers, bool *found);

#endif
