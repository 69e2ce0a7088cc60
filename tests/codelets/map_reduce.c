#include <math.h>
#include <sys/mman.h>

#include "tests/support/matrices.h"

enum kind { SUM, MIN, MAX, MAGNITUDE, DOT, CONJUGATE_DOT, NORM, KINDS };

static starcg_status submit(enum kind kind, starcg_type type, const starcg_span *span, starpu_data_handle_t x,
                            starpu_data_handle_t y, starpu_data_handle_t result, uint32_t flags)
{
    if (kind == DOT || kind == CONJUGATE_DOT)
        return starcg_dot(type, span, x, y, result, flags | (kind == DOT ? 0 : STARCG_CONJUGATE));
    return kind == NORM ? starcg_norm(type, span, x, result, flags)
                        : starcg_reduce((starcg_reduction)kind, type, span, x, result, flags);
}

static wide reference(enum kind kind, const wide *x, const wide *y, int64_t length, const wide *before)
{
    wide total = before != NULL ? *before : kind == MIN ? INFINITY : kind == MAX ? -INFINITY : 0;
    total *= kind == NORM ? total : 1;
    for (int64_t i = 0; i < length; i++)
        switch (kind) {
        case SUM: total += x[i]; break;
        case MIN: total = fminl(creall(total), creall(x[i])); break;
        case MAX: total = fmaxl(creall(total), creall(x[i])); break;
        case MAGNITUDE: total = fmaxl(creall(total), cabsl(x[i])); break;
        case DOT: total += x[i] * y[i]; break;
        case CONJUGATE_DOT: total += conjl(x[i]) * y[i]; break;
        default: total += conjl(x[i]) * x[i];
        }
    return kind == NORM ? sqrtl(creall(total)) : kind == MAGNITUDE ? fmaxl(creall(total), 0) : total;
}

static bool check_kind(struct trial *trial, enum kind kind, const starcg_span *span, struct vector x, struct vector y,
                       bool accumulate)
{
    const starcg_type type = x.type, result_type = kind == MAGNITUDE || kind == NORM ? real_type(type) : type;
    const struct vector result = random_vector(trial, result_type, span->result + span->vectors + 1);
    const starcg_status status =
        submit(kind, type, span, x.handle, y.handle, result.handle, accumulate ? STARCG_ACCUMULATE : 0);
    if ((kind == MIN || kind == MAX) && (type_is_complex(type) || span->length == 0))
        return status == STARCG_INVALID && strstr(starcg_last_error(), "no minimum") != NULL;
    MUST(status);
    const wide *const found = read_vector(trial, result);
    for (int64_t at = 0; at < result.count; at++) {
        const int64_t v = at - span->result, first = span->first + v * span->stride;
        if (v < 0 || v >= span->vectors)
            EXPECT(found[at] == result.values[at]);
        else
            EXPECT(close_to(found[at],
                            reference(kind, x.values + first, y.values + first, span->length,
                                      accumulate ? &result.values[at] : NULL),
                            kind == MIN || kind == MAX ? 0 : 1 + sqrtl(span->length), type));
    }
    return true;
}

static bool reduces_spans(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    starcg_span span = {.first = random_below(9), .length = shape.rows, .vectors = shape.columns};
    span.stride = random_below(2 * shape.rows + 1);
    span.result = random_below(4);
    const int64_t count = span.first + (span.vectors - 1) * span.stride + span.length + 1;
    const struct vector x = random_vector(trial, shape.type, count), y = random_vector(trial, shape.type, count);
    for (enum kind kind = 0; kind < KINDS; kind++)
        EXPECT(check_kind(trial, kind, &span, x, y, false) && check_kind(trial, kind, &span, x, y, true));
    return true;
}

