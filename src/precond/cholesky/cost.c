#include "precond/cholesky/cost.h"

#include <math.h>

#include "base/resources.h"
#include "runtime/starpu/runtime.h"

/* Seconds for each vertex and each edge of the graph. */
static const struct {
    double vertex, edge;
} ORDERING[] = {[MINIMUM_DEGREE] = {0.8e-6, 0.1e-6}, [NESTED_DISSECTION] = {5e-6, 0.6e-6}};

/* Seconds for each row of the matrix, each of its entries, and each entry of L. */
static const double ANALYSIS_ROW = 0.45e-6, ANALYSIS_ENTRY = 25e-9;
static const double FACTOR_ROW = 0.7e-6, FACTOR_ENTRY = 20e-9, FACTOR_FILL = 23e-9;
static const double SUBSTITUTION_ROW = 80e-9, SUBSTITUTION_FILL = 2.2e-9;

/* What a further column adds to a substitution, which reads L once for all. */
static const double FURTHER_COLUMN = 0.45;

/* Operations a second on one core, over supernodes of all sizes. */
static const double FAST_BLAS_RATE = 12e9, REFERENCE_BLAS_RATE = 2e9;

/* Only the BLAS has threads, so their gain grows with this power of their number, and each needs so many operations. */
static const double THREAD_GAIN = 0.6, OPERATIONS_PER_THREAD = 2e9;

struct factoring_work factoring_work_of(const struct csr *matrix, bool fast_blas)
{
    struct worker_counts workers;
    const int32_t cores = runtime_running(&workers) && workers.cpus > 0 ? workers.cpus : INT32_MAX;
    return (struct factoring_work){(double)matrix->rows, (double)matrix->starts[matrix->rows], matrix->parts,
                                   (int32_t)min64(cores, usable_threads()), fast_blas};
}

double seconds_to_order(struct graph_size graph, enum fill_ordering method)
{
    return ORDERING[method].vertex * graph.vertices + ORDERING[method].edge * graph.edges;
}

double seconds_to_analyse(const struct factoring_work *work)
{
    return ANALYSIS_ROW * work->rows + ANALYSIS_ENTRY * work->entries;
}

static double operations_of(const struct factoring_work *work, struct fill fill)
{
    return fill.operations * work->parts * work->parts;
}

int32_t factoring_threads(const struct factoring_work *work, struct fill fill)
{
    return work->fast_blas ? (int32_t)fmax(1, fmin(work->threads, operations_of(work, fill) / OPERATIONS_PER_THREAD))
                           : 1;
}

double seconds_to_factor(const struct factoring_work *work, struct fill fill)
{
    const double rate =
        work->fast_blas ? FAST_BLAS_RATE * pow(factoring_threads(work, fill), THREAD_GAIN) : REFERENCE_BLAS_RATE;
    return FACTOR_ROW * work->rows + work->parts * (FACTOR_ENTRY * work->entries + FACTOR_FILL * fill.entries) +
           operations_of(work, fill) / rate;
}

double seconds_to_substitute(const struct factoring_work *work, struct fill fill, int32_t columns)
{
    return (SUBSTITUTION_ROW * work->rows + SUBSTITUTION_FILL * work->parts * fill.entries) *
           (1 + FURTHER_COLUMN * (columns - 1));
}

/* The gain grows with the mean column of L: there is none at about 60 entries, and from 500 on the operations fall to
 * under a half. The entries fall by about the square root of that. */
struct fill fill_after_dissection(struct fill fill)
{
    const double share = fmax(0.3, fmin(1, pow(60 * fill.entries / fill.operations, 0.35)));
    return (struct fill){fill.entries * sqrt(share), fill.operations * share};
}
