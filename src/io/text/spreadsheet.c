#include "io/text/spreadsheet.h"

#include "io/text/fields.h"

enum { LONGEST_CELL = 32 };

/* Those of Excel, LibreOffice and Google Sheets, with the spellings of "not available" in other languages. */
static const char ERRORS[] =
    "#ref!|#value!|#div/0!|#name?|#num!|#null!|#spill!|#calc!|#error!|#field!|#blocked!|#connect!|#unknown!|#busy!|"
    "#getting_data|#n/a|#nv|#n/d|#n/b|#n/v|#bezug!|#wert!|#zahl!|#valeur!|#nom?|#nombre!";

static const char SUMMARIES[] = "all|mean|average";

static const char TOTALS[] =
    "total|totals|subtotal|sub-total|sum|sums|gesamt|summe|gesamtsumme|somme|totaal|totale|suma|"
    "soma|summa|\u03A3|\u2211|\u0418\u0442\u043E\u0433\u043E|\u5408\u8BA1|\u603B\u8BA1|\u5408\u8A08";

static bool ends_cell(char c)
{
    return c == ',' || c == ';' || c == '"' || c == '\t' || c == ' ';
}

/* Whether the next cell is a number. After a mere space two are needed, since a comment may well have one. */
static bool numbers_follow(struct span rest)
{
    struct span field;
    double value = 0;
    for (int32_t needed = STARTS_WITH(rest, " ") ? 2 : 1; needed > 0; needed--)
        if (!next_field(&rest, BY_ANY, &field) || !field_real(field, &value))
            return false;
    return true;
}

bool begins_with_error_cell(struct span text)
{
    struct span cell = {text.at, text.at};
    int64_t hashes = 0;
    if (!STARTS_WITH(text, "#"))
        return false;
    while (cell.end < text.end && !ends_cell(*cell.end) && span_length(cell) < LONGEST_CELL)
        hashes += *cell.end++ == '#';
    /* Other languages keep the closing mark, and a column that is too narrow is filled with hashes. */
    const bool shaped =
        span_length(cell) > 2 && (cell.end[-1] == '!' || cell.end[-1] == '?' || hashes == span_length(cell));
    text.at = cell.end + (cell.end < text.end && *cell.end == '"');
    return field_choice(cell, ERRORS) >= 0 || (shaped && numbers_follow(text));
}

/* A quick test, since every label of a long table comes this way: each word above has one of these initials. */
static bool may_be_listed(struct span word)
{
    const char initial = (char)(word.at < word.end ? *word.at | ' ' : 0);
    return initial == 't' || initial == 's' || initial == 'g' || initial == 'a' || initial == 'm' ||
           (unsigned char)initial > 127;
}

static bool is_totals_word(struct span word)
{
    word.end -= word.end > word.at && (word.end[-1] == ':' || word.end[-1] == '.');
    return may_be_listed(word) && !is_digit(word.end[-1]) && field_choice(word, TOTALS) >= 0;
}

bool is_totals_label(struct span label)
{
    const char *const space = memchr(label.at, ' ', (size_t)span_length(label));
    if (space == NULL)
        return is_totals_word(label) || (may_be_listed(label) && field_choice(label, SUMMARIES) >= 0);
    const char *const last = memrchr(label.at, ' ', (size_t)span_length(label));
    return is_totals_word((struct span){label.at, space}) || is_totals_word((struct span){last + 1, label.end});
}
