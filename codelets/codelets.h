/* The operations, as steps. Each adds its step to a block of a task builder, and does nothing when there are no rows.
 * kernel/calls.h says what each computes. A null handle stands for an optional input that is left out. */
#ifndef STARCG_CODELETS_CODELETS_H
#define STARCG_CODELETS_CODELETS_H

#include "kernel/calls.h"
#include "kernel/stencil.h"
#include "runtime/batch/task_builder.h"
#include "starcg/operations.h"

/* Where a step goes, and the vectors that it works on. */
struct step_target {
    struct task_builder *builder;
    int32_t block;
    struct shape shape;
    starcg_status *status; /* without a builder, it is a public operation's, whose first failure is left here */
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
    starpu_data_handle_t scalars, roots, work;
    int32_t height;
    struct sum_route route;
};

void submit_fill(struct step_target target, double real, double imaginary, starpu_data_handle_t x);

void submit_pack(struct step_target target, starpu_data_handle_t indices, starpu_data_handle_t x,
                 starpu_data_handle_t out);

/* Takes any number of parts, whose rows add up to those of out. With one part, it is a copy. */
void submit_gather(struct step_target target, const starpu_data_handle_t *parts, int64_t count,
                   starpu_data_handle_t out);

struct row_range {
    uint32_t first, count;
};

/* The same with a range of each part's rows. */
void submit_gather_rows(struct step_target target, const starpu_data_handle_t *parts, const struct row_range *ranges,
                        int64_t count, starpu_data_handle_t out);

/* In a batch, r'(w r) is fused into an update_residual that has just made r. */
void submit_dot(struct step_target target, bool bilinear, starpu_data_handle_t x, starpu_data_handle_t y,
                struct sum_handles sums);

/* Runs for no roots too, whose total is zero. In a batch, it is fused into a step that has just made its only root. */
void submit_reduce(struct step_target target, recurrence_list recurrences, struct part roots,
                   starpu_data_handle_t scalars);

/* The same, but it stores the totals as one root. */
void submit_total(struct step_target target, starpu_data_handle_t roots, starpu_data_handle_t scalars,
                  struct part totals);

/* Those of a product. The matrix's values may be given apart, in the target's type. The scalars are its stop mask. */
struct product_handles {
    starpu_data_handle_t scalars, matrix, values, x, ghosts, y;
};

/* y = A x, and x'y if the sums have roots. */
void submit_spmv(struct step_target target, const struct sell_layout *layout, struct product_handles product,
                 struct sum_handles sums);

/* y = alpha A x + beta addend. The addend may be y. */
void submit_scaled_spmv(struct step_target target, const struct sell_layout *layout, struct product_handles product,
                        struct linear factors, starpu_data_handle_t addend);

void submit_relax(struct step_target target, const struct sell_layout *layout, struct product_handles product,
                  struct relaxation by, starpu_data_handle_t b, starpu_data_handle_t weights);

void submit_update_residual(struct step_target target, struct coefficient keep, starpu_data_handle_t r,
                            struct coefficient alpha, starpu_data_handle_t q, starpu_data_handle_t weights,
                            struct sum_handles sums);

struct direction_update {
    struct coefficient step, beta;
    bool last;
    starpu_data_handle_t scalars, z, x, p;
};

void submit_update_direction(struct step_target target, struct direction_update update);

struct term {
    struct coefficient factor;
    starpu_data_handle_t vector; /* may be y */
};

void submit_lincomb(struct step_target target, starpu_data_handle_t scalars, const struct term *terms, int32_t count,
                    starpu_data_handle_t y);

/* For builder_repeat: runs a loop as one cooperative kernel if it is an iteration of CG on a small system. */
loop_function run_cg_loop;

void submit_convert(struct step_target target, struct conversion by, starpu_data_handle_t scalars,
                    starpu_data_handle_t x, starpu_data_handle_t weights, starpu_data_handle_t y);

/* A convert that only multiplies by the weights, and that the builder may fuse into the steps that read y. */
void submit_scaling(struct step_target target, starpu_data_handle_t scalars, struct scaling scaling);

struct triangle_handles {
    starpu_data_handle_t slices, codes, values, sources, targets, weights;
};

void submit_triangular_solve(struct step_target target, const struct triangle_handles *triangle,
                             starpu_data_handle_t scalars, starpu_data_handle_t b, starpu_data_handle_t work,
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
