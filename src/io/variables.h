/* The named arrays of a file that holds several, and the choice among them. */
#ifndef STARCG_IO_VARIABLES_H
#define STARCG_IO_VARIABLES_H

#include "io/contents.h"
#include "io/input.h"

struct variable {
    char name[NAME_SIZE];
    int64_t rows, cols;
    bool is_full; /* for the loader: every element is stored */
    struct triplets entries;
    starcg_array *dense; /* if set, in place of the entries */
    char *failure;       /* why it could not be read, which matters only if it is chosen; or NULL */
};

/* Gives a chosen variable its entries or its dense array. */
typedef starcg_status variable_loader(void *context, struct variable *variable);

/* Start from a zeroed struct with `file` set, and free it after a failure too. */
struct variables {
    const char *file;
    variable_loader *load; /* NULL if the variables are read as they are added */
    void *context;
    struct variable *each;
    int64_t count, capacity;
};

/* The new variable is valid until the next is added. */
starcg_status variables_add(struct variables *variables, struct span name, struct variable **variable);

void variable_rename(struct variable *variable, struct span name);

/* Takes the variable that the request names, or else the only one of a fitting shape. A matrix also gets its right-hand
 * side, chosen likewise. */
starcg_status variables_take(struct variables *variables, struct request request, struct contents *contents);

void variables_free(struct variables *variables);

#endif
