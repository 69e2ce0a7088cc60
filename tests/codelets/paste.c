#include "tests/support/trial.h"

static int64_t size_of(const starcg_box *box, const int64_t *shape)
{
    return box->count * shape[0] * shape[1] * shape[2];
}

/* Where element `at` of a lies in b. */
static int64_t place_in_b(const starcg_box *box, int64_t at)
{
    const int64_t *const n = box->inner, k = at % n[2], j = at / n[2] % n[1], i = at / n[2] / n[1] % n[0],
                         x = at / n[2] / n[1] / n[0];
    return ((x * box->outer[0] + box->start[0] + i) * box->outer[1] + box->start[1] + j) * box->outer[2] +
           box->start[2] + k;
}

static bool check_box(struct trial *trial, const starcg_box *box)
{
    const starcg_type type = trial->target.shape.type;
    const starcg_scalar phase = random_scalar(type);
    const struct vector a = random_vector(trial, type, size_of(box, box->inner)),
                        b = random_vector(trial, type, size_of(box, box->outer));
    const struct vector zeroed = output_vector(trial, type, b.count), cut = output_vector(trial, type, a.count),
                        back = output_vector(trial, type, a.count);
    MUST(starcg_cut(type, box, phase, b.handle, cut.handle));
    MUST(starcg_paste(type, box, a.handle, b.handle));
    MUST(starcg_paste_zero(type, box, a.count > 0 ? a.handle : NULL, zeroed.handle));
    MUST(starcg_cut(type, box, (starcg_scalar){1, 0}, zeroed.handle, back.handle));
    wide *const pasted = read_vector(trial, b), *const alone = read_vector(trial, zeroed);
    const wide *const taken = read_vector(trial, cut), *const returned = read_vector(trial, back);
    for (int64_t at = 0; at < a.count; at++) {
        const int64_t place = place_in_b(box, at);
        EXPECT(pasted[place] == a.values[at] && alone[place] == a.values[at] && returned[at] == a.values[at]);
        EXPECT(close_to(taken[at], wide_of(phase) * b.values[place], 1, type));
        pasted[place] = b.values[place];
        alone[place] = 0;
    }
    for (int64_t at = 0; at < b.count; at++)
        EXPECT(pasted[at] == b.values[at] && alone[at] == 0);
    return true;
}

static bool follows_its_definition(struct trial *trial)
{
    const int64_t long_axis = random_below(3);
    starcg_box box = {.count = min64(trial->target.shape.columns, 3)};
    for (int64_t axis = 0; axis < 3; axis++) {
        box.inner[axis] = axis == long_axis ? trial->target.shape.rows % 1500 : 1 + random_below(3);
        box.start[axis] = random_below(3);
        box.outer[axis] = box.start[axis] + box.inner[axis] + random_below(3);
    }
    trial->empty_handles = true;
    return check_box(trial, &box);
}

/* Large enough for a CPU to write past its cache, in rows that do not fill whole cache lines. */
static bool streams(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    const size_t size = type_size(type);
    const starcg_box box = {
        1, {(int64_t)(34e6 / 3700 / (double)size), 100, 37}, {box.inner[0] + 2, 101, 39}, {1, 0, 1}};
    const int64_t inner = size_of(&box, box.inner), outer = size_of(&box, box.outer);
    uint32_t *const words = scratch(trial, inner, size);
    char *const expected = scratch(trial, outer, size);
    for (size_t i = 0; i < (size_t)inner * size / sizeof *words; i++)
        words[i] = (uint32_t)i + 1;
    for (int64_t at = 0; at < inner; at += box.inner[2])
        memcpy(expected + (size_t)place_in_b(&box, at) * size, (char *)words + (size_t)at * size,
               (size_t)box.inner[2] * size);
    starpu_data_handle_t a = handle_with(trial, words, inner, size), b = pool_vector(&trial->pool, outer, size);
    MUST(starcg_fill(type, (starcg_scalar){1, 0}, b));
    MUST(starcg_paste_zero(type, &box, a, b));
    MUST(starcg_zero(type, a));
    MUST(starcg_cut(type, &box, (starcg_scalar){1, 0}, b, a));
    MUST(starcg_paste(type, &box, a, b));
    const bool same = memcmp(data_acquire(b, STARPU_R), expected, (size_t)outer * size) == 0;
    starpu_data_release(b);
    return same;
}

static bool refuses_a_box_that_does_not_fit(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    starpu_data_handle_t a = random_vector(trial, type, 8).handle, b = random_vector(trial, type, 27).handle;
    EXPECT(refused(starcg_paste(type, &(starcg_box){1, {2, 2, 2}, {3, 3, 3}, {0, 2, 0}}, a, b),
                   "does not fit: on axis 1"));
    EXPECT(refused(starcg_paste_zero(type, &(starcg_box){1, {2, 2, 2}, {3, 3, 3}, {0, 0, -1}}, a, b), "axis 2"));
    EXPECT(refused(starcg_cut(type, &(starcg_box){2, {2, 2, 2}, {3, 3, 3}, {0}}, (starcg_scalar){1, 0}, b, a),
                   "a must have 16"));
    EXPECT(refused(starcg_paste(type, &(starcg_box){1, {2, 2, 2}, {2, 2, 2}, {0}}, a, a), "different"));
    return true;
}

int main(void)
{
    trials_start();
    run_trials("paste, paste_zero and cut", follows_its_definition);
    run_trials_of_size("a large array", streams, 1);
    run_trials_of_size("bad boxes", refuses_a_box_that_does_not_fit, 1);
    return trials_done();
}
