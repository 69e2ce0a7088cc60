/* Steps y = w x that are held back, so that y need never be stored. This is how Jacobi is fused into the passes around
 * it: a later step that reads y reads w and x instead if it can, and only one that cannot makes y real. */
#ifndef STARCG_RUNTIME_BATCH_DEFERRED_H
#define STARCG_RUNTIME_BATCH_DEFERRED_H

#include "runtime/batch/step.h"

enum { MAX_DEFERRED = 3 };

struct deferred_step {
    struct scaling scaling;
    bool stored; /* the step has been emitted; the scaling still holds, and may still save a reader the fetch of y */
    struct step step;
};

/* Those of one block. It starts zeroed. */
struct deferred_steps {
    int32_t count;
    struct deferred_step each[MAX_DEFERRED];
};

/* Gets a step that can no longer be held back. */
struct step_sink {
    void (*emit)(void *context, const struct step *step);
    void *context;
};

/* Prepares for a step that comes next: rewrites it, emits what it needs first, and forgets what it overwrites. */
void deferred_resolve(struct deferred_steps *deferred, struct step *step, struct step_sink sink);

/* Holds a resolved step back, or emits it if there is no room. */
void deferred_add(struct deferred_steps *deferred, const struct step *step, struct scaling scaling,
                  struct step_sink sink);

/* Forgets the step that defines y, if there is one. */
void deferred_discard(struct deferred_steps *deferred, starpu_data_handle_t y);

/* Emits all that are not yet stored, and forgets them. */
void deferred_store_all(struct deferred_steps *deferred, struct step_sink sink);

/* Whether the same steps would be rewritten alike after either. */
bool deferred_same(const struct deferred_steps *first, const struct deferred_steps *second);

#endif
