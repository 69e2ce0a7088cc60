/* The tokenizer for headers, and for lines that have brackets or words among their numbers. A token is one of the
 * marks ( ) [ ] : = or a run of other characters. Blanks, commas, semicolons and quotes only separate tokens, and
 * letter case does not matter. Each function consumes the start of `line` if it succeeds, and else leaves it. */
#ifndef STARCG_IO_TEXT_TOKENS_H
#define STARCG_IO_TEXT_TOKENS_H

#include "io/text/fields.h"
#include "io/text/lines.h"

/* Gives false and an empty token at the end of the line. */
bool next_token(struct span *line, struct span *token);

/* Takes a phrase such as "mat|matrix object :", which has a space between its tokens. */
bool take_words(struct span *line, const char *phrase);

/* Takes the marks that begin a comment, even if a word is attached to them. */
bool take_comment_mark(struct span *line);

bool take_whole(struct span *line, int64_t least, int64_t most, int64_t *value);

/* Takes a finite number: 1.5, (1.5,2), 1.5+2i, or PETSc's 1.5 + 2. i. *is_complex is set for the last three, and else
 * left as it is. */
bool take_value(struct span *line, starcg_scalar *value, bool *is_complex);

/* Whether nothing is left but separators and a comment. */
bool at_line_end(struct span line);

/* Whether the line has a token, if only in a comment. */
bool has_token(struct span line);

/* Fails with what was expected on the line last consumed, and the token that `rest` begins with. */
starcg_status expected_token(const struct input *input, const char *what, struct span rest);

/* Finds the first line of `head` that passes the test, if only titles and comments stand above it. `head` is left
 * after that line. */
bool find_below_title(struct span *head, line_test *test, struct span *line);

#endif
