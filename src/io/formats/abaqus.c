/* Abaqus's *MATRIX OUTPUT in the format MATRIX INPUT: lines of node, degree of freedom, node, degree of freedom and
 * value. A symmetric matrix has one triangle, and nothing says so. */
#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/finish.h"
#include "io/formats/abaqus_labels.h"
#include "io/formats/formats.h"
#include "io/text/heading.h"
#include "io/text/records.h"
#include "io/text/tokens.h"

enum { FIELDS = 5 };

struct entry {
    int64_t row, column; /* as keys */
    bool typical;        /* only its value has a decimal point */
};

static bool parse_entry(struct span line, struct entry *entry)
{
    const struct span whole = line;
    int64_t labels[FIELDS - 1];
    for (int32_t i = 0; i < FIELDS - 1; i++)
        if (!take_whole(&line, i % 2 ? 1 : -INT32_MAX, i % 2 ? MAX_DOF : INT32_MAX, &labels[i]))
            return false;
    *entry =
        (struct entry){label_key((double)labels[0], (double)labels[1]), label_key((double)labels[2], (double)labels[3]),
                       !span_holds((struct span){whole.at, line.at}, '.') && span_holds(line, '.')};
    /* A sixth field after ", " comes of a decimal comma. The reader refuses that with its line. */
    return has_fields(whole, FIELDS)
               ? has_token(line)
               : STARTS_WITH(line, ", ") &&
                     count_fields(line_content((struct span){line.at + 1, line.end}), BY_BLANKS) == 1 &&
                     has_fields(whole, FIELDS + 1) && !span_holds(line, '.');
}

static bool is_entry(struct span line)
{
    struct entry entry;
    return parse_entry(line, &entry);
}

enum verdict { NOT_ABAQUS, UNCLEAR, ABAQUS };

/* Most lines must be entries of different places, and one on the diagonal. Five lines may also be a dense matrix. */
static enum verdict classify(struct span head, struct request request)
{
    struct span line;
    struct entry entry, first = {0};
    int32_t lines = 0, entries = 0, typical = 0, diagonal = 0, repeated = 0;
    if (request.rows != A_MATRIX || !find_below_title(&head, is_entry, &line))
        return NOT_ABAQUS;
    if (request.options->format == FORMAT_ABAQUS)
        return ABAQUS;
    parse_entry(line, &first);
    do {
        if (!parse_entry(line, &entry))
            continue;
        repeated += entries++ > 0 && entry.row == first.row && entry.column == first.column;
        typical += entry.typical;
        diagonal += entry.row == entry.column;
    } while (++lines < SAMPLE_LINES && find_below_title(&head, has_content, &line));
    if (request.options->format == FORMAT_TABLE || diagonal == 0 || 2 * entries <= lines || 2 * repeated >= entries)
        return NOT_ABAQUS;
    if (lines != FIELDS || typical == lines)
        return ABAQUS;
    return entries == lines && first.row == first.column ? UNCLEAR : NOT_ABAQUS;
}

bool is_abaqus(const struct input *input, struct span head, struct request request)
{
    (void)input;
    return classify(head, request) != NOT_ABAQUS;
}

/* Sets the positions of the records. Labels that are not in the set yet are added, and make *complete false. */
static starcg_status place(struct triplets *records, struct labels *labels, bool *complete)
{
    int64_t keys[2] = {-1, -1}, places[2] = {0, 0};
    for (int64_t i = 0; i < records->count; i++) {
        for (int64_t side = 0; side < 2; side++) {
            const double *const label = records->values + i * FIELDS + 2 * side;
            if (label_key(label[0], label[1]) == keys[side])
                continue;
            keys[side] = label_key(label[0], label[1]);
            if ((places[side] = labels_find(labels, keys[side])) < 0)
                TRY(labels_add(labels, keys[side]));
        }
        records->positions[i] = (struct position){(int32_t)places[0], (int32_t)places[1]};
    }
    *complete = labels->count == labels->sorted;
    return STARCG_OK;
}

/* Nearly every unknown has a diagonal entry, so those give a first set of labels. */
static starcg_status number_unknowns(const char *name, struct triplets *records, struct labels *labels)
{
    if (!reserve(&records->positions, &records->position_capacity, records->count, sizeof *records->positions))
        return STARCG_NO_MEMORY;
    for (const double *record = records->values; record < records->values + records->count * FIELDS; record += FIELDS)
        if (record[0] == record[2] && record[1] == record[3])
            TRY(labels_add(labels, label_key(record[0], record[1])));
    for (bool complete = false; !complete;) {
        labels_sort(labels);
        if (labels->count > INT32_MAX)
            return FAIL(STARCG_INVALID, "%s: expected up to %d unknowns, found more", name, INT32_MAX);
        TRY(place(records, labels, &complete));
    }
    for (int64_t i = 0; i < records->count; i++)
        records->values[i] = records->values[i * FIELDS + FIELDS - 1];
    records->rows = records->cols = labels->count;
    return STARCG_OK;
}

starcg_status read_abaqus(struct input *input, struct request request, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    struct layout layout = {.decimal = (enum decimal_choice)request.options->decimal,
                            .fields = FIELDS,
                            .roles = {ROLE_NODE, ROLE_DOF, ROLE_NODE, ROLE_DOF, ROLE_NUMBER},
                            .count = ANY_COUNT};
    struct heading heading;
    struct sample sample;
    struct labels labels = {0};
    struct span head;
    int64_t pair = -1;
    TRY(peek_head(input, &head));
    const bool unclear = classify(head, request) == UNCLEAR;
    TRY(read_heading(input, layout.decimal, &heading, &sample));
    if (unclear)
        return expected_at(
            input->name, input->lines + 1,
            "a sign of whether these are Abaqus's entries (--format abaqus) or a dense matrix (--format table)",
            sample.lines[0]);
    if (heading.names[0] == '*' && strcasestr(heading.names, "scale") != NULL)
        return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected final values, found a SCALE FACTOR above them",
                    input->name, input->lines + 1);
    layout.separator = sample.separator;
    entries->parts = 1;
    TRY(read_records(input, &layout, NULL, entries));
    starcg_status status = number_unknowns(input->name, entries, &labels);
    if (status == STARCG_OK)
        status = labels_attach(&labels, &contents->attached);
    free(labels.keys);
    TRY(status);
    TRY(find_pair(entries, &pair));
    entries->mirror = pair < 0 ? MIRROR_SAME : MIRROR_NONE;
    return STARCG_OK;
}
