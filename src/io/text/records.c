/* Each thread in turn takes a piece of the text, parses it, and appends its records when all earlier pieces have. So
 * reading, parsing and appending overlap, and the text is never held whole. */
#include "io/text/records.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/resources.h"
#include "io/text/lines.h"

/* Small enough to stay in a core's cache. */
#ifndef PIECE_BYTES
#define PIECE_BYTES (1 << 19)
#endif

struct pipeline {
    const struct layout *layout;
    int64_t numbers;
    bool indexed;

    pthread_mutex_t taking;
    struct input *input;
    int64_t taken;
    _Atomic bool ended;

    pthread_mutex_t appending;
    pthread_cond_t turn_passed;
    int64_t appended;
    struct triplets *records;
    struct entry_sink *sink;
    struct marks marks;
    starcg_status status;
    char message[2048]; /* errors belong to a thread, so the first is handed over here */
};

struct piece {
    int64_t turn;
    char *text;
    int64_t capacity, length;
    bool too_long;
    struct cursor cursor;
    struct triplets records;
};

static starcg_status take_text(struct input *input, struct piece *piece)
{
    piece->length = 0;
    for (int64_t size = PIECE_BYTES, got = 0;; size *= 2) {
        if (!reserve(&piece->text, &piece->capacity, size + 1, 1))
            return STARCG_NO_MEMORY;
        TRY(input_read(input, piece->text + piece->length, size - piece->length, &got));
        piece->length += got;
        const struct span text = {piece->text, piece->text + piece->length};
        if (piece->length < size) {
            if (piece->length > 0 && text.end[-1] != '\n')
                piece->text[piece->length++] = '\n';
            return STARCG_OK;
        }
        const char *const end = end_of_lines(text);
        piece->too_long = end == text.at && size >= MAX_LINE;
        if (end > text.at || piece->too_long) {
            piece->length = end - text.at;
            return piece->too_long ? STARCG_INVALID : input_unread(input, (struct span){end, text.end});
        }
    }
}

static bool make_room(const struct pipeline *pipeline, struct triplets *records, int64_t count)
{
    return (!pipeline->indexed ||
            reserve(&records->positions, &records->position_capacity, count, sizeof *records->positions)) &&
           reserve(&records->values, &records->value_capacity, max64(count * pipeline->numbers, 1), sizeof(double));
}

/* Parses a piece, starting from the line number and the decimal marks in its cursor. */
static starcg_status parse_piece(const struct pipeline *pipeline, struct piece *piece, int64_t most)
{
    struct triplets *const records = &piece->records;
    struct cursor *const cursor = &piece->cursor;
    struct position unused;
    cursor->text = (struct span){piece->text, piece->text + piece->length};
    records->count = 0;
    for (int64_t room = 0; cursor->text.at < cursor->text.end || cursor->rest.at < cursor->rest.end;) {
        bool found = false;
        if (records->count == room && !make_room(pipeline, records, room += room / 2 + 1))
            return STARCG_NO_MEMORY;
        TRY(parse_record(pipeline->layout, cursor, pipeline->indexed ? &records->positions[records->count] : &unused,
                         records->values + records->count * pipeline->numbers, &found));
        if ((records->count += found) > most)
            return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected %" PRId64 " entries, found more than %" PRId64,
                        cursor->name, cursor->line, pipeline->layout->count, pipeline->layout->count);
    }
    return STARCG_OK;
}

/* A piece that failed, or that disagrees with the earlier ones, is parsed again, now that its line numbers are known.
 */
static starcg_status append_piece(struct pipeline *pipeline, struct piece *piece, starcg_status parsed)
{
    struct triplets *const all = pipeline->records;
    struct marks *const marks = &pipeline->marks;
    const struct marks *const own = &piece->cursor.marks;
    const int64_t most = pipeline->layout->count == ANY_COUNT
                             ? INT64_MAX
                             : pipeline->layout->count - all->count - entry_sink_count(pipeline->sink);
    if (parsed == STARCG_NO_MEMORY)
        return parsed;
    if (parsed != STARCG_OK || piece->records.count > most ||
        (marks->decimal != 0 && own->decimal != 0 && marks->decimal != own->decimal)) {
        piece->cursor = (struct cursor){.name = pipeline->input->name, .line = pipeline->input->lines, .marks = *marks};
        return parse_piece(pipeline, piece, most);
    }
    const int64_t count = piece->records.count;
    if (!make_room(pipeline, all, all->count + count))
        return STARCG_NO_MEMORY;
    if (count > 0 && pipeline->indexed)
        memcpy(all->positions + all->count, piece->records.positions, (size_t)count * sizeof *all->positions);
    if (count > 0)
        memcpy(all->values + all->count * pipeline->numbers, piece->records.values,
               (size_t)(count * pipeline->numbers) * sizeof(double));
    all->count += count;
    if (marks->decimal == 0 && own->decimal != 0)
        *marks = (struct marks){own->decimal, false, pipeline->input->lines + own->first_comma_line};
    marks->comma_is_sure = marks->comma_is_sure || own->comma_is_sure;
    pipeline->input->lines += piece->cursor.line;
    note_data(pipeline->input, count * pipeline->layout->fields);
    TRY(note_text(pipeline->input, piece->length));
    return entry_sink_drain(pipeline->sink, all, pipeline->numbers, false);
}

