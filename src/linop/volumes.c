#include "linop/volumes.h"

#include <inttypes.h>

#include "base/memory.h"
#include "codelets/check.h"
#include "runtime/starpu/runtime.h"

enum { PART_ALIGNMENT = 256 };

static int64_t support_of(const starcg_volume *volume)
{
    int64_t points = 0;
    for (int64_t r = 0; r < volume->run_count; r++)
        points += volume->runs[r].length;
    return points;
}

static starcg_status check_volume(const struct volume_set *set, const starcg_volume *volume, bool *is_complex)
{
    TRY(check_between(volume->run_count, 0, INT32_MAX, "run_count"));
    TRY(check_between(volume->functions, 0, set->coefficients, "functions"));
    TRY(check_between(volume->first_coefficient, 0, set->coefficients - volume->functions, "first_coefficient"));
    if (volume->runs == NULL && volume->run_count > 0)
        return FAIL(STARCG_INVALID, "runs is NULL");
    for (int64_t r = 0; r < volume->run_count; r++) {
        TRY(check_between(volume->runs[r].length, 0, set->points, "a run's length"));
        TRY(check_between(volume->runs[r].start, 0, set->points - volume->runs[r].length, "a run's start"));
    }
    if (volume->values == NULL && volume->functions > 0 && support_of(volume) > 0)
        return FAIL(STARCG_INVALID, "values is NULL");
    for (int64_t q = 0; volume->phases != NULL && q < set->k_points; q++)
        *is_complex = *is_complex || volume->phases[q].im != 0;
    return STARCG_OK;
}

starcg_status volumes_check(const struct volume_set *set, bool *is_complex)
{
    *is_complex = false;
    TRY(check_between(set->points, 1, INT32_MAX, "the number of points"));
    TRY(check_between(set->coefficients, 0, INT32_MAX, "the number of coefficients"));
    TRY(check_between(set->k_points, 1, INT32_MAX, "the number of k-points"));
    TRY(check_between(set->count, 0, INT32_MAX, "the number of volumes"));
    if (set->volumes == NULL && set->count > 0)
        return FAIL(STARCG_INVALID, "volumes is NULL");
    for (int64_t w = 0; w < set->count; w++)
        if (check_volume(set, &set->volumes[w], is_complex) != STARCG_OK) {
            char prefix[32];
            snprintf(prefix, sizeof prefix, "volume %" PRId64, w + 1);
            prefix_error(prefix);
            return STARCG_INVALID;
        }
    return STARCG_OK;
}

/* Copies an array to `memory + *used`, and advances *used. With no memory, it only counts the bytes. */
static void *append(char *memory, int64_t *used, const void *from, int64_t count, size_t size)
{
    char *const to = memory != NULL && from != NULL ? memcpy(memory + *used, from, (size_t)count * size) : NULL;
    *used += from != NULL ? count * (int64_t)size : 0;
    return to;
}

static int64_t copy_into(const struct volume_set *set, starcg_volume *copies)
{
    int64_t used = set->count * (int64_t)sizeof *copies;
    for (int64_t w = 0; w < set->count; w++) {
        starcg_volume volume = set->volumes[w];
        volume.values =
            append((char *)copies, &used, volume.values, support_of(&volume) * volume.functions, sizeof(double));
        volume.runs = append((char *)copies, &used, volume.runs, volume.run_count, sizeof(starcg_run));
        volume.phases = append((char *)copies, &used, volume.phases, set->k_points, sizeof(starcg_scalar));
        if (copies != NULL)
            copies[w] = volume;
    }
    return used;
}

starcg_volume *volumes_copy(const struct volume_set *set)
{
    starcg_volume *const copies = allocate(copy_into(set, NULL), 1);
    if (copies != NULL)
        copy_into(set, copies);
    return copies;
}

/* Packing takes two passes of the same code: the first counts, while `memory` is NULL, and the second fills it. */
struct packer {
    const struct volume_set *set;
    struct range range;
    starcg_type type;
    struct volume_layout *layout;
    char *memory;
    int64_t pieces, indices, values, partials; /* running counts */
    int32_t *depth;                            /* for each grid point, the number of support points on it */
};

static void *part_of(const struct packer *packer, enum volume_part part)
{
    return packer->memory + packer->layout->at[part];
}

/* Appends a piece of volume w, with its values transposed so that each function is contiguous. `sources` gives each
 * point's index in the volume's support. */
