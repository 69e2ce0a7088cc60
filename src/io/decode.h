/* Decoding filters. Each wraps an input, and calls `function` on the decoded stream. */
#ifndef STARCG_IO_DECODE_H
#define STARCG_IO_DECODE_H

#include "io/input.h"

starcg_status with_gunzipped(struct input *input, input_function *function, void *context);

/* The same for one zlib stream in the next `bytes` of the input, all of which are consumed. */
starcg_status with_inflated(struct input *input, int64_t bytes, input_function *function, void *context);

/* Converts to UTF-8 from any encoding that iconv knows. */
starcg_status with_utf8(struct input *input, const char *encoding, input_function *function, void *context);

#endif