static void take_turn(struct pipeline *pipeline, struct piece *piece, starcg_status taken, starcg_status parsed)
{
    pthread_mutex_lock(&pipeline->appending);
    while (pipeline->appended != piece->turn)
        pthread_cond_wait(&pipeline->turn_passed, &pipeline->appending);
    if (pipeline->status == STARCG_OK) {
        pipeline->status = piece->too_long      ? refuse_long_line(pipeline->input)
                           : taken != STARCG_OK ? taken
                                                : append_piece(pipeline, piece, parsed);
        if (pipeline->status != STARCG_OK) {
            snprintf(pipeline->message, sizeof pipeline->message, "%s", starcg_last_error());
            pipeline->ended = true;
        }
    }
    pipeline->appended++;
    pthread_cond_broadcast(&pipeline->turn_passed);
    pthread_mutex_unlock(&pipeline->appending);
}

static void work(void *context, int64_t begin, int64_t end)
{
    struct pipeline *const pipeline = context;
    struct piece piece = {0};
    (void)begin, (void)end;
    for (;;) {
        pthread_mutex_lock(&pipeline->taking);
        const bool ended = pipeline->ended;
        const starcg_status taken = ended ? STARCG_OK : take_text(pipeline->input, &piece);
        piece.turn = ended ? 0 : pipeline->taken++;
        if (taken != STARCG_OK || (pipeline->input->drained && pipeline->input->begin == pipeline->input->end))
            pipeline->ended = true;
        pthread_mutex_unlock(&pipeline->taking);
        if (ended)
            break;
        piece.cursor = (struct cursor){.name = pipeline->input->name};
        take_turn(pipeline, &piece, taken, taken == STARCG_OK ? parse_piece(pipeline, &piece, INT64_MAX) : taken);
    }
    free(piece.text);
    triplets_free(&piece.records);
}

/* Reserves room for the declared count of records, but only as far as the file could hold them, at two bytes a
 * field. */
static starcg_status make_room_ahead(const struct pipeline *pipeline)
{
    const struct layout *const layout = pipeline->layout;
    struct triplets *const records = pipeline->records;
    if (pipeline->sink != NULL || layout->count <= 0 || layout->count > pipeline->input->size / 2 / layout->fields)
        return STARCG_OK;
    records->position_capacity = pipeline->indexed ? layout->count : 0;
    records->value_capacity = layout->count * pipeline->numbers;
    TRY(check_memory((double)records->position_capacity * sizeof *records->positions +
                         (double)records->value_capacity * sizeof(double),
                     "reading the entries"));
    records->positions = allocate(records->position_capacity, sizeof *records->positions);
    records->values = allocate(records->value_capacity, sizeof(double));
    return records->positions != NULL && records->values != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

starcg_status read_records(struct input *input, const struct layout *layout, struct entry_sink *sink,
                           struct triplets *records)
{
    struct pipeline pipeline = {
        .layout = layout,
        .numbers = layout_numbers(layout),
        .indexed = layout_count(layout, ROLE_ROW) > 0,
        .taking = PTHREAD_MUTEX_INITIALIZER,
        .input = input,
        .appending = PTHREAD_MUTEX_INITIALIZER,
        .turn_passed = PTHREAD_COND_INITIALIZER,
        .records = records,
        .sink = layout_count(layout, ROLE_ROW) > 0 && layout_count(layout, ROLE_COLUMN) > 0 ? sink : NULL};
    struct span ahead;
    TRY(make_room_ahead(&pipeline));
    TRY(input_peek(input, PIECE_BYTES, &ahead));
    parallel_for(span_length(ahead) < PIECE_BYTES ? 1 : parallel_threads(), 1, work, &pipeline);
    if (pipeline.status != STARCG_OK)
        return FAIL(pipeline.status, "%s", pipeline.message);
    TRY(entry_sink_drain(pipeline.sink, records, pipeline.numbers, true));
    const int64_t count = records->count + entry_sink_count(sink);
    if (count < layout->count)
        return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected %" PRId64 " entries, found only %" PRId64, input->name,
                    input->lines, layout->count, count);
    if (pipeline.marks.decimal == ',' && !pipeline.marks.comma_is_sure && layout->decimal != DECIMAL_COMMA)
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64 ": expected a decimal mark, found commas that may all separate thousands, as in "
                    "1,234; if they are decimal commas, give --decimal comma",
                    input->name, pipeline.marks.first_comma_line);
    return STARCG_OK;
}
