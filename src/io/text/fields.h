/* Splits a line into fields, and parses numbers in the notations that people and programs use. */
#ifndef STARCG_IO_TEXT_FIELDS_H
#define STARCG_IO_TEXT_FIELDS_H

#include "io/input.h"

/* What stands between fields. */
enum separator {
    BY_BLANKS = ' ',
    BY_COMMAS = ',',
    BY_SEMICOLONS = ';',
    BY_TABS = '\t', /* so that labels may hold spaces */
    BY_ANY = '*'    /* any of these, for headers and format detection */
};

/* The bytes of the blank that begins the text, or 0. Beyond ASCII, blanks are the no-break, thin and zero-width spaces
 * and the byte order mark. DOS ends a file with control-Z. */
int32_t blank_length(struct span text);

/* Strips a line's leading blanks, and its trailing comment, blanks and separators. A comment begins with one of % # !
 * `, after a blank or at the start. A spreadsheet's error cell, such as #REF!, is no comment. */
struct span line_content(struct span line);

/* Whether the line is neither blank nor a comment. */
bool has_content(struct span line);

/* Takes the next field off a line's content, without its quotes. Once none is left, gives false and an empty field. */
bool next_field(struct span *content, enum separator separator, struct span *field);

int64_t count_fields(struct span content, enum separator separator);

/* Whether blanks alone, commas alone or semicolons alone cut the line into this many fields. Unlike a count with
 * BY_ANY, this is not misled by a decimal comma. */
bool has_fields(struct span line, int64_t count);

/* The index of the field in a list such as "real|complex", ignoring case; or -1. */
int32_t field_choice(struct span field, const char *choices);

/* Whether the field is a number, finite or not. It may have a decimal comma and a Fortran exponent. */
bool field_real(struct span field, double *value);

/* The length of the complex number that begins the text, if it is written as C++ and Fortran do: (1.0,2.0). Else 0. */
int64_t pair_length(struct span text);

/* The same as field_real for (1.0,2.0), 1+2j, (1+2i), 2j and 1. */
bool field_complex(struct span field, double value[2]);

/* Whether the field is a whole number within the bounds, also when written as 1.0e+00. */
bool field_whole(struct span field, int64_t least, int64_t most, int64_t *value);

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Whether the field begins with a letter, or with anything beyond ASCII. */
static inline bool begins_like_label(struct span field)
{
    return field.at < field.end &&
           (((*field.at | ' ') >= 'a' && (*field.at | ' ') <= 'z') || (unsigned char)*field.at > 127);
}

static inline bool span_holds(struct span span, char c)
{
    return span.at < span.end && memchr(span.at, c, (size_t)span_length(span)) != NULL;
}

#endif
