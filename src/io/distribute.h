/* Reads a matrix file into a distributed matrix. */
#ifndef STARCG_IO_DISTRIBUTE_H
#define STARCG_IO_DISTRIBUTE_H

#include "io/contents.h"

/* Collective. Free the matrix after a failure too. */
starcg_status distribute_file(starcg_ranks *ranks, const char *path, const starcg_options *options, struct share share,
                              starcg_matrix **matrix);

#endif
