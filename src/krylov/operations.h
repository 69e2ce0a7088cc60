/* The lines that a method's listing is made of. Each adds steps on all blocks and waits for nothing. Apart from `clear`
 * and `copy`, they skip the columns that have stopped. A sum goes to a slot, for the next scalar step to read. */
#ifndef STARCG_KRYLOV_OPERATIONS_H
#define STARCG_KRYLOV_OPERATIONS_H

#include "krylov/krylov.h"
#include "krylov/recurrences.h"

/* The coefficient 1. */
#define UNIT ((struct coefficient){0, 0})

void clear(struct krylov *k, block_vector v);
void copy(struct krylov *k, block_vector from, block_vector to);

/* Says that v will not be read again before it is written. The result of a diagonal M then need not be stored. */
void discard(struct krylov *k, block_vector v);

/* out = op in. */
void apply(struct krylov *k, struct linop *op, block_vector in, block_vector out);

/* The same, with the sum Re in'out. */
void apply_and_dot(struct krylov *k, struct linop *op, block_vector in, block_vector out, int32_t slot);

enum dot_kind {
    DOT_REAL,      /* Re x'y */
    DOT_HERMITIAN, /* x'y, in two slots */
    DOT_BILINEAR,  /* x^T y, in two slots */
};

void dot(struct krylov *k, enum dot_kind kind, block_vector x, block_vector y, int32_t slot);

/* r -= alpha q, with the sums of the stopping test. */
void update_residual(struct krylov *k, block_vector r, struct coefficient alpha, block_vector q);

/* The same for r = keep r - alpha q. */
void scale_and_update_residual(struct krylov *k, struct coefficient keep, block_vector r, struct coefficient alpha,
                               block_vector q);

struct vector_term {
    struct coefficient factor;
    block_vector vector;
};

/* y = the sum of two or three terms, each written {factor, vector}. y may be among them. */
#define LINEAR_COMBINATION(k, y, ...) linear_combination(k, y, (const struct vector_term[MAX_TERMS]){__VA_ARGS__})
void linear_combination(struct krylov *k, block_vector y, const struct vector_term terms[MAX_TERMS]);

/* ---- The search direction of CG and its kin ---- */

/* Starts the halo exchange of z, so that it travels with the sums. The next update_direction then updates the ghosts of
 * the direction as well, and the product after it needs no exchange of its own. */
void exchange(struct krylov *k, block_vector z);

/* Clears the direction and its ghosts. */
void clear_direction(struct krylov *k);

/* x += step p, then p = z + beta p. x may be NULL. It discards z. */
void update_direction(struct krylov *k, block_vector x, struct coefficient step, block_vector p, block_vector z,
                      struct coefficient beta);

/* x += step p for the direction p, in the columns that still owe that. It overwrites p there, and discards z. */
void take_last_step(struct krylov *k, struct coefficient step, block_vector z);

/* ---- Scalars ---- */

/* Adds up the sums over all blocks and ranks, and runs the recurrence on them, after any that have been put off. */
void scalar_step(struct krylov *k, enum recurrence recurrence);

/* Puts it off until the next scalar step, which saves a reduction. */
void scalar_step_later(struct krylov *k, enum recurrence recurrence);

/* Runs it now if that may spare a stopped column a costly operator, and else later. */
void scalar_step_before(struct krylov *k, const struct linop *op, enum recurrence recurrence);

#endif
