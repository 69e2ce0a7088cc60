/* The operations, as steps. Each adds its step to a block of a plan, and does nothing when there are no rows.
 * kernel/calls.h says what each computes. A null handle stands for an optional input that is left out. */
#ifndef STARCG_CODELETS_CODELETS_H
#define STARCG_CODELETS_CODELETS_H

#include "kernel/calls.h"
#include "runtime/batch/task_builder.h"
#include "starcg/operations.h"

/* Where a step goes, and the vectors that it works on. */
struct step_target {
    struct task_builder *builder;
    int32_t block;
    struct shape shape;
    starcg_status *status; /* without a plan, each step is a task at once, and the first failure is left here */
};

static inline struct step_target direct_target(starcg_status *status, starcg_type type, int64_t rows)
{
    return (struct step_target){.shape = {rows, 1, type}, .status = status};
}

static inline struct step_target target_at(struct task_builder *builder, int32_t block, struct shape shape)
{
    return (struct step_target){.builder = builder, .block = block, .shape = shape};
}

/* A handle, from an element on. */
struct part {
    starpu_data_handle_t handle;
    int64_t first;
};

/* The handles of a sum_target. */
struct sum_handles {
    starpu_data_handle_t state, roots, work;
    int32_t height;
};

void submit_fill(struct step_target target, double real, double imaginary, starpu_data_handle_t x);

void submit_pack(struct step_target target, starpu_data_handle_t indices, starpu_data_handle_t x,
                 starpu_data_handle_t weights, starpu_data_handle_t out);

/* Takes any number of parts, whose rows add up to those of out. With one part, it is a copy. */
void submit_gather(struct step_target target, const starpu_data_handle_t *parts, int64_t count,
                   starpu_data_handle_t out);

void submit_dot(struct step_target target, starpu_data_handle_t x, starpu_data_handle_t y, struct sum_handles sums);

/* Runs for no roots too, whose total is zero. In a batch, it is fused into a step that has just made its only root. */
void submit_reduce(struct step_target target, enum cg_rule rule, struct part roots, starpu_data_handle_t state);

/* The same, but it stores the totals as one root. */
void submit_total(struct step_target target, starpu_data_handle_t roots, starpu_data_handle_t state,
                  struct part totals);

void submit_spmv(struct step_target target, const struct sell_layout *layout, starpu_data_handle_t matrix,
                 starpu_data_handle_t x, starpu_data_handle_t ghosts, starpu_data_handle_t y, struct sum_handles sums);

void submit_update_residual(struct step_target target, starpu_data_handle_t q, starpu_data_handle_t weights,
                            starpu_data_handle_t r, struct sum_handles sums);

void submit_update_direction(struct step_target target, enum cg_phase phase, starpu_data_handle_t state,
                             starpu_data_handle_t z, starpu_data_handle_t weights, starpu_data_handle_t x,
                             starpu_data_handle_t p);

/* For plan_repeat on an iteration of CG. */
loop_function run_cg_loop;

/* z = alpha A x + beta y, for a matrix with no ghosts. */
void submit_scaled_spmv(struct step_target target, const struct sell_layout *layout, starpu_data_handle_t matrix,
                        struct linear factors, starpu_data_handle_t x, starpu_data_handle_t y, starpu_data_handle_t z);

/* The matrix's values may be given apart, in the site's type. Columns that have stopped in the state are skipped. */
struct relax_handles {
    starpu_data_handle_t state, matrix, values, x, ghosts, b, weights, y;
};

void submit_relax(struct step_target target, const struct sell_layout *layout, struct relaxation by,
                  struct relax_handles handles);

void submit_convert(struct step_target target, struct conversion by, starpu_data_handle_t state, starpu_data_handle_t x,
                    starpu_data_handle_t weights, starpu_data_handle_t y);

struct triangle_handles {
    starpu_data_handle_t slices, codes, values, sources, targets, weights;
};

void submit_triangular_solve(struct step_target target, const struct triangle_handles *triangle,
                             starpu_data_handle_t state, starpu_data_handle_t b, starpu_data_handle_t work,
                             starpu_data_handle_t x);

void submit_axpby(struct step_target target, struct linear factors, struct part x, struct part y);

/* Takes its size from the box. */
void submit_paste(struct step_target target, struct box box, starcg_scalar phase, starpu_data_handle_t from,
                  starpu_data_handle_t to);

struct starcg_localised {
    starcg_type type;
    struct volume_layout layout;
    starpu_data_handle_t packed;
    void *memory;
};

/* These two take their sizes from the volumes. The scratch has layout.partials elements for each grid. */
void submit_integrate(struct step_target target, const starcg_localised *volumes, int64_t q, int64_t grids, double dv,
                      starpu_data_handle_t a, starpu_data_handle_t scratch, starpu_data_handle_t c);

void submit_add_localised(struct step_target target, const starcg_localised *volumes, int64_t q, int64_t grids,
                          starpu_data_handle_t c, starpu_data_handle_t a);

void submit_stencil(struct step_target target, struct stencil stencil, starpu_data_handle_t centre,
                    starpu_data_handle_t padded, starpu_data_handle_t y);

#endif
