#include "coordinator/formats/table/search.h"

#include "coordinator/formats/table/heading.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { SAMPLE_ROWS = 200 }; /* that are not comments: the header is among these */

/* The likelier one first: a semicolon or a tab is seldom there for another reason. */
static const char SEPARATORS[] = ";\t|, ";

static const char TITLE_WORDS[] =
    "survey line project crew job date year version receivers sources shots stations";

typedef struct {
    int numbers, near_numbers, filled; /* cells; a near number starts as a number does */
    int missing;                       /* cells such as NaN */
    uint64_t pattern, near_pattern;    /* which of the first cells are those */
    bool has_run;                      /* a cell seems to hold several numbers */
} RowShape;

static bool is_missing_value(TableCell cell) {
    return (cell.length <= 9 && heading_has_word(cell, "nan inf infinity na null")) ||
           (cell.length == 3 && strncasecmp(cell.text, "n/a", 3) == 0);
}

static RowShape shape_of(const Row *row) {
    RowShape shape = {0};
    for (int i = 0; i < row->count; i++) {
        TableCell cell = row->cells[i];
        if (cell.length == 0)
            continue;
        bool is_number = cells_is_number(cell);
        shape.filled++;
        shape.missing += is_missing_value(cell);
        shape.numbers += is_number;
        bool is_near = is_number || isdigit((unsigned char)cell.text[0]) || is_missing_value(cell);
        uint64_t bit = i < 64 ? UINT64_C(1) << i : 0;
        shape.near_numbers += is_near;
        shape.pattern |= is_number ? bit : 0;
        shape.near_pattern |= is_near ? bit : 0;
        shape.has_run = shape.has_run || (cells_has_only(cell, "0123456789+-.,eE;|\t ") &&
                                          !cells_has_only(cell, "0123456789+-.,eE"));
    }
    return shape;
}

static Naming naming_of(const TableRequest *request, const Row *row) {
    int named = 0, missing = 0;
    for (int c = 0; c < request->column_count; c++) {
        bool is_named = heading_find(row, &request->columns[c], 0) >= 0;
        named += is_named;
        missing += !is_named && request->columns[c].need == COLUMN_REQUIRED;
    }
    return named == 0 ? NAMES_NONE : missing > 0 ? NAMES_SOME : NAMES_ALL;
}

/* The right separator gives rows with numbers enough, one to a cell, in the same cells. */
static int score_separator(const TableSearch *search, char separator) {
    RowCursor cursor = {search->top.next, search->top.line, separator};
    Row row;
    uint64_t last_pattern = 0;
    int score = 0;
    for (int i = 0; i < SAMPLE_ROWS && cells_next_uncommented(&cursor, &row); i++) {
        RowShape shape = shape_of(&row);
        if (shape.numbers >= search->required) {
            score += 1 + !shape.has_run + (shape.pattern == last_pattern);
            last_pattern = shape.pattern;
        } else if (last_pattern == 0 && naming_of(search->request, &row) == NAMES_ALL) {
            score++;
        }
    }
    return score;
}

char search_separator(const TableSearch *search) {
    char best = ',';
    int best_score = 0;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        int score = score_separator(search, *separator);
        if (score > best_score) {
            best = *separator;
            best_score = score;
        }
    }
    return best;
}

/* As "R1" and "R20" are. */
static bool are_names_alike(TableCell a, TableCell b) {
    int stem = 0;
    while (stem < a.length && !isdigit((unsigned char)a.text[stem]))
        stem++;
    return stem > 0 && stem < a.length && stem < b.length && isdigit((unsigned char)b.text[stem]) &&
           memcmp(a.text, b.text, (size_t)stem) == 0;
}

/* Tells a row of data from a title. A row with a slip in it must count as data, so that it is
 * refused and not skipped. `after` is past the row. */
