#include "io/text/section.h"

#include "base/error.h"
#include "io/text/sample.h"

enum { LOOK_AHEAD = 1 << 14 };

struct layout triplet_layout(const starcg_options *options, int64_t base, int64_t rows, int64_t cols, int64_t count)
{
    return (struct layout){.decimal = (enum decimal_choice)options->decimal,
                           .fields = 3,
                           .roles = {ROLE_ROW, ROLE_COLUMN, ROLE_NUMBER},
                           .base = base,
                           .rows = rows,
                           .cols = cols,
                           .base_is_fixed = true,
                           .count = count};
}

struct layout wrapped_layout(const starcg_options *options, int64_t count)
{
    return (struct layout){
        .decimal = (enum decimal_choice)options->decimal, .fields = 1, .wrapped = true, .count = count};
}

/* The section's lines, as an input that ends with them. */
struct excerpt {
    struct input *outer;
    const struct section *section;
    struct triplets *records;
    int64_t lines_left; /* of data */
    int64_t approved;   /* bytes ahead in the outer input that are known to belong */
    bool ended;
};

static bool belongs(struct excerpt *excerpt, struct span line)
{
    const bool plainly = line.at < line.end && is_digit(*line.at);
    line_test *const is_next = excerpt->section->is_next;
    if (excerpt->lines_left == 0 || (!plainly && is_next != NULL && is_next(line)))
        return false;
    excerpt->lines_left -= excerpt->lines_left > 0 && (plainly || has_content(line));
    return true;
}

static starcg_status pull_excerpt(void *source, char *to, int64_t room, int64_t *got)
{
    struct excerpt *const excerpt = source;
    if (excerpt->approved == 0 && !excerpt->ended) {
        struct span text;
        TRY(peek_lines(excerpt->outer, LOOK_AHEAD, &text));
        const char *const start = text.at;
        while (text.at < text.end) {
            excerpt->ended = !belongs(excerpt, split_line(&text));
            if (excerpt->ended)
                break;
            excerpt->outer->lines += 1 + skip_empty_lines(&text);
            excerpt->approved = text.at - start;
        }
    }
    TRY(input_read(excerpt->outer, to, min64(room, excerpt->approved), got));
    excerpt->approved -= *got;
    return STARCG_OK;
}

static starcg_status read_all(struct input *input, const struct section *section, struct triplets *records)
{
    struct layout layout = section->layout;
    struct sample sample;
    TRY(take_sample(input, layout.decimal, layout.wrapped ? 0 : layout.fields, &sample));
    layout.separator = sample.separator;
    if (!section->is_real)
        TRY(find_notation(input, &sample, &layout));
    if (layout.notation != NOTATION_REAL && layout_count(&layout, ROLE_IMAGINARY) > 0) /* both parts share a field */
        layout.roles[--layout.fields] = ROLE_NUMBER;
    records->parts = layout_parts(&layout);
    return read_records(input, &layout, section->sink, records);
}

static starcg_status read_excerpt(struct input *input, void *context)
{
    const struct excerpt *const excerpt = context;
    const starcg_status status = read_all(input, excerpt->section, excerpt->records);
    input_skip(excerpt->outer, excerpt->approved);
    excerpt->outer->filler = input->filler;
    return status;
}

starcg_status read_section(struct input *input, struct section section, struct triplets *records)
{
    if (!section.has_count_lines && section.is_next == NULL)
        return read_all(input, &section, records);
    struct excerpt excerpt = {input, &section, records, section.has_count_lines ? section.layout.count : ANY_COUNT,
                              0,     false};
    return with_input((struct input){.name = input->name,
                                     .pull = pull_excerpt,
                                     .source = &excerpt,
                                     .outer = input,
                                     .size = input->size,
                                     .lines = input->lines,
                                     .filler = input->filler},
                      read_excerpt, &excerpt);
}
