#include "cpu/simd.h"

/* Output beyond this would not stay in the cache anyway. */
enum { STREAMING_BYTES = 32 << 20, LINE_BYTES = 64, LINE_REALS = LINE_BYTES / sizeof(real) };

/* Writes pieces of memory in ascending order. When streaming, pieces that meet within a cache line are joined first,
 * so that the line need not be read. */
struct writer {
    bool streaming;
    real *next;      /* the end of the last piece */
    int64_t pending; /* reals before it that are still in `line` */
    _Alignas(LINE_BYTES) real line[LINE_REALS];
};

ALWAYS_INLINE void copy_or_zero(real *to, const real *from, int64_t count)
{
    if (from != NULL)
        memcpy(to, from, (size_t)count * sizeof(real));
    else
        memset(to, 0, (size_t)count * sizeof(real));
}

ALWAYS_INLINE void stream_line(real *to, const real *from)
{
    for (int64_t i = 0; i < LINE_REALS; i += VEC_REALS)
        vec_stream(to + i, from != NULL ? vec_load(from + i) : (vec){0});
}

static void flush(struct writer *writer)
{
    if (writer->pending > 0)
        copy_or_zero(writer->next - writer->pending, writer->line, writer->pending);
    writer->pending = 0;
}

/* Zeros for a null source. */
static void write_piece(struct writer *writer, real *to, const real *from, int64_t count)
{
    if (count == 0)
        return;
    if (to != writer->next)
        flush(writer);
    writer->next = to + count;
    const int64_t to_line = (int64_t)(-(uintptr_t)to % LINE_BYTES / sizeof(real));
    int64_t done = writer->streaming ? min64(count, to_line) : count;
    copy_or_zero(writer->pending > 0 ? writer->line + writer->pending : to, from, done);
    writer->pending += writer->pending > 0 ? done : 0;
    if (writer->pending == LINE_REALS)
        stream_line(to + done - LINE_REALS, writer->line);
    writer->pending %= LINE_REALS;
    for (; done + LINE_REALS <= count; done += LINE_REALS)
        stream_line(to + done, from != NULL ? from + done : NULL);
    if (done < count) {
        writer->pending = count - done;
        copy_or_zero(writer->line, from != NULL ? from + done : NULL, writer->pending);
    }
}

static void scale_row(element phase, const real *from, real *to, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        set_element(to, i, product(phase, element_at(from, i)));
}

void KERNEL(paste)(const struct paste_call *call)
{
    const struct box *const box = &call->box;
    const int64_t length = (int64_t)box->inner[2] * PARTS,
                  rows = length > 0 ? box->count * box->inner[0] * box->inner[1] : 0;
    const bool copies = call->phase.re == 1 && call->phase.im == 0;
    const real *const from = call->from;
    real *const to = call->to;
    struct writer writer = {.next = to, .streaming = call->shape.rows * (int64_t)sizeof(element) >= STREAMING_BYTES};
    int64_t zeroed = 0;
    for (int64_t row = 0, k = 0, i = 0, j = 0; row < rows; row++) {
        const int64_t outer =
            (((k * box->outer[0] + box->start[0] + i) * box->outer[1] + box->start[1] + j) * box->outer[2] +
             box->start[2]) *
            PARTS;
        if (box->mode == PASTE_ZERO)
            write_piece(&writer, to + zeroed, NULL, outer - zeroed);
        if (box->mode != PASTE_CUT)
            write_piece(&writer, to + outer, from + row * length, length);
        else if (copies)
            write_piece(&writer, to + row * length, from + outer, length);
        else
            scale_row(element_of(call->phase), from + outer, to + row * length, box->inner[2]);
        zeroed = outer + length;
        if (++j == box->inner[1] && (j = 0, ++i == box->inner[0]))
            i = 0, k++;
    }
    if (box->mode == PASTE_ZERO)
        write_piece(&writer, to + zeroed, NULL, call->shape.rows * PARTS - zeroed);
    flush(&writer);
    vec_stream_fence();
}
