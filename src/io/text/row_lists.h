/* The lines in which PETSc and MFEM list a matrix row by row. */
#ifndef STARCG_IO_TEXT_ROW_LISTS_H
#define STARCG_IO_TEXT_ROW_LISTS_H

#include "io/contents.h"
#include "io/input.h"

/* Takes the number of the next row off the line, and adds that row. Rows count from 0, and none may be missing. */
starcg_status begin_row(struct input *input, struct span *line, struct triplets *entries);

/* Adds the rest of the line to the last row: pairs "(column, value)" or, if there is a *column to count in, bare
 * values. The matrix is widened to hold them. */
starcg_status extend_row(struct input *input, struct span line, int64_t *column, struct triplets *entries);

#endif
