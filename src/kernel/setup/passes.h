/* The list of all passes, each with the struct that it takes as its argument. */
#ifndef STARCG_KERNEL_SETUP_PASSES_H
#define STARCG_KERNEL_SETUP_PASSES_H

#include "kernel/setup/prolongation.h"

#define EACH_PASS(X)                                                                                                   \
    X(fold_numbers, folding)                                                                                           \
    X(find_diagonal, strength)                                                                                         \
    X(measure_row_strength, strength)                                                                                  \
    X(start_lanczos, lanczos)                                                                                          \
    X(advance_lanczos, lanczos)                                                                                        \
    X(finish_lanczos, lanczos)                                                                                         \
    X(merge_node, merging)                                                                                             \
    X(mark_strong_connections, aggregation)                                                                            \
    X(mis2_exclude_neighbors, aggregation)                                                                             \
    X(mis2_select, aggregation)                                                                                        \
    X(count_root, aggregation)                                                                                         \
    X(number_root, aggregation)                                                                                        \
    X(join_root, aggregation)                                                                                          \
    X(join_aggregate, aggregation)                                                                                     \
    X(weigh_nullspace, prolongation)                                                                                   \
    X(factor_nullspace, prolongation) X(find_reach, prolongation) X(smooth_row, prolongation)

#define PASS_NUMBER(name, type) PASS_##name,
enum pass { EACH_PASS(PASS_NUMBER) PASSES };

/* The Galerkin product R A P, where R is the adjoint of P. The columns of P come in aligned runs of `run`, one run for
 * each aggregate. */
struct galerkin {
    struct rows a, p, r;
    int32_t run;
    int64_t most_entries;
};

#endif