static bool reduces_integers(struct trial *trial)
{
    const bool narrow = type_is_single(trial->target.shape.type);
    const int64_t count = trial->target.shape.rows + 1;
    int64_t *const wides = scratch(trial, count, sizeof *wides), expected[] = {0, INT64_MAX, INT64_MIN, 0};
    int32_t *const narrows = scratch(trial, count, sizeof *narrows);
    for (int64_t i = 0; i < count; i++) {
        wides[i] = narrow ? (i == 40 ? INT32_MIN : random_below(1LL << 32) + INT32_MIN)
                          : random_below(1LL << 50) - (1LL << 49);
        narrows[i] = (int32_t)wides[i];
        expected[SUM] += wides[i];
        expected[MIN] = min64(expected[MIN], wides[i]);
        expected[MAX] = max64(expected[MAX], wides[i]);
        expected[MAGNITUDE] = max64(expected[MAGNITUDE], llabs(wides[i]));
    }
    starpu_data_handle_t x = narrow ? handle_with(trial, narrows, count, 4) : handle_with(trial, wides, count, 8);
    starpu_data_handle_t result = handle_with(trial, (int64_t[]){7}, 1, sizeof(int64_t));
    for (enum kind kind = SUM; kind <= MAGNITUDE; kind++) {
        MUST(submit(kind, narrow ? STARCG_INT32 : STARCG_INT64, NULL, x, NULL, result, 0));
        EXPECT(*(int64_t *)read_bytes(trial, result) == expected[kind]);
    }
    return true;
}

/* Of 3000 reals, all zero but for 3 and 4 times `size`, far apart. */
static wide reduce_pair(struct trial *trial, enum kind kind, double size)
{
    const starcg_type type = trial->target.shape.type, real = real_type(type);
    void *const elements = scratch(trial, 3000, type_size(real));
    for (int64_t i = 3; i <= 4; i++)
        if (real == STARCG_FLOAT)
            ((float *)elements)[i == 3 ? 6 : 2999] = (float)((double)i * size);
        else
            ((double *)elements)[i == 3 ? 6 : 2999] = (double)i * size;
    const struct vector result = output_vector(trial, real, 1);
    MUST(submit(kind, type, NULL, handle_with(trial, elements, 3000 / type_parts(type), type_size(type)), NULL,
                result.handle, 0));
    return read_vector(trial, result)[0];
}

static bool keeps_the_range(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    const int top = type_is_single(type) ? 125 : 1021, bottom = type_is_single(type) ? -149 : -1074;
    const int exponents[] = {top, bottom, top / 2, bottom / 2, -1, type_is_single(type) ? 1 : -482};
    for (size_t i = 0; i < sizeof exponents / sizeof *exponents; i++)
        EXPECT(reduce_pair(trial, NORM, ldexp(1, exponents[i])) == ldexp(5, exponents[i]));
    EXPECT(creall(reduce_pair(trial, NORM, INFINITY)) == INFINITY);
    const uint64_t digest = trial->digest; /* the bits of a NaN vary with the device */
    EXPECT(isnan(creall(reduce_pair(trial, NORM, NAN))) && isnan(creall(reduce_pair(trial, MAGNITUDE, NAN))));
    EXPECT(type_is_complex(type) ||
           (isnan(creall(reduce_pair(trial, MIN, NAN))) && isnan(creall(reduce_pair(trial, MAX, NAN)))));
    trial->digest = digest;
    return true;
}

/* Long enough for a GPU's large tiles and for two more levels, whose bits must be the CPU's. */
static bool sums_a_long_vector(struct trial *trial)
{
    const int64_t count = (int64_t)(70e6 / (double)type_size(trial->target.shape.type));
    const starcg_type type = trial->target.shape.type, real = real_type(type);
    starpu_data_handle_t x = pool_vector(&trial->pool, count, type_size(type));
    void *const elements = data_acquire(x, STARPU_W);
    long double sums[2] = {0, 0};
    for (int64_t i = 0; i < count * type_parts(type); i++) {
        const double value = (double)(i * 7919 % 1009) * 0.001;
        set_vector_element(real, elements, i, (starcg_scalar){value, 0});
        sums[i & (type_parts(type) - 1)] += vector_element(real, elements, i).re;
    }
    starpu_data_release(x);
    const struct vector result = output_vector(trial, type, 1);
    MUST(starcg_reduce(STARCG_SUM, type, NULL, x, result.handle, 0));
    return close_to(read_vector(trial, result)[0], sums[0] + sums[1] * I, 10 * sums[0], type);
}

