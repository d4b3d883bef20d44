#include "coordinator/formats/table/cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTE = 4096, LONGEST_NUMBER = 100 };

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The bytes of the blank at `text`, or 0: a space, a tab that does not separate, a DOS end mark,
 * a no-break or thin space, or a byte-order mark left by joining files. */
static int blank_at(const char *text, char separator) {
    static const char *const WIDE[] = {"\u00A0", "\u202F", "\u2009", "\u200B", "\uFEFF"};
    if (*text == ' ' || *text == '\x1A' || *text == '\f' || (*text == '\t' && separator != '\t'))
        return 1;
    for (size_t i = 0; (*text & 0x80) && i < sizeof WIDE / sizeof *WIDE; i++)
        if (starts_with(text, WIDE[i]))
            return (int)strlen(WIDE[i]);
    return 0;
}

static const char *skip_blanks(const char *text, char separator) {
    while (blank_at(text, separator))
        text += blank_at(text, separator);
    return text;
}

static bool ends_cell(const char *text, char separator) {
    return *text == '\0' || *text == '\n' ||
           (separator == ' ' ? blank_at(text, ' ') > 0 : *text == separator);
}

static const char *after_comment_mark(const char *text) {
    return text + strspn(text, starts_with(text, "//") ? "/" : "#%!");
}

/* "Station #" is a heading, but " # moved" is a remark. */
static bool starts_remark(const char *text) {
    return text[0] == ' ' || text[0] == '\t'
               ? text[1] == '#' && (text[2] == ' ' || isalpha((unsigned char)text[2]))
               : false;
}

/* The quote that closes the cell which `open` starts; NULL if `open` is an ordinary character. */
static const char *closing_quote(const char *open, char separator) {
    if (*open != '"' && *open != '\'')
        return NULL;
    for (const char *at = open + 1; *at && at - open < LONGEST_QUOTE; at++) {
        if (*at == '\n' && *open != '"')
            return NULL;
        if (*at != *open)
            continue;
        if (at[1] != *open) {
            const char *after = separator == ' ' ? at + 1 : skip_blanks(at + 1, separator);
            return ends_cell(after, separator) ? at : NULL;
        }
        at++;
    }
    return NULL;
}

static TableCell trimmed(const char *text, const char *end) {
    while (text < end && blank_at(text, ' '))
        text += blank_at(text, ' ');
    const char *last = text;
    for (const char *at = text; at < end;) {
        int blank = blank_at(at, ' ');
        at += blank ? blank : 1;
        last = blank ? last : at;
    }
    return (TableCell){text, (int)(last - text)};
}

/* Leaves the cursor on what ends the cell. A comment's quotes are ordinary characters. */
static TableCell read_cell(RowCursor *cursor, bool is_comment) {
    const char *start = skip_blanks(cursor->next, cursor->separator);
    const char *close = is_comment ? NULL : closing_quote(start, cursor->separator);
    const char *end = close ? close + 1 : start;
    for (const char *at = start; at < end; at++)
        cursor->line += *at == '\n';
    while (!ends_cell(end, cursor->separator) && !starts_remark(end))
        end++;
    cursor->next = end;
    return close ? trimmed(start + 1, close) : trimmed(start, end);
}

static void read_row(RowCursor *cursor, Row *row) {
    const char *first = skip_blanks(cursor->next, ' ');
    row->start = *cursor;
    row->count = 0;
    /* A spreadsheet writes #N/A or #REF! for a value that it lacks. */
    bool is_lost_value = starts_with(first, "#N/A") || starts_with(first, "#REF!") ||
                         starts_with(first, "#VALUE!") || starts_with(first, "#DIV/0!");
    row->is_comment = after_comment_mark(first) != first && !is_lost_value;
    if (row->is_comment)
        cursor->next = after_comment_mark(first);
    for (int index = 0; index < MAX_CELLS; index++) {
        row->cells[index] = read_cell(cursor, row->is_comment);
        row->raw_count = index + 1;
        if (row->cells[index].length > 0)
            row->count = index + 1;
        if (*cursor->next == '\0' || *cursor->next == '\n' || starts_remark(cursor->next))
            break;
        cursor->next += cursor->separator != ' ';
    }
    /* A spreadsheet quotes a comment that has a separator in it. */
    row->is_comment = row->is_comment || starts_with(first, "\"# ");
    cursor->next += strcspn(cursor->next, "\n");
    cursor->next += *cursor->next == '\n';
    cursor->line++;
}

