#include "coordinator/formats/table/row.h"

#include "coordinator/formats/table/heading.h"
#include "proto/box.h"

#include <ctype.h>
#include <string.h>

static const char REMARK_WORDS[] = "remark remarks note notes comment comments description";

/* A lone dash elsewhere stands for a missing value. */
static bool is_rule(const Row *row) {
    for (int i = 0; i < row->count; i++)
        if (!cells_has_only(row->cells[i], "-=_:+` ") || row->cells[i].length == 1)
            return false;
    return true;
}

static bool is_header_again(const Columns *columns, const TableRequest *request, Row row) {
    heading_tidy_row(&row);
    int named = 0;
    for (int c = 0; c < request->column_count; c++) {
        Heading heading = heading_read(cells_at(&row, columns->cell[c]), &columns->named[c]);
        if (heading.names_column && (heading.scale > 0 ? heading.scale : 1) == columns->scale[c])
            named++;
        else if (columns->cell[c] >= 0 && request->columns[c].need != COLUMN_ANY_NAME)
            return false;
    }
    return named > 0;
}

static bool is_units(const Columns *columns, const TableRequest *request, const Row *row) {
    int known = 0;
    for (int c = 0; c < request->column_count; c++) {
        TableCell cell = cells_at(row, columns->cell[c]);
        Heading heading = heading_read(cell, &columns->named[c]);
        bool is_dash = cell.length > 0 && cells_has_only(cell, "-()[]") &&
                       row->start.line == columns->width_line + 1;
        bool is_free = request->columns[c].measure == MEASURE_ANY && !cells_is_number(cell);
        if (is_dash || (heading.is_unit && heading.scale == columns->scale[c]))
            known++;
        else if (columns->cell[c] >= 0 && !is_free)
            return false;
    }
    return known > 0;
}

bool row_is_decoration(const Columns *columns, const TableRequest *request, const Row *row) {
    if (is_rule(row) || row->start.line == columns->promise_line)
        return true;
    return columns->has_header &&
           (is_header_again(columns, request, *row) || is_units(columns, request, row));
}

static int last_used_cell(const Columns *columns, const TableRequest *request) {
    int last = 0;
    for (int c = 0; c < request->column_count; c++)
        last = columns->cell[c] > last ? columns->cell[c] : last;
    return last;
}

static bool is_used(const Columns *columns, const TableRequest *request, int index) {
    for (int c = 0; c < request->column_count; c++)
        if (columns->cell[c] == index)
            return true;
    return false;
}

/* A row with too many cells may have had a number split, and its columns shifted. Words at its
 * end are harmless. */
static Status check_width(const Columns *columns, const TableRequest *request, const Row *row,
                          Where where, Error *error) {
    int last_used = last_used_cell(columns, request);
    if (row->count <= columns->width)
        return STATUS_OK;
    int first_word = last_used + 1;
    while (first_word < row->count &&
           (row->cells[first_word].length == 0 || cells_is_number(row->cells[first_word])))
        first_word++;
    if (first_word <= max_i64(columns->width - 1, last_used + 1) && first_word < row->count)
        return STATUS_OK;
    error_at(error, where, "this row has %d columns, but line %d has %d", row->count,
             columns->width_line, columns->width);
    if (row->start.separator == ',')
        return error_hint(error, "commas separate the columns here, so write numbers as 1234.5");
    return error_hint(error, "give every column a heading, and quote text that has blanks in it");
}

/* A spreadsheet's total would pass for one more row. */
static Status check_not_total(const TableRequest *request, const Row *row, Where where,
                              Error *error) {
    for (int i = 0; i < row->count; i++) {
        TableCell cell = row->cells[i];
        if (cell.length <= 12 && cell.length >= 3 && cell.text[0] > '9' &&
            heading_has_word(cell, "total totals subtotal sum average mean")) {
            error_at(error, where, "the row \"%.*s\" does not look like a %s", cells_shown(cell),
                     cell.text, request->noun);
            return error_hint(error, "remove it, or put # before it");
        }
    }
    return STATUS_OK;
}

