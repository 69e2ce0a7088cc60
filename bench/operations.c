/* Times starcg's operations on one worker, through their public functions.
 *
 * usage: operations cpu|cuda */
#include <string.h>

#include "base/memory.h"
#include "bench/workloads.h"
#include "sparse/matrix.h"
#include "starcg/operations.h"

static const starcg_scalar ONE = {1, 0}, ZERO = {0, 0};

struct operands {
    starpu_data_handle_t in, other, out, results[ROUND_CALLS];
    starcg_ell ell;
    starcg_box box;
    starcg_localised *localised;
};

static starpu_data_handle_t vector_of(const void *elements, int64_t count, size_t size)
{
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)elements, (uint32_t)count, size);
    return handle;
}

static starpu_data_handle_t sample(int64_t count)
{
    return vector_of(sample_vector(count), count, sizeof(double));
}

static void drop(starpu_data_handle_t handle)
{
    void *const elements = (void *)starpu_vector_get_local_ptr(handle);
    starpu_data_unregister_no_coherency(handle);
    free(elements);
}

static void wait_for_tasks(void)
{
    CHECK(starpu_task_wait_for_all());
}

static void report(const char *name, call_function *call, struct operands *operands, starpu_data_handle_t out,
                   double doubles)
{
    const double seconds = time_calls(call, wait_for_tasks, operands);
    CHECK(starpu_data_acquire(out, STARPU_R));
    print_result(name, seconds, doubles * sizeof(double),
                 checksum((const double *)starpu_vector_get_local_ptr(out), starpu_vector_get_nx(out)));
    starpu_data_release(out);
}

static void call_dot(void *context, int32_t index)
{
    const struct operands *const o = context;
    CHECK(starcg_dot(STARCG_DOUBLE, NULL, o->in, o->other, o->results[index], 0));
}

static void call_sum(void *context, int32_t index)
{
    const struct operands *const o = context;
    CHECK(starcg_reduce(STARCG_SUM, STARCG_DOUBLE, NULL, o->in, o->results[index], 0));
}

static void time_reductions(int64_t length, bool with_sum)
{
    struct operands o = {.in = sample(length), .other = sample(length)};
    for (int32_t i = 0; i < ROUND_CALLS; i++)
        o.results[i] = sample(1);
    report("dot", call_dot, &o, o.results[0], 2 * (double)length);
    if (with_sum)
        report("sum", call_sum, &o, o.results[0], (double)length);
    for (int32_t i = 0; i < ROUND_CALLS; i++)
        drop(o.results[i]);
    drop(o.in);
    drop(o.other);
}

static void call_paste(void *context, int32_t index)
{
    const struct operands *const o = context;
    (void)index;
    CHECK(starcg_paste(STARCG_DOUBLE, &o->box, o->in, o->out));
}

static void call_paste_zero(void *context, int32_t index)
{
    const struct operands *const o = context;
    (void)index;
    CHECK(starcg_paste_zero(STARCG_DOUBLE, &o->box, o->in, o->out));
}

static void call_memcpy(void *context, int32_t index)
{
    const struct operands *const o = context;
    (void)index;
    memcpy((void *)starpu_vector_get_local_ptr(o->out), (const void *)starpu_vector_get_local_ptr(o->in),
           starpu_data_get_size(o->in));
}

/* On the CPU, a copy by one core is the measure for both. */
static void time_pastes(bool with_memcpy)
{
    enum { COUNT = 8, INNER = 256, OUTER = 262 };
    const int64_t inner = (int64_t)COUNT * INNER * INNER * INNER, outer = (int64_t)COUNT * OUTER * OUTER * OUTER;
    struct operands o = {.in = sample(inner),
                         .out = sample(outer),
                         .box = {COUNT, {INNER, INNER, INNER}, {OUTER, OUTER, OUTER}, {3, 3, 3}}};
    if (with_memcpy)
        print_result("copy", time_calls(call_memcpy, wait_for_tasks, &o), 2 * (double)inner * sizeof(double), 0);
    report("paste", call_paste, &o, o.out, 2 * (double)inner);
    report("paste_zero", call_paste_zero, &o, o.out, (double)(inner + outer));
    drop(o.in);
    drop(o.out);
}

static void call_ell(void *context, int32_t index)
{
    const struct operands *const o = context;
    (void)index;
    CHECK(starcg_ell_spmv(STARCG_DOUBLE, &o->ell, ONE, o->in, ZERO, NULL, o->out));
}

static void time_ell(void)
{
    enum { WIDTH = 7 };
    starcg_matrix *a = NULL;
    CHECK(starcg_matrix_read(ELL_MATRIX, NULL, &a));
    const int64_t rows = a->csr.rows;
    double *const values = sample_vector(WIDTH * rows);
    int32_t *const columns = allocate(WIDTH * rows, sizeof *columns);
    CHECK(columns == NULL);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t j = 0, at = a->csr.starts[row]; j < WIDTH; j++, at++) {
            columns[row + j * rows] = at < a->csr.starts[row + 1] ? a->csr.columns[at] : -1;
            values[row + j * rows] = at < a->csr.starts[row + 1] ? a->csr.values[at] : 0;
        }
    starcg_matrix_free(a);
    struct operands o = {.in = sample(rows),
                         .out = sample(rows),
                         .ell = {.size = sizeof o.ell,
                                 .rows = rows,
                                 .width = WIDTH,
                                 .values = vector_of(values, WIDTH * rows, sizeof *values),
                                 .columns = vector_of(columns, WIDTH * rows, sizeof *columns),
                                 .value_pitch = rows,
                                 .column_pitch = rows}};
    report("ell_spmv", call_ell, &o, o.out, (double)rows * (1.5 * WIDTH + 2));
    drop(o.in);
    drop(o.out);
    drop(o.ell.values);
    drop(o.ell.columns);
}

static void call_integrate(void *context, int32_t index)
{
    const struct operands *const o = context;
    (void)index;
    CHECK(starcg_integrate(o->localised, 0, 1, o->in, o->out));
}

static void call_add(void *context, int32_t index)
{
    const struct operands *const o = context;
    (void)index;
    CHECK(starcg_add(o->localised, 0, o->out, o->in));
}

static void time_localised(void)
{
    struct operands o = {.in = sample((int64_t)GRIDS * GRID_POINTS), .out = sample((int64_t)GRIDS * COEFFICIENTS)};
    CHECK(starcg_localised_create(STARCG_DOUBLE, GRID_POINTS, COEFFICIENTS, 1, sample_volumes(), ATOMS, &o.localised));
    report("integrate", call_integrate, &o, o.out, 0);
    report("add", call_add, &o, o.in, 0);
    starcg_localised_free(o.localised);
    drop(o.in);
    drop(o.out);
}

int main(int argc, char **argv)
{
    const bool on_gpu = argc == 2 && strcmp(argv[1], "cuda") == 0;
    if (!on_gpu && (argc != 2 || strcmp(argv[1], "cpu") != 0)) {
        fputs("usage: operations cpu|cuda\n", stderr);
        return 2;
    }
    CHECK(starcg_init(!on_gpu, on_gpu));
    time_reductions(on_gpu ? VECTOR_LENGTH : VECTOR_LENGTH / 2, on_gpu);
    time_pastes(!on_gpu);
    if (on_gpu) {
        time_ell();
        time_localised();
    }
    return starcg_finalize();
}
