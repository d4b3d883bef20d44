#include "coordinator/formats/table/columns.h"

#include "coordinator/formats/table/heading.h"
#include "coordinator/formats/table/search.h"
#include "coordinator/log/wording.h"

#include <stdlib.h>
#include <string.h>

static bool is_required(const TableColumn *column) {
    return column->need == COLUMN_REQUIRED || column->need == COLUMN_ANY_NAME;
}

static Where where_of(const TableSearch *search, const Row *row) {
    return (Where){search->path, row->start.line, 0};
}

static int count_numbers(const Row *row) {
    int count = 0;
    for (int i = 0; i < row->count; i++)
        count += cells_is_number(row->cells[i]);
    return count;
}

static Status hint_at_header(const TableSearch *search, Error *error) {
    char names[100] = "";
    for (int c = 0; c < search->request->column_count; c++)
        if (search->request->columns[c].need != COLUMN_IF_NAMED)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                     *names ? ", " : "", search->request->columns[c].name);
    return error_hint(error, "give each %s a row, under a header that names the columns: %s",
                      search->request->noun, names);
}

static void explain_headings(const Row *header, Error *error) {
    for (int i = 0; i < header->count; i++)
        if (heading_has_word(header->cells[i], UPWARD_WORDS))
            error_detail(error, "\"%.*s\" is measured upwards, but z is depth, positive down",
                         cells_shown(header->cells[i]), header->cells[i].text);
        else if (heading_has_word(header->cells[i], ANGLE_WORDS))
            error_detail(error, "positions are metres in the grid's frame, not degrees");
}

static Status refuse_missing(const TableSearch *search, const Row *header,
                             const TableColumn *column, Error *error) {
    error_at(error, where_of(search, header), "the header has no column for %s", column->name);
    explain_headings(header, error);
    return hint_at_header(search, error);
}

/* The one column of numbers that no heading has claimed, or -1. */
static int leftover_column(const TableSearch *search, const Columns *columns, const Row *data) {
    int found = -1, count = 0;
    for (int i = 0; i < data->count; i++) {
        bool is_free = cells_is_number(data->cells[i]);
        for (int c = 0; c < search->request->column_count; c++)
            is_free = is_free && columns->cell[c] != i;
        found = is_free ? i : found;
        count += is_free;
    }
    return count == 1 ? found : -1;
}

/* `units` is the row under the header, which may give them instead. */
static Status take_heading(const TableSearch *search, const Row *header, const Row *units, int c,
                           Columns *columns, Error *error) {
    const TableColumn *column = &search->request->columns[c];
    int index = columns->cell[c] = heading_find(header, column, 0);
    if (index < 0)
        return column->need == COLUMN_REQUIRED ? refuse_missing(search, header, column, error)
                                               : STATUS_OK;
    TableCell cell = header->cells[index],
              rival = cells_at(header, heading_find(header, column, index + 1));
    if (rival.length > 0) {
        error_at(error, where_of(search, header), "both \"%.*s\" and \"%.*s\" could be %s",
                 cells_shown(cell), cell.text, cells_shown(rival), rival.text, column->name);
        return error_hint(error, "rename or remove the column that is not meant");
    }
    Heading heading = heading_read(cell, column),
            under = heading_read(cells_at(units, index), column);
    if (heading.has_strange_unit) {
        error_at(error, where_of(search, header), "the unit in \"%.*s\" is not known",
                 cells_shown(cell), cell.text);
        return error_hint(error, "give %s in %s", column->name, heading_units(column->measure));
    }
    columns->scale[c] = heading.scale > 0 ? heading.scale : under.is_unit ? under.scale : 1;
    return STATUS_OK;
}

static bool fills_columns(const TableSearch *search, const Columns *columns, const Row *row) {
    for (int c = 0; c < search->request->column_count; c++)
        if (columns->cell[c] >= 0 && !cells_is_number(cells_at(row, columns->cell[c])))
            return false;
    return true;
}

static Status take_header(const TableSearch *search, const Row *header, const Row *first_data,
                          Columns *columns, Error *error) {
    const TableRequest *request = search->request;
    RowCursor cursor = columns->body;
    Row units, data;
    if (!cells_next_row(&cursor, &units))
        units.count = 0;
    if (!search_data(search, columns->body, &data))
        data.count = 0;
    columns->has_header = true;
    columns->header = *header;
    if (data.count > 0)
        columns->first = data;
    columns->width = header->count;
    columns->width_line = header->start.line;
    for (int c = 0; c < request->column_count; c++)
        TRY(take_heading(search, header, &units, c, columns, error));
    for (int c = 0; c < request->column_count; c++) {
        if (columns->cell[c] >= 0 || request->columns[c].need != COLUMN_ANY_NAME)
            continue;
        columns->cell[c] = leftover_column(search, columns, &data);
        if (columns->cell[c] < 0)
            return refuse_missing(search, header, &request->columns[c], error);
    }
    if (first_data->start.line < header->start.line && fills_columns(search, columns, first_data)) {
        error_at(error, where_of(search, first_data),
                 "this row of numbers stands above the header, which is on line %d",
                 header->start.line);
        return error_hint(error, "move the header to the top, or put # before this row");
    }
    return STATUS_OK;
}