static bool is_data(const TableSearch *search, const Row *row, RowCursor after) {
    Row next;
    if (!cells_next_uncommented(&after, &next))
        next.count = 0;
    RowShape shape = shape_of(row), next_shape = shape_of(&next);
    bool next_is_full = next_shape.numbers >= search->required;
    if (next_is_full && ((cells_is_count(row) && next_shape.numbers > 1) ||
                         (next_shape.pattern & 1 && heading_has_word(row->cells[0], TITLE_WORDS))))
        return false;
    if (next_is_full && are_names_alike(row->cells[0], next.cells[0]))
        return true;
    bool is_one_word =
        row->count == 1 && !memchr(row->cells[0].text, ' ', (size_t)row->cells[0].length);
    if (2 * shape.near_numbers > shape.filled)
        return shape.numbers + shape.missing > 0 || (search->required == 1 && is_one_word);
    if (shape.numbers == 0 || next.count == 0)
        return shape.numbers >= search->required;
    int in_line = __builtin_popcountll(shape.near_pattern & next_shape.pattern);
    if (in_line >= search->required && in_line > 1)
        return true;
    bool is_as_wide =
        next.count == row->count || (next.count == row->raw_count && !(next_shape.pattern & 1));
    return is_as_wide && next_is_full && (shape.pattern & ~next_shape.pattern) == 0;
}

bool search_data(const TableSearch *search, RowCursor cursor, Row *row) {
    for (int i = 0; i < SAMPLE_ROWS && cells_next_uncommented(&cursor, row); i++)
        if (is_data(search, row, cursor))
            return true;
    return false;
}

/* Reads `row` again as a header for `width` columns. One that was typed above a program's output
 * may have another separator than the numbers, or be a comment; it must then fit exactly. */
static Naming read_as_header(const TableSearch *search, Row *row, int width) {
    RowCursor start = row->start;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        RowCursor cursor = {start.next, start.line, *separator};
        if (*separator == start.separator || !cells_next_row(&cursor, row) ||
            row->start.line != start.line)
            continue;
        heading_tidy_row(row);
        if (row->count == width && width > 1 && naming_of(search->request, row) == NAMES_ALL)
            return NAMES_ALL;
    }
    cells_next_row(&start, row);
    heading_tidy_row(row);
    Naming naming = naming_of(search->request, row);
    bool may_differ = !row->is_comment && naming == NAMES_ALL && row->count >= search->required &&
                      (search->required > 1 || row->count > 1) &&
                      (start.separator != ' ' || shape_of(row).numbers == 0);
    return row->count == width || may_differ ? naming : NAMES_NONE;
}

bool search_split(const Row *row, int width, Row *split) {
    for (const char *separator = SEPARATORS; *separator; separator++) {
        RowCursor cursor = {row->start.next, row->start.line, *separator};
        if (!cells_next_row(&cursor, split) || split->start.line != row->start.line)
            continue;
        heading_tidy_row(split);
        if (split->count == width && shape_of(split).numbers == 0)
            return true;
    }
    return false;
}

static bool has_words_enough(const TableSearch *search, const Row *row) {
    return row->count - shape_of(row).numbers >= search->required;
}

/* A title with numbers in it may pass for data, so a header is also looked for below. */
Naming search_header(const TableSearch *search, const Row *data, Row *header, RowCursor *after) {
    RowCursor cursor = search->top;
    Row row, below;
    Naming best = NAMES_NONE;
    for (int seen = 0; seen < SAMPLE_ROWS && cells_next_row(&cursor, &row);) {
        bool is_above = row.start.line < data->start.line;
        seen += !row.is_comment || !is_above;
        if (!is_above && best == NAMES_ALL && !header->is_comment)
            break;
        if (!has_words_enough(search, &row) || (!is_above && row.is_comment))
            continue;
        int width = !is_above && search_data(search, cursor, &below) ? below.count : data->count;
        Naming naming = read_as_header(search, &row, width);
        if (naming == NAMES_SOME && (!is_above || row.is_comment))
            continue;
        bool outranks = best == NAMES_NONE || header->is_comment || !row.is_comment;
        if (naming != NAMES_NONE && naming >= best && outranks) {
            best = naming;
            *header = row;
            *after = cursor;
        }
    }
    return best;
}

void search_write_hint(const TableSearch *search, Error *error) {
    char names[100] = "";
    for (int c = 0; c < search->request->column_count; c++)
        if (search->request->columns[c].need != COLUMN_IF_NAMED)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                     *names ? ", " : "", search->request->columns[c].name);
    error_write_hint(error, "give each %s a row, under a header that names the columns: %s",
                     search->request->noun, names);
}
