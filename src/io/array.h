#ifndef STARCG_IO_ARRAY_H
#define STARCG_IO_ARRAY_H

#include "starcg.h"

/* Column by column, with no gaps. */
struct starcg_array {
    starcg_type type;
    int64_t rows, columns;
    double *values;
};

#endif
