#include "solver/auto/costs.h"

#include <math.h>

#include "precond/cholesky.h"
#include "runtime/starpu/runtime.h"

/* Seconds: a fixed part, and a part for each row and each entry of the matrix. */
struct linear_cost {
    double fixed, row, entry;
};

/* All of auto's constants for a kind of device; those of the factorisation are in precond/cholesky/cost.c. A setup's
 * cost is what it adds to Jacobi's. */
struct device_costs {
    double rate;                 /* bytes a second */
    double cache, cached_rate;   /* a system of up to so many bytes for each core streams at this rate instead */
    double latency;              /* of an iteration with Jacobi */
    double cycle_latency;        /* of a multigrid cycle, whose coarse levels are many short steps */
    double round_trip, bus_rate; /* of a vector to the host and back */
    struct linear_cost chebyshev, ic, amg;
    double modes_entry; /* what a near-nullspace adds to amg's setup */
};

/* One core of a 2 GHz Xeon. Only the ratios matter, and they vary far less between processors than the times do. */
static const struct device_costs CORE = {.rate = 9e9,
                                         .cache = 5e6,
                                         .cached_rate = 13e9,
                                         .latency = 2e-6,
                                         .cycle_latency = 60e-6,
                                         .bus_rate = INFINITY,
                                         .chebyshev = {3e-3, 0.1e-6, 25e-9},
                                         .ic = {3e-3, 0.2e-6, 80e-9},
                                         .amg = {6e-3, 0.8e-6, 130e-9},
                                         .modes_entry = 30e-9};

/* An H100. Jacobi's iterations are too cheap there for chebyshev, and ic's triangular solves too serial. */
static const struct device_costs GPU = {.rate = 2.2e12,
                                        .latency = 12e-6,
                                        .cycle_latency = 0.35e-3,
                                        .round_trip = 150e-6,
                                        .bus_rate = 5e9,
                                        .chebyshev = {INFINITY, 0, 0},
                                        .ic = {INFINITY, 0, 0},
                                        .amg = {9e-3, 8e-9, 0.6e-9},
                                        .modes_entry = 0.7e-9};

/* On n cores, an iteration and a setup are these powers of n faster, and each exchange between blocks has a latency. */
static const double ITERATION_GAIN = 0.7, SETUP_GAIN = 0.7, EXCHANGE = 15e-6;
/* A system stays on one core unless all of them take less than this share of its time. */
static const double WORTH_SHARING = 0.6;
enum { JACOBI_EXCHANGES = 2, CYCLE_EXCHANGES = 40 };

/* Traffic, in passes over the packed matrix and over a vector, or in bytes for each entry. */
static const double JACOBI_VECTORS = 11, RESIDENT_VECTORS = 5;
static const double SWEEP_MATRIX = 0.6, SWEEP_VECTORS = 4.5, STENCIL_SWEEP_VECTORS = 1.75;
static const double IC_ENTRY = 38, IC_VECTORS = 10;
static const double CYCLE_MATRIX = 3.5, CYCLE_VECTORS = 37, COARSE_ENTRY = 80;

/* The coarse levels' entries over the matrix's, until there is a hierarchy. */
static const double USUAL_COARSE_SHARE = 0.35;

/* Hubs make multigrid's sparse products dearer: by the root of the profile's skew, up to this factor. */
static const double MOST_HUB_PENALTY = 8;

enum { SWEEPS = 3, STENCIL_SWEEPS = 7 };

struct workload {
    const struct device_costs *device;
    double cores;
    double rows, entries;  /* a complex entry counts twice */
    double matrix, vector; /* bytes; the vector has all columns */
    double real_size;      /* over that of a double */
};

static double seconds_to_stream(const struct workload *work, double bytes, int32_t exchanges)
{
    const bool cached = work->matrix + RESIDENT_VECTORS * work->vector <= work->device->cache * work->cores;
    return bytes / (cached ? work->device->cached_rate : work->device->rate) / pow(work->cores, ITERATION_GAIN) +
           (work->cores > 1 ? exchanges * EXCHANGE : 0);
}

static double seconds_to_set_up(const struct workload *work, struct linear_cost cost)
{
    return cost.fixed + (cost.row * work->rows + cost.entry * work->entries) / pow(work->cores, SETUP_GAIN);
}

static double jacobi_iteration(const struct workload *work)
{
    return work->device->latency +
           seconds_to_stream(work, work->matrix + JACOBI_VECTORS * work->vector, JACOBI_EXCHANGES);
}