static void add_piece(struct packer *packer, int64_t w, const int32_t *points, const int64_t *sources, int32_t count)
{
    const starcg_volume *const volume = &packer->set->volumes[w];
    if (packer->memory != NULL) {
        ((struct piece *)part_of(packer, PART_PIECES))[packer->pieces] =
            (struct piece){packer->values,
                           packer->indices,
                           packer->partials,
                           count,
                           (int32_t)volume->functions,
                           (int32_t)volume->first_coefficient,
                           (int32_t)w};
        memcpy((int32_t *)part_of(packer, PART_INDICES) + packer->indices, points, (size_t)count * sizeof *points);
        for (int64_t m = 0; m < volume->functions; m++)
            for (int64_t g = 0; g < count; g++)
                set_vector_element(real_type(packer->type), part_of(packer, PART_VALUES),
                                   packer->values + m * count + g,
                                   (starcg_scalar){volume->values[sources[g] * volume->functions + m], 0});
    }
    for (int32_t g = 0; packer->memory == NULL && g < count; g++)
        packer->layout->covered += packer->depth[points[g]]++ == 0;
    packer->layout->most_functions = max64(packer->layout->most_functions, volume->functions);
    packer->pieces++;
    packer->indices += count;
    packer->values += count * volume->functions;
    packer->partials += volume->functions;
}

/* Clips each support to the range, and splits it into pieces of up to PIECE_POINTS points. */
static void walk_volumes(struct packer *packer)
{
    int32_t points[PIECE_POINTS];
    int64_t sources[PIECE_POINTS];
    packer->pieces = packer->indices = packer->values = packer->partials = 0;
    for (int64_t w = 0; w < packer->set->count; w++) {
        const starcg_volume *const volume = &packer->set->volumes[w];
        int32_t count = 0;
        for (int64_t r = 0, g = 0; volume->functions > 0 && r < volume->run_count; g += volume->runs[r++].length) {
            const starcg_run run = volume->runs[r];
            for (int64_t point = max64(run.start, packer->range.begin);
                 point < min64(run.start + run.length, packer->range.end); point++) {
                points[count] = (int32_t)(point - packer->range.begin);
                sources[count++] = g + point - run.start;
                if (count == PIECE_POINTS)
                    add_piece(packer, w, points, sources, count);
                count %= PIECE_POINTS;
            }
        }
        if (count > 0)
            add_piece(packer, w, points, sources, count);
    }
}

/* Turns the counts into the byte offsets of the packed arrays. */
static void lay_out(const struct packer *packer)
{
    struct volume_layout *const layout = packer->layout;
    const int64_t sizes[VOLUME_PARTS] = {
        [PART_PIECES] = packer->pieces * (int64_t)sizeof(struct piece),
        [PART_INDICES] = packer->indices * (int64_t)sizeof(int32_t),
        [PART_VALUES] = packer->values * (int64_t)type_real_size(packer->type),
        [PART_PHASES] = layout->k_points * layout->volumes * (int64_t)type_size(packer->type),
        [PART_SHARE_STARTS] = (layout->coefficients + 1) * (int64_t)sizeof(int64_t),
        [PART_SHARES] = packer->partials * (int64_t)sizeof(struct volume_share),
        [PART_COVERED] = layout->covered * (int64_t)sizeof(int32_t),
        [PART_COVER_STARTS] = (layout->covered + 1) * (int64_t)sizeof(int64_t),
        [PART_COVERS] = packer->indices * (int64_t)sizeof(struct cover),
    };
    for (int32_t part = 0; part < VOLUME_PARTS; part++)
        layout->at[part + 1] = layout->at[part] + divide_up(sizes[part], PART_ALIGNMENT) * PART_ALIGNMENT;
    layout->pieces = packer->pieces;
    layout->partials = packer->partials;
}

/* The next two functions build transposed indices by counting sort. A prefix sum gives the end of each list, and
 * filling it backwards turns that into its start, with the pieces in ascending order. */

/* For each coefficient, the partial sums that `integrate` adds up. */
static void list_shares(const struct packer *packer)
{
    const struct piece *const pieces = part_of(packer, PART_PIECES);
    int64_t *const starts = part_of(packer, PART_SHARE_STARTS);
    struct volume_share *const shares = part_of(packer, PART_SHARES);
    memset(starts, 0, (size_t)(packer->layout->coefficients + 1) * sizeof *starts);
    for (int64_t p = 0; p < packer->pieces; p++)
        for (int64_t m = 0; m < pieces[p].functions; m++)
            starts[pieces[p].coefficient + m]++;
    for (int64_t m = 0; m < packer->layout->coefficients; m++)
        starts[m + 1] += starts[m];
    for (int64_t p = packer->pieces - 1; p >= 0; p--)
        for (int64_t m = 0; m < pieces[p].functions; m++)
            shares[--starts[pieces[p].coefficient + m]] =
                (struct volume_share){pieces[p].partials + m, pieces[p].volume};
}

