/* A step: a codelet, its handles and its arguments. Algorithms are written as steps; a plan turns them into tasks. */
#ifndef STARCG_RUNTIME_STEP_H
#define STARCG_RUNTIME_STEP_H

#include <starpu.h>
#include <stdbool.h>

enum { STEP_BUFFERS = 20, STEP_ARGUMENT_BYTES = 96 };

struct step;

/* May fold `step` into the one before it in a batch; says whether it did. */
typedef bool fuse_function(struct step *previous, const struct step *step);

/* Steps are compared as bytes, so build one from zeroed memory. */
struct step {
    struct starpu_codelet *codelet;
    fuse_function *fuse;
    int32_t buffers;
    int32_t argument_bytes;
    starpu_data_handle_t handles[STEP_BUFFERS];
    enum starpu_data_access_mode modes[STEP_BUFFERS];
    _Alignas(16) unsigned char argument[STEP_ARGUMENT_BYTES];
};

#endif
