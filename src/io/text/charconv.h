/* Exact conversions between doubles and decimal text, in any locale. */
#ifndef STARCG_IO_TEXT_CHARCONV_H
#define STARCG_IO_TEXT_CHARCONV_H

#ifdef __cplusplus
extern "C" {
#endif

enum { REAL_TEXT_SIZE = 32 };

/* Reads a number as C writes it, with no plus sign, and gives its end. NULL if there is none, if it is out of range, or
 * if the C++ library lacks the fast parser; parse_real takes those. */
const char *real_from_text(const char *at, const char *end, double *value);

/* Writes digits that read back as the same double, the fewest if it can, and gives their end. */
char *real_to_text(char *to, double value);

#ifdef __cplusplus
}
#endif

#endif
