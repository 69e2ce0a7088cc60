/* Turns a file's contents into the requested matrix or vectors. The result may take over parts of the contents. */
#ifndef STARCG_IO_FINISH_H
#define STARCG_IO_FINISH_H

#include "io/contents.h"

/* Gives the index of the first off-diagonal entry of a square matrix whose mirror image is stored too, or -1. */
starcg_status find_pair(const struct triplets *entries, int64_t *index);

/* Applies the option `triangle`: sets how the entries are mirrored, and drops those of an unwanted triangle. Their
 * positions are local indices of `map`, whose ranks must all call this. */
starcg_status settle_triangle(const char *name, enum triangle_choice triangle, const struct index_map *map,
                              struct triplets *entries);

starcg_status finish_matrix(const char *name, enum triangle_choice triangle, struct contents *contents,
                            starcg_matrix **matrix);

/* If the file has both a matrix and right-hand sides, this gives the right-hand sides. */
starcg_status finish_vectors(const char *name, int64_t rows, struct contents *contents, starcg_array **array);

#endif