static Status refuse_count(const TableSearch *search, const Row *data, Error *error) {
    int numbers = count_numbers(data);
    error_at(error, where_of(search, data), "this row has %s, but a %s has %d",
             wording_count(numbers, "number").text, search->request->noun, search->required);
    if (numbers > search->required)
        error_detail(
            error, "without a header%s, there is no telling which of them are meant",
            search->required > 1 ? ", or their numbers beside `file` as in `columns: [2, 3]`" : "");
    for (int i = data->count - 1; i >= 0 && numbers < search->required; i--)
        if (!cells_is_number(data->cells[i]))
            error_detail(error, "\"%.*s\" is not a number", cells_shown(data->cells[i]),
                         data->cells[i].text);
    return hint_at_header(search, error);
}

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

/* A title or a comment is not the header, but must not say otherwise than what was taken. */
static Status check_title(const TableSearch *search, const Columns *columns, const Row *row,
                          ModelNotes *notes, Error *error) {
    const TableRequest *request = search->request;
    TableCell line = {row->start.next, (int)strcspn(row->start.next, "\n")};
    double scale = columns->cell[0] < 0 ? 1 : heading_scale(line, request->columns[0].measure);
    bool has_other_unit = scale != 1 && columns->scale[0] == 1;
    Row words;
    if (!columns->has_header && !request->places && columns->width > 1 &&
        search_split(row, columns->width, &words)) {
        int misplaced = 0, named = count_named(request, columns, &words, &misplaced);
        bool is_other = request->columns[0].measure == MEASURE_LENGTH &&
                        heading_has_word(line, UPWARD_WORDS " lat lon latitude longitude");
        if (is_other || has_other_unit || (misplaced > 0 && 2 * named >= search->required)) {
            error_at(error, where_of(search, row),
                     "these headings do not name every column, and do not fit the usual order and "
                     "units");
            explain_headings(&words, error);
            return hint_at_header(search, error);
        }
        if (!row->is_comment && notes->count == 0) {
            error_at(
                error, where_of(search, row),
                "no heading here is known, so the columns are taken in the usual order and units");
            hint_at_header(search, error);
            notes_warn(notes, NULL, "%s\n  hint: %s", error->fact, error->hint);
        }
    }
    if (has_other_unit && notes->count == 0)
        notes_warn(notes, NULL,
                   "%s:%d: this line names a unit, but only a heading can set one, so the numbers "
                   "are taken as %s\n  hint: if they are not, head each column as in \"%s\"",
                   search->path, row->start.line,
                   request->columns[0].measure == MEASURE_TIME ? "seconds" : "metres",
                   request->columns[0].measure == MEASURE_TIME ? "time (ms)" : "x (km)");
    return STATUS_OK;
}

/* Looks at what stands above the first row of data. */
static Status check_titles(const TableSearch *search, Columns *columns, ModelNotes *notes,
                           Error *error) {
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

static Status take_in_order(const TableSearch *search, const Row *data, Columns *columns,
                            Error *error) {
    int spare = count_numbers(data) - search->required, index = 0;
    const int64_t *place = search->request->places;
    columns->body = data->start;
    columns->width = data->count;
    columns->width_line = data->start.line;
    for (int c = 0; place && c < search->request->column_count; c++)
        if (is_required(&search->request->columns[c]))
            columns->cell[c] = (int)*place++ - 1;
    if (place)
        return STATUS_OK;
    for (int c = 0; c < search->request->column_count && spare >= 0; c++) {
        const TableColumn *column = &search->request->columns[c];
        if (column->need == COLUMN_OPTIONAL && spare > 0)
            spare--;
        else if (!is_required(column))
            continue;
        while (!cells_is_number(data->cells[index]))
            index++;
        columns->cell[c] = index++;
    }
    return spare == 0 ? STATUS_OK : refuse_count(search, data, error);
}

Status columns_find(const char *path, const Text *text, const TableRequest *request,
                    Columns *columns, ModelNotes *notes, Error *error) {
    TableSearch search = {path, request, {text->bytes, 1, ','}, 0};
    *columns = (Columns){0};
    for (int c = 0; c < request->column_count; c++) {
        search.required += is_required(&request->columns[c]);
        columns->cell[c] = -1;
        columns->scale[c] = 1;
    }
    search.top.separator = search_separator(&search);

    Row data, header;
    if (!search_data(&search, search.top, &data)) {
        error_at(error, ((Where){path, 0, 0}), "there are no rows of numbers in this file");
        return hint_at_header(&search, error);
    }
    columns->first = data;
    TableRequest other = *request;
    other.columns = request->other_columns;
    TableSearch second = {path, &other, search.top, search.required};
    Naming naming = search_header(&search, &data, &header, &columns->body);
    if (naming != NAMES_ALL && other.columns &&
        search_header(&second, &data, &columns->header, &columns->body) == NAMES_ALL)
        search = second;
    naming = search_header(&search, &data, &header, &columns->body);
    columns->named = search.request->columns;
    TRY(naming == NAMES_NONE || request->places
            ? take_in_order(&search, &data, columns, error)
            : take_header(&search, &header, &data, columns, error));
    columns->top = search.top;
    return check_titles(&search, columns, notes, error);
}