/* The blocks and the policy play no part, so they change neither the choice nor, as a rule, the bits. */
static struct workload workload_of(const starcg_solver *solver, int32_t columns)
{
    const struct setup *const setup = &solver->setup;
    const struct csr *const source = &source_matrix(solver)->csr;
    const bool on_gpu = setup->placement.first_gpu >= 0;
    struct worker_counts workers = {1, 0};
    runtime_running(&workers);
    struct workload work = {.device = on_gpu ? &GPU : &CORE,
                            .cores = 1,
                            .rows = (double)own_rows(solver->matrix),
                            .entries =
                                source->starts != NULL ? (double)(source->starts[source->rows] * source->parts) : 0,
                            .matrix = setup->automatic.packed_bytes,
                            .real_size = (double)type_real_size(setup->type) / sizeof(double)};
    work.vector = work.rows * columns * (double)type_size(setup->type);
    if (work.matrix == 0)
        work.matrix = work.entries * (double)(type_real_size(setup->type) + sizeof(int32_t));
    struct workload shared = work;
    shared.cores = workers.cpus;
    return !on_gpu && workers.cpus > 1 && jacobi_iteration(&shared) < WORTH_SHARING * jacobi_iteration(&work) ? shared
                                                                                                              : work;
}

static bool is_in_use(const starcg_solver *solver, const struct precond_type *precond)
{
    return solver->setup.precond == precond && solver->setup.m != NULL;
}

static double coarse_share(const starcg_solver *solver)
{
    if (!is_in_use(solver, &precond_amg))
        return USUAL_COARSE_SHARE;
    const struct linop_facts *const facts = &solver->setup.m->facts;
    double share = 0;
    for (int32_t depth = 1; depth < facts->level_count; depth++)
        share += (double)facts->levels[depth].entries / (double)max64(facts->levels[0].entries, 1);
    return share;
}

/* The cycle works in single precision, whatever the solver's. */
static struct costs amg_costs(const starcg_solver *solver, const struct workload *work)
{
    const struct geometry *const geometry = &solver->setup.geometry;
    struct linear_cost setup = work->device->amg;
    setup.entry += geometry->coordinates != NULL || geometry->near_nullspace != NULL ? work->device->modes_entry : 0;
    setup.entry *= fmax(1, fmin(sqrt(solver->setup.automatic.profile.skew), MOST_HUB_PENALTY));
    const double bytes = (CYCLE_MATRIX * work->matrix + CYCLE_VECTORS * work->vector) / work->real_size +
                         COARSE_ENTRY * coarse_share(solver) * work->entries;
    return (struct costs){seconds_to_set_up(work, setup), jacobi_iteration(work) + work->device->cycle_latency +
                                                              seconds_to_stream(work, bytes, CYCLE_EXCHANGES)};
}

static struct costs chebyshev_costs(const starcg_solver *solver, const struct workload *work)
{
    const bool stencil = is_constant(source_diagonal(solver));
    const int32_t sweeps = stencil ? STENCIL_SWEEPS : SWEEPS;
    const double vectors = stencil ? STENCIL_SWEEP_VECTORS : SWEEP_VECTORS;
    const double bytes = sweeps * (SWEEP_MATRIX * work->matrix + vectors * work->vector) / work->real_size;
    return (struct costs){seconds_to_set_up(work, work->device->chebyshev),
                          jacobi_iteration(work) + seconds_to_stream(work, bytes, sweeps)};
}

struct costs costs_of_factor(const starcg_solver *solver, struct fill fill, int32_t columns)
{
    const struct workload work = workload_of(solver, columns);
    const struct csr *const matrix = &source_matrix(solver)->csr;
    const struct factoring_work factoring = factoring_work_of(matrix, !solver->setup.automatic.factor.slow_blas);
    const int32_t planes = columns * type_parts(solver->setup.type) / matrix->parts;
    return (struct costs){seconds_to_analyse(&factoring) + seconds_to_factor(&factoring, fill),
                          jacobi_iteration(&work) + seconds_to_substitute(&factoring, fill, planes) +
                              work.device->round_trip + 2 * work.vector / work.device->bus_rate};
}

/* New values reuse the analysis. */
static struct costs costs_of_refactoring(const starcg_solver *solver, int32_t columns)
{
    const struct factorisation *const own = &((const struct cholesky *)solver->setup.m)->factorisation;
    const struct factoring_work work = factoring_work_of(&source_matrix(solver)->csr, own->module->has_fast_blas());
    return (struct costs){seconds_to_factor(&work, own->fill), costs_of_factor(solver, own->fill, columns).iteration};
}

struct costs costs_of(const starcg_solver *solver, const struct precond_type *precond, int32_t columns)
{
    const struct workload work = workload_of(solver, columns);
    if (precond == &precond_cholesky)
        return is_in_use(solver, precond) ? costs_of_refactoring(solver, columns)
                                          : costs_of_factor(solver, solver->setup.automatic.factor.fill, columns);
    if (precond == &precond_amg)
        return amg_costs(solver, &work);
    if (precond == &precond_chebyshev)
        return chebyshev_costs(solver, &work);
    if (precond != &precond_ic)
        return (struct costs){0, jacobi_iteration(&work)};
    const double bytes = IC_ENTRY * work.entries * columns + IC_VECTORS * work.vector;
    return (struct costs){seconds_to_set_up(&work, work.device->ic),
                          jacobi_iteration(&work) + seconds_to_stream(&work, bytes, 1)};
}
