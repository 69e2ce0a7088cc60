/* MATLAB's .mat files, of version 5 (which MATLAB calls -v6 and -v7) and 7.3. */
#ifndef STARCG_IO_FORMATS_MAT_H
#define STARCG_IO_FORMATS_MAT_H

#include "io/formats/formats.h"

/* The header ends with the version and a mark of the byte order. */
enum { MAT_HEADER = 128, MAT_VERSION_AT = 124, MAT_ORDER_AT = 126 };

/* Version 5 is a list of elements, each led by a tag of its type and its bytes. */
enum mat_element { MI_INT8 = 1, MI_INT32 = 5, MI_UINT32 = 6, MI_DOUBLE = 9, MI_MATRIX = 14, MI_COMPRESSED = 15 };

/* Reads the input to its end, and refuses a file of version 5 that is cut short, damaged or a decompression bomb. matio
 * checks none of that. */
starcg_status check_mat_elements(struct input *input);

/* Reads the regular file at `path` with matio; `input` names it and gives its size. In a build without matio, it fails
 * with a message that says so. */
starcg_status read_with_matio(const struct input *input, const char *path, struct request request,
                              struct contents *contents);

#endif