/* For each grid point in any support, the pieces that `add_localised` gathers from. It reuses `depth` for the point's
 * index among those points. */
static void list_covers(const struct packer *packer)
{
    const struct piece *const pieces = part_of(packer, PART_PIECES);
    const int32_t *const indices = part_of(packer, PART_INDICES);
    int32_t *const covered = part_of(packer, PART_COVERED), count = 0;
    int64_t *const starts = part_of(packer, PART_COVER_STARTS), total = 0;
    struct cover *const covers = part_of(packer, PART_COVERS);
    for (int32_t point = 0; point < packer->layout->points; point++)
        if (packer->depth[point] > 0) {
            covered[count] = point;
            starts[count] = total += packer->depth[point];
            packer->depth[point] = count++;
        }
    starts[count] = total;
    for (int64_t p = packer->pieces - 1; p >= 0; p--)
        for (int32_t g = pieces[p].points - 1; g >= 0; g--)
            covers[--starts[packer->depth[indices[pieces[p].indices + g]]]] = (struct cover){(int32_t)p, g};
}

static void list_phases(const struct packer *packer)
{
    for (int64_t q = 0; q < packer->set->k_points; q++)
        for (int64_t w = 0; w < packer->set->count; w++) {
            const starcg_scalar *const phases = packer->set->volumes[w].phases;
            set_vector_element(packer->type, part_of(packer, PART_PHASES), q * packer->set->count + w,
                               phases != NULL ? (starcg_scalar){phases[q].re, phases[q].im} : (starcg_scalar){1, 0});
        }
}

starcg_status localised_pack(const struct volume_set *set, struct range points, starcg_type type,
                             starcg_localised *localised)
{
    *localised = (starcg_localised){.type = type,
                                    .layout = {.points = points.end - points.begin,
                                               .coefficients = set->coefficients,
                                               .volumes = set->count,
                                               .k_points = set->k_points}};
    struct volume_layout *const layout = &localised->layout;
    struct packer packer = {set, points, type, layout, .depth = allocate_zeroed(layout->points, sizeof(int32_t))};
    if (packer.depth == NULL)
        return STARCG_NO_MEMORY;
    walk_volumes(&packer);
    lay_out(&packer);
    localised->memory = packer.memory = allocate(layout->at[VOLUME_PARTS], 1);
    if (packer.memory != NULL) {
        walk_volumes(&packer);
        list_shares(&packer);
        list_covers(&packer);
        list_phases(&packer);
        starpu_variable_data_register(&localised->packed, STARPU_MAIN_RAM, (uintptr_t)packer.memory,
                                      (size_t)layout->at[VOLUME_PARTS]);
    }
    free(packer.depth);
    return packer.memory != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

void localised_unpack(starcg_localised *localised)
{
    if (localised->packed != NULL)
        starpu_data_unregister_no_coherency(localised->packed);
    free(localised->memory);
}

starcg_status starcg_localised_create(starcg_type type, int64_t points, int64_t coefficients, int64_t k_points,
                                      const starcg_volume *volumes, int64_t volume_count, starcg_localised **localised)
{
    REQUIRE(localised);
    const struct volume_set set = {volumes, volume_count, points, coefficients, k_points};
    bool is_complex = false;
    *localised = NULL;
    TRY(check_start(type));
    TRY(volumes_check(&set, &is_complex));
    TRY(check_scalar(type, (starcg_scalar){0, is_complex}, "a phase"));
    starcg_localised *const made = allocate(1, sizeof *made);
    const starcg_status status =
        made != NULL ? localised_pack(&set, (struct range){0, points}, type, made) : STARCG_NO_MEMORY;
    if (status != STARCG_OK) {
        free(made);
        return status;
    }
    runtime_hold();
    *localised = made;
    return STARCG_OK;
}

void starcg_localised_free(starcg_localised *localised)
{
    if (localised == NULL)
        return;
    if (!runtime_is_inherited()) {
        localised_unpack(localised);
        runtime_release();
    }
    free(localised);
}
