#include "coordinator/formats/table/titles.h"

#include "coordinator/formats/table/heading.h"

#include <stdlib.h>
#include <string.h>

/* How many columns a row of words names, and how many of those away from where they were taken. */
static int count_named(const TableRequest *request, const Columns *columns, const Row *words,
                       int *misplaced) {
    int named = 0;
    for (int c = 0; c < request->column_count; c++) {
        int index = columns->cell[c] < 0 ? -1 : heading_find(words, &request->columns[c], 0);
        named += index >= 0;
        *misplaced += index >= 0 && index != columns->cell[c];
    }
    return named;
}

/* Whether a row names every column, with others that the rows leave empty, but in another order. */
static bool names_other_order(const TableSearch *search, const Columns *columns, const Row *row) {
    enum { MOST_EMPTY = 3 };
    Row words;
    for (int width = columns->width + 1; width <= columns->width + MOST_EMPTY; width++) {
        int named = 0, before = -1;
        bool is_in_order = true;
        for (int c = 0; c < search->request->column_count && search_split(row, width, &words);
             c++) {
            int index =
                columns->cell[c] < 0 ? -1 : heading_find(&words, &search->request->columns[c], 0);
            named += index >= 0;
            is_in_order &= index < 0 || index > before;
            before = index > before ? index : before;
        }
        if (named >= search->required && !is_in_order)
            return true;
    }
    return false;
}

/* A title or a comment is not the header, but must not say otherwise than what was taken. */
static Status check_title(const TableSearch *search, const Columns *columns, const Row *row,
                          ModelNotes *notes, Error *error) {
    const TableRequest *request = search->request;
    TableCell line = {row->start.next, (int)strcspn(row->start.next, "\n")};
    int first = request->columns[0].measure == MEASURE_ANY; /* past a column of names */
    Measure measure = request->columns[first].measure;
    double scale = columns->cell[first] < 0 ? 1 : heading_scale(line, measure);
    bool has_other_unit = scale != 1 && columns->scale[first] == 1;
    if (!columns->has_header && !request->places && names_other_order(search, columns, row)) {
        error_at(
            error, search_where(search, row),
            "these headings are not in the usual order, and there are more of them than columns");
        return search_hint_at_header(search, error);
    }
    Row words;
    if (!columns->has_header && !request->places && columns->width > 1 &&
        search_split(row, columns->width, &words)) {
        int misplaced = 0, named = count_named(request, columns, &words, &misplaced);
        bool is_other = measure == MEASURE_LENGTH &&
                        heading_has_word(line, UPWARD_WORDS " lat lon latitude longitude");
        if (is_other || has_other_unit || (misplaced > 0 && 2 * named >= columns->width)) {
            error_at(error, search_where(search, row),
                     "these headings do not name every column, and do not fit the usual order and "
                     "units");
            heading_explain(&words, error);
            return search_hint_at_header(search, error);
        }
        if (!row->is_comment && notes->count == 0) {
            error_at(
                error, search_where(search, row),
                "no heading here is known, so the columns are taken in the usual order and units");
            search_hint_at_header(search, error);
            notes_warn(notes, NULL, "%s\n  hint: %s", error->fact, error->hint);
        }
    }
    if (has_other_unit && notes->count == 0)
        notes_warn(notes, NULL,
                   "%s:%d: this line names a unit, but only a heading can set one, so the numbers "
                   "are taken as %s\n  hint: if they are not, head each column as in \"%s\"",
                   search->path, row->start.line, measure == MEASURE_TIME ? "seconds" : "metres",
                   measure == MEASURE_TIME ? "time (ms)" : "x (km)");
    return STATUS_OK;
}

Status titles_check(const TableSearch *search, Columns *columns, ModelNotes *notes, Error *error) {
    RowCursor cursor = search->top;
    Row row;
    while (cells_next_row(&cursor, &row) && row.start.line < columns->first.start.line) {
        bool is_above_header = columns->has_header && row.start.line < columns->width_line;
        if (cells_is_count(&row) && !row.is_comment && !is_above_header) {
            columns->promised_rows = strtoll(row.cells[0].text, NULL, 10);
            columns->promise_line = row.start.line;
        } else if (is_above_header || !columns->has_header) {
            TRY(check_title(search, columns, &row, notes, error));
        }
    }
    return STATUS_OK;
}