/* Whether the headings at `index` and after it could be one, as "Station ID" and "Source X" are. */
static bool may_be_one_heading(const Columns *columns, const TableRequest *request, int index) {
    TableCell first = columns->header.cells[index], second = columns->header.cells[index + 1];
    TableCell both = {first.text, (int)(second.text + second.length - first.text)};
    for (int c = 0; c < request->column_count; c++)
        if (columns->cell[c] == index + 1)
            return heading_read(both, &columns->named[c]).names_column;
    return true;
}

/* Whether they surely are: the first comes again, the second is such as "ID", or other headings
 * stand further apart. */
static bool is_one_heading(const Row *header, int index) {
    TableCell first = header->cells[index], second = header->cells[index + 1],
              last = header->cells[header->count - 1];
    for (int i = index + 1; i < header->count; i++)
        if (header->cells[i].length == first.length &&
            memcmp(header->cells[i].text, first.text, (size_t)first.length) == 0)
            return true;
    const char *start = header->cells[0].text;
    return heading_has_word(second, "id no nr number name") ||
           (second.text == first.text + first.length + 1 &&
            memmem(start, (size_t)(last.text - start), "  ", 2));
}

/* Between blanks, an empty cell or a heading of two words moves the numbers left. */
static bool may_be_shifted_left(const Columns *columns, const TableRequest *request,
                                const Row *row) {
    if (!columns->has_header || row->count >= columns->width)
        return false;
    bool lacks_value = false;
    for (int i = row->count; i < columns->width; i++)
        lacks_value |= !heading_has_word(columns->header.cells[i], REMARK_WORDS) &&
                       !heading_has_word(columns->header.cells[i], "name label");
    for (int i = 0; i < last_used_cell(columns, request); i++) {
        if (is_used(columns, request, i) || !cells_is_number(row->cells[i]))
            continue;
        if (may_be_one_heading(columns, request, i)
                ? lacks_value || is_one_heading(&columns->header, i)
                : lacks_value && row->count < columns->first.count)
            return true;
    }
    return false;
}

/* A name such as "Well 7" moves them right, and the last lands among the remarks. */
static bool may_be_shifted_right(const Columns *columns, const TableRequest *request,
                                 const Row *row) {
    int last = last_used_cell(columns, request);
    bool has_name = false;
    for (int i = 0; i < last; i++)
        has_name |= !is_used(columns, request, i) && row->cells[i].length > 0 &&
                    !isdigit((unsigned char)row->cells[i].text[row->cells[i].length - 1]);
    for (int i = last + 1; has_name && i < columns->width && cells_is_number(cells_at(row, i)); i++)
        if (columns->has_header ? heading_has_word(columns->header.cells[i], REMARK_WORDS)
                                : !cells_is_number(columns->first.cells[i]))
            return true;
    return false;
}

Status row_check(const Columns *columns, const TableRequest *request, const Row *row, Where where,
                 Error *error) {
    TRY(check_width(columns, request, row, where, error));
    if (row->start.separator == ' ' && (may_be_shifted_left(columns, request, row) ||
                                        may_be_shifted_right(columns, request, row))) {
        error_at(error, where,
                 "there is no telling which of this row's %d cells stand under which of the %d on "
                 "line %d",
                 row->count, columns->width, columns->width_line);
        error_detail(
            error, "blanks separate the columns here, but may also lie within a heading or a name");
        return error_hint(
            error, "separate the columns with commas or tabs, or quote text that has blanks in it");
    }
    return check_not_total(request, row, where, error);
}

bool row_may_be_named(const Columns *columns, const TableRequest *request, const Row *comment) {
    TableCell name = comment->cells[0];
    if (is_used(columns, request, 0) || name.length == 0 || name.text[-1] != '#' ||
        !isdigit((unsigned char)*name.text))
        return false;
    for (int c = 0; c < request->column_count; c++)
        if (columns->cell[c] >= 0 && !cells_is_number(cells_at(comment, columns->cell[c])))
            return false;
    return true;
}
