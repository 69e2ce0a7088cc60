/* The operations, as steps. Each adds its step to a block of a plan, and does nothing when there are no rows.
 * kernel/calls.h says what each computes. A null handle stands for an optional input that is left out. */
#ifndef STARCG_CODELETS_CODELETS_H
#define STARCG_CODELETS_CODELETS_H

#include "kernel/calls.h"
#include "runtime/plan.h"

/* Where a step goes, and the vectors that it works on. */
struct site {
    struct plan *plan;
    int32_t block;
    struct shape shape;
};

/* The handles of a sum_target. */
struct sum_handles {
    starpu_data_handle_t state, roots, work;
    int32_t height;
};

void submit_fill(struct site site, double real, double imaginary, starpu_data_handle_t x);

void submit_pack(struct site site, starpu_data_handle_t indices, starpu_data_handle_t x, starpu_data_handle_t out);

/* Takes any number of parts, whose rows add up to those of out. With one part, it is a copy. */
void submit_gather(struct site site, const starpu_data_handle_t *parts, int64_t count, starpu_data_handle_t out);

void submit_dot(struct site site, starpu_data_handle_t x, starpu_data_handle_t y, struct sum_handles sums);

/* Runs for no roots too, whose total is zero. In a batch, it is fused into a step that has just made its only root. */
void submit_reduce(struct site site, enum cg_rule rule, starpu_data_handle_t roots, starpu_data_handle_t state);

void submit_spmv(struct site site, const struct sell_layout *layout, starpu_data_handle_t matrix,
                 starpu_data_handle_t x, starpu_data_handle_t ghosts, starpu_data_handle_t y, struct sum_handles sums);

void submit_update_residual(struct site site, starpu_data_handle_t q, starpu_data_handle_t weights,
                            starpu_data_handle_t r, struct sum_handles sums);

void submit_update_direction(struct site site, enum cg_phase phase, starpu_data_handle_t state, starpu_data_handle_t z,
                             starpu_data_handle_t weights, starpu_data_handle_t x, starpu_data_handle_t p);

#endif