static bool sums_beyond_32_bits(struct trial *trial)
{
    const int64_t count = (1LL << 31) + 12345;
    float *const x = mmap(NULL, (size_t)count * sizeof *x, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    float total = 100;
    starpu_data_handle_t whole = NULL, result = NULL;
    EXPECT(x != MAP_FAILED);
    madvise(x, (size_t)count * sizeof *x, MADV_HUGEPAGE);
    x[5] = 1, x[INT32_MAX] = 2, x[count - 1] = 4;
    starpu_vector_data_register(&whole, STARPU_MAIN_RAM, (uintptr_t)x, (uint32_t)count, sizeof *x);
    starpu_variable_data_register(&result, STARPU_MAIN_RAM, (uintptr_t)&total, sizeof total);
    MUST(starcg_reduce(STARCG_SUM, trial->target.shape.type, NULL, whole, result, 0));
    MUST(starcg_reduce(STARCG_SUM, STARCG_FLOAT, &(starcg_span){.first = count - 9, .length = 9}, whole, result,
                       STARCG_ACCUMULATE));
    starpu_data_unregister(result);
    starpu_data_unregister(whole);
    munmap(x, (size_t)count * sizeof *x);
    EXPECT(total == 11);
    return true;
}

typedef struct {
    int64_t above, below;
} tally;

STARCG_INLINE tally compare(int16_t x, int16_t y, const double *parameters)
{
    return (tally){x - y > parameters[3], x - y < parameters[3]};
}

STARCG_INLINE tally merge(tally a, tally b)
{
    return (tally){a.above + b.above, a.below + b.below};
}

STARCG_DEFINE_REDUCER(count_sides, int16_t, tally, ((tally){0, 0}), compare, merge);

/* Compiled as C, it has no CUDA function; examples/reduction.c has one. */
static bool takes_a_users_functions(struct trial *trial)
{
    const int64_t count = trial->target.shape.rows + 1;
    int16_t *const x = scratch(trial, 2 * count, sizeof *x), *const y = x + count;
    tally expected = {5, 0};
    starpu_data_handle_t result = handle_with(trial, &expected, 1, sizeof expected);
    for (int64_t i = 0; i < count; i++) {
        x[i] = (int16_t)random_below(20), y[i] = (int16_t)random_below(9);
        expected.above += x[i] - y[i] > 3;
        expected.below += x[i] - y[i] < 3;
    }
    const starcg_status status =
        starcg_map_reduce(&count_sides, NULL, handle_with(trial, x, count, sizeof *x),
                          handle_with(trial, y, count, sizeof *y), (double[]){0, 0, 0, 3}, result, STARCG_ACCUMULATE);
    if (starpu_cpu_worker_get_count() == 0)
        return status == STARCG_DEVICE_ERROR;
    const uint64_t digest = trial->digest;
    const tally *const found = read_bytes(trial, result);
    trial->digest = digest;
    EXPECT(status == STARCG_OK && found->above == expected.above && found->below == expected.below);
    return true;
}

static bool checks_its_arguments(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    starpu_data_handle_t x = random_vector(trial, type, 10).handle, result = random_vector(trial, type, 2).handle;
    EXPECT(refused(submit(SUM, type, &(starcg_span){.first = 4, .length = 7}, x, x, result, 0), "at least 11"));
    EXPECT(refused(submit(SUM, type, &(starcg_span){.length = 1, .vectors = 2, .stride = INT64_MAX}, x, x, result, 0),
                   "x must"));
    EXPECT(refused(submit(SUM, type, &(starcg_span){.length = 1, .result = 2}, x, x, result, 0), "the result must"));
    EXPECT(refused(submit(SUM, type, &(starcg_span){.first = -1}, x, x, result, 0), "first"));
    EXPECT(refused(submit(SUM, type, NULL, x, x, x, 0), "different"));
    EXPECT(refused(submit(SUM, type, NULL, x, x, result, STARCG_CONJUGATE), "flags"));
    EXPECT(refused(submit(DOT, type, NULL, result, x, x, 0), "y must have 2"));
    return true;
}

int main(void)
{
    trials_start();
    run_trials("every reduction over spans", reduces_spans);
    run_trials("integers", reduces_integers);
    run_trials("a user's reducer", takes_a_users_functions);
    run_trials_of_size("the norm's range, and NaN", keeps_the_range, 1);
    run_trials_of_size("a long vector", sums_a_long_vector, 1);
    run_costly_trial("more than 2^31 elements", sums_beyond_32_bits);
    run_trials_of_size("bad arguments", checks_its_arguments, 1);
    return trials_done();
}
