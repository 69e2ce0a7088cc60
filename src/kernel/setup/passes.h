/* The list of all passes, each with the struct that it takes as its argument. */
#ifndef STARCG_KERNEL_SETUP_PASSES_H
#define STARCG_KERNEL_SETUP_PASSES_H

#include "kernel/setup/checks.h"
#include "kernel/setup/classical.h"
#include "kernel/setup/holds.h"
#include "kernel/setup/node_size.h"
#include "kernel/setup/padding.h"
#include "kernel/setup/prolongation.h"
#include "kernel/setup/sorted_product.h"
#include "kernel/setup/survey.h"
#include "kernel/setup/vectors.h"
#include "kernel/setup/vertices.h"

/* clang-format off */
#define EACH_PASS(X) \
    X(fold_numbers, folding) \
    X(move_elements, vector_move) \
    X(invert_element, inversion) \
    X(square_residual, row_residuals) \
    X(join_strong, hold_search) \
    X(flatten_cluster, hold_search) \
    X(measure_cluster, hold_search) \
    X(hold_cluster, hold_search) \
    X(start_path, hold_search) \
    X(widen_path, hold_search) \
    X(hold_grounded, hold_search) \
    X(import_start, importing) \
    X(import_entry, importing) \
    X(read_diagonal_entry, diagonal_reading) \
    X(compare_with_image, mirroring) \
    X(compare_column, pattern_comparison) \
    X(copy_sampled_entry, row_sampling) \
    X(vote_on_node, node_trial) \
    X(find_misfit, node_trial) \
    X(find_diagonal, strength) \
    X(measure_row_strength, strength) \
    X(weigh_bound, levelling) \
    X(raise_diagonal, levelling) \
    X(start_lanczos, lanczos) \
    X(advance_lanczos, lanczos) \
    X(finish_lanczos, lanczos) \
    X(merge_node, merging) \
    X(mark_strong_connections, aggregation) \
    X(mis2_exclude_neighbors, aggregation) \
    X(mis2_read_hub, aggregation) \
    X(mis2_select, aggregation) \
    X(count_root, aggregation) \
    X(number_root, aggregation) \
    X(join_root, aggregation) \
    X(join_aggregate, aggregation) \
    X(weigh_nullspace, prolongation) \
    X(factor_nullspace, prolongation) \
    X(find_reach, prolongation) \
    X(smooth_row, prolongation) \
    X(survey_row, row_survey) \
    X(find_largest_coupling, splitting) \
    X(mark_dependencies, splitting) \
    X(pmis_select, aggregation) \
    X(pmis_exclude, aggregation) \
    X(weigh_directly, interpolation) \
    X(interpolate_row, interpolation) \
    X(compress_weights, interpolation) \
    X(survey_covers, cover_survey) \
    X(find_covers, covering) \
    X(average_vertices, covering) \
    X(count_terms, regrouping) \
    X(expand_terms, regrouping) \
    X(mark_new_column, regrouping) \
    X(mark_new_row, regrouping) \
    X(sum_terms, regrouping) \
    X(move_start, regrouping) \
    X(find_held_node, rotation_energy) \
    X(weigh_rotations, rotation_energy) \
    X(relax_field, field_relaxation) \
    X(start_fields, eigenproblem) \
    X(weigh_correction, eigenproblem) \
    X(sum_field, eigenproblem) \
    X(remove_mean, eigenproblem) \
    X(multiply_correction, eigenproblem) \
    X(project_on_basis, eigenproblem) \
    X(advance_iterate, eigenproblem) \
    X(make_rigid_modes, eigenproblem) \
    X(invert_order, padding) \
    X(compare_patterns, padding) \
    X(cut_run, padding) \
    X(assign_slots, padding) \
    X(rename_column, renaming)
/* clang-format on */

#define PASS_NUMBER(name, type) PASS_##name,
enum pass { EACH_PASS(PASS_NUMBER) PASSES };

/* The Galerkin product R A P, where R is the adjoint of P. The columns of P come in aligned runs of `run`, one run for
 * each aggregate. */
struct galerkin {
    struct rows a, p, r;
    int32_t run;
    int64_t most_entries;
    bool has_hubs; /* some rows are known to be far longer than the mean */
};

#endif
