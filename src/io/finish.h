/* From what a file holds to the matrix or the vectors that were asked for. Both may take over parts of the contents. */
#ifndef STARCG_IO_FINISH_H
#define STARCG_IO_FINISH_H

#include "io/contents.h"

/* Sets what the entries imply for their mirror images, and drops those of a triangle that is not wanted. They are
 * numbered by the window. */
starcg_status settle_triangle(const char *name, enum triangle_choice triangle, const struct index_map *map,
                              struct triplets *entries);

starcg_status finish_matrix(const char *name, enum triangle_choice triangle, struct contents *contents,
                            starcg_matrix **matrix);

/* Of a file with a matrix and right-hand sides, gives the latter. */
starcg_status finish_vectors(const char *name, int64_t rows, struct contents *contents, starcg_array **array);

#endif
