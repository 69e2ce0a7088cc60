/* Abaqus labels an unknown by its node and its degree of freedom. starcg orders them by node, and then by that. */
#ifndef STARCG_IO_FORMATS_ABAQUS_LABELS_H
#define STARCG_IO_FORMATS_ABAQUS_LABELS_H

#include "io/contents.h"

/* A set of labels, each as one integer that sorts as they do. Start from a zeroed struct, and free `keys`. */
struct labels {
    int64_t *keys;
    int64_t count, capacity;
    int64_t sorted; /* how many of them labels_find searches */
};

int64_t label_key(double node, double dof);

starcg_status labels_add(struct labels *labels, int64_t key);

/* Sorts the keys, and drops repeated ones. */
void labels_sort(struct labels *labels);

/* The key's place among the sorted ones, or -1. */
int64_t labels_find(const struct labels *labels, int64_t key);

/* Gives a matrix its unknowns, and tells multigrid which belong together. */
starcg_status labels_attach(const struct labels *labels, struct attachments *attached);

#endif