bool cells_next_row(RowCursor *cursor, Row *row) {
    while (*cursor->next) {
        read_row(cursor, row);
        if (row->count > 0)
            return true;
    }
    return false;
}

bool cells_next_uncommented(RowCursor *cursor, Row *row) {
    while (cells_next_row(cursor, row))
        if (!row->is_comment)
            return true;
    return false;
}

bool cells_has_only(TableCell cell, const char *characters) {
    for (int i = 0; i < cell.length; i++)
        if (!strchr(characters, cell.text[i]))
            return false;
    return true;
}

bool cells_is_count(const Row *row) {
    return row->count == 1 && row->cells[0].length < 10 && *row->cells[0].text != '0' &&
           cells_has_only(row->cells[0], "0123456789");
}

TableCell cells_at(const Row *row, int index) {
    return index >= 0 && index < row->count ? row->cells[index] : (TableCell){"", 0};
}

/* Copies a cell with one spelling of the minus sign, of the exponent's letter, and (as a space)
 * of what can only set off thousands. Returns false if it has anything foreign to a number. */
static bool respell(TableCell cell, char spelled[LONGEST_NUMBER + 1]) {
    int length = 0;
    for (const char *at = cell.text; at < cell.text + cell.length; length++) {
        int size = 1;
        if (length == LONGEST_NUMBER)
            return false;
        if (isdigit((unsigned char)*at) || strchr("+-.,", *at)) {
            spelled[length] = *at;
        } else if (strchr("eEdD", *at)) {
            spelled[length] = 'e';
        } else if (starts_with(at, "\u2212") || starts_with(at, "\u2013")) {
            spelled[length] = '-';
            size = 3;
        } else if (*at == '\'' || starts_with(at, "\u2019")) {
            spelled[length] = ' ';
            size = *at == '\'' ? 1 : 3;
        } else if (blank_at(at, '\t')) {
            spelled[length] = ' ';
            size = blank_at(at, '\t');
        } else {
            return false;
        }
        at += size;
    }
    spelled[length] = '\0';
    return true;
}

static size_t digits_at(const char *text) {
    size_t count = 0;
    while (isdigit((unsigned char)text[count]))
        count++;
    return count;
}

/* The end of a whole part that is grouped in thousands, as 12,345,678 is; else `digits`. */
static const char *after_groups(const char *digits) {
    const char *at = digits + digits_at(digits);
    char mark = *at;
    if (at == digits || at - digits > 3 || *digits == '0' || !mark || !strchr("., ", mark))
        return digits;
    while (*at == mark && digits_at(at + 1) == 3)
        at += 4;
    return at - digits > 3 && *at != mark ? at : digits;
}

static DecimalMark mark_of(char character) {
    return character == '.' ? MARK_POINT : character == ',' ? MARK_COMMA : MARK_NONE;
}

bool cells_number(TableCell cell, DecimalMark known, Number *number) {
    char spelled[LONGEST_NUMBER + 1] = "", plain[LONGEST_NUMBER + 1];
    if (!respell(cell, spelled))
        return false;
    const char *digits = spelled + (*spelled == '+' || *spelled == '-');
    const char *first_mark = digits + digits_at(digits), *groups_end = after_groups(digits);
    DecimalMark mark = mark_of(*first_mark);
    bool has_one_group = groups_end == first_mark + 4 && mark != MARK_NONE;
    *number = (Number){.mark = mark, .is_ambiguous = has_one_group && *groups_end == '\0'};
    if (has_one_group && (*groups_end == 'e' || (!*groups_end && (!known || known == mark))))
        groups_end = digits;
    if (groups_end != digits)
        number->mark = mark == MARK_NONE    ? mark_of(*groups_end)
                       : mark == MARK_POINT ? MARK_COMMA
                                            : MARK_POINT;

    int length = 0;
    for (const char *at = spelled; *at; at++)
        if (at < digits || at >= groups_end || isdigit((unsigned char)*at))
            plain[length++] = (char)(*at == ',' ? '.' : *at);
    plain[length] = '\0';
    char *end;
    number->value = strtod(plain, &end);
    return length > 0 && *end == '\0' && *plain != ' ';
}

bool cells_is_number(TableCell cell) {
    Number number;
    return cells_number(cell, MARK_NONE, &number);
}

int cells_shown(TableCell cell) {
    int length = 0;
    while (length < cell.length && (unsigned char)cell.text[length] >= ' ' &&
           (length < 40 || (cell.text[length] & 0xC0) == 0x80))
        length++;
    return length;
}
