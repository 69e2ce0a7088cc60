#include "solver/auto/factor_outlook.h"

#include <math.h>

#include "base/error.h"
#include "precond/cholesky/fill_estimate.h"
#include "precond/cholesky/loader.h"
#include "runtime/starpu/runtime.h"
#include "solver/auto/costs.h"
#include "solver/auto/expectation.h"

/* The estimates can be far too high, so a stage that takes at most this share of the rival's time is paid anyway. The
 * share shrinks in proportion once the sampled factor takes over so many times as long as the rival. */
static const double NEGLIGIBLE = 0.1, USUAL_EXCESS = 2.5, LEAST_NEGLIGIBLE = 0.03;

/* Rows with equal patterns are ordered as one, so until the graph has been seen, a system's ordering is taken to need
 * this share of the predicted time. */
static const double LEAST_ORDERING = 0.5;

/* A mesh has a separator of at least this share of its rows over its side. */
static const double LEAST_SEPARATOR = 0.5;

/* In scalar problems the lower separators add at least these multiples of the first one's entries and operations, and
 * each halving of it adds so many entries to a row (George, 1973). A thin solid's side is too small a guide for that.
 */
static const struct fill ALL_SEPARATORS = {4, 3};
static const double ENTRIES_PER_HALVING = 3;

/* Minimum degree's entries and operations over those of fill_estimate.h, on typical meshes. They are near 1 on
 * grids, and lower on unstructured meshes. */
static const struct fill SAMPLE_BIAS = {0.55, 0.35};

/* Before the graph has been seen: L has the matrix's own entries and, on a mesh, a dense block for a separator. */
static struct fill least_fill(const starcg_solver *solver)
{
    const struct csr *const matrix = &source_matrix(solver)->csr;
    const double side = solver->setup.automatic.side, entries = (double)matrix->starts[matrix->rows],
                 separator = side > 0 ? LEAST_SEPARATOR * (double)matrix->rows / side : 0;
    const struct fill block = {separator * separator, pow(separator, 3)};
    if (!is_diffusion(solver))
        return (struct fill){entries + block.entries, entries + block.operations};
    return (struct fill){fmax(entries + ALL_SEPARATORS.entries * block.entries,
                              ENTRIES_PER_HALVING * (double)matrix->rows * log2(1 + separator)),
                         entries + ALL_SEPARATORS.operations * block.operations};
}

static double seconds_for_fill(const starcg_solver *solver, struct fill fill, double iterations, int32_t columns)
{
    const struct costs costs = costs_of_factor(solver, fill, columns);
    return costs.setup + iterations * costs.iteration;
}

static double seconds_if_dissected(const starcg_solver *solver, double iterations, int32_t columns)
{
    const struct factor_outlook *const outlook = &solver->setup.automatic.factor;
    return seconds_to_order(outlook->graph, NESTED_DISSECTION) +
           seconds_for_fill(solver, fill_after_dissection(outlook->fill), iterations, columns);
}

/* Before the graph has been seen, it is taken to be as large as the matrix. */
static double seconds_to_minimum_degree(const starcg_solver *solver)
{
    const struct factor_outlook *const outlook = &solver->setup.automatic.factor;
    return seconds_to_order(outlook->knowledge == FILL_UNKNOWN ? graph_size_of(&source_matrix(solver)->csr)
                                                               : outlook->graph,
                            MINIMUM_DEGREE);
}

double seconds_with_factor(const starcg_solver *solver, double iterations, int32_t columns)
{
    const struct factor_outlook *const outlook = &solver->setup.automatic.factor;
    if (outlook->knowledge == FILL_UNKNOWN)
        return SECONDS_TO_LOAD + (is_diffusion(solver) ? 1 : LEAST_ORDERING) * seconds_to_minimum_degree(solver) +
               seconds_for_fill(solver, least_fill(solver), iterations, columns);
    const double as_it_is = seconds_for_fill(solver, outlook->fill, iterations, columns);
    if (outlook->knowledge == FILL_DISSECTED)
        return as_it_is;
    return (outlook->knowledge == FILL_SAMPLED ? SECONDS_TO_LOAD + seconds_to_minimum_degree(solver) : 0) +
           fmin(as_it_is, seconds_if_dissected(solver, iterations, columns));
}

static bool next_stage_pays(const starcg_solver *solver, double iterations, int32_t columns, double rival_seconds)
{
    const struct factor_outlook *const outlook = &solver->setup.automatic.factor;
    const double seconds = seconds_with_factor(solver, iterations, columns),
                 negligible =
                     outlook->knowledge == FILL_UNKNOWN
                         ? NEGLIGIBLE
                         : fmax(LEAST_NEGLIGIBLE, NEGLIGIBLE * fmin(1, USUAL_EXCESS * rival_seconds / seconds));
    if (outlook->knowledge < FILL_ORDERED)
        return seconds < rival_seconds ||
               SECONDS_TO_LOAD + seconds_to_minimum_degree(solver) < negligible * rival_seconds;
    return outlook->knowledge == FILL_ORDERED && seconds < rival_seconds &&
           seconds < seconds_for_fill(solver, outlook->fill, iterations, columns);
}

static starcg_status sample(const struct node_graph *graph, struct factor_outlook *outlook)
{
    TRY(estimate_fill(graph, &outlook->fill));
    outlook->fill.entries *= SAMPLE_BIAS.entries;
    outlook->fill.operations *= SAMPLE_BIAS.operations;
    outlook->graph = graph_size_of(&graph->pattern);
    return STARCG_OK;
}

static starcg_status order_by_degree(const struct node_graph *graph, struct factor_outlook *outlook)
{
    const struct cholesky_module *module = NULL;
    TRY(load_cholesky_module(&module));
    outlook->slow_blas = !module->has_fast_blas();
    return try_elimination_order(graph, MINIMUM_DEGREE, &outlook->order);
}

/* If METIS fails or is missing, minimum degree stands. */
static starcg_status take_next_stage(const struct node_graph *graph, struct factor_outlook *outlook)
{
    if (outlook->knowledge == FILL_ORDERED)
        try_elimination_order(graph, NESTED_DISSECTION, &outlook->order);
    else
        TRY(outlook->knowledge == FILL_UNKNOWN ? sample(graph, outlook) : order_by_degree(graph, outlook));
    if (++outlook->knowledge >= FILL_ORDERED)
        outlook->fill = outlook->order.fill;
    return STARCG_OK;
}

starcg_status inquire_into_factor(starcg_solver *solver, double iterations, int32_t columns, double rival_seconds)
{
    struct node_graph graph;
    if (!next_stage_pays(solver, iterations, columns, rival_seconds))
        return STARCG_OK;
    runtime_leave();
    starcg_status status = node_graph_create(&source_matrix(solver)->csr, &graph);
    while (status == STARCG_OK && next_stage_pays(solver, iterations, columns, rival_seconds))
        status = take_next_stage(&graph, &solver->setup.automatic.factor);
    node_graph_free(&graph);
    runtime_enter();
    return status;
}
