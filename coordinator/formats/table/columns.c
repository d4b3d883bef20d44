#include "coordinator/formats/table/columns.h"

#include "coordinator/formats/table/heading.h"
#include "coordinator/formats/table/search.h"
#include "coordinator/log/wording.h"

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

static Status refuse_missing(const TableSearch *search, const Row *header,
                             const TableColumn *column, Error *error) {
    error_at(error, where_of(search, header), "the header has no column for %s", column->name);
    for (int i = 0; i < header->count; i++)
        if (heading_has_word(header->cells[i], "elevation elev height altitude alt"))
            error_detail(error, "\"%.*s\" is measured upwards, but z is depth, positive down",
                         cells_shown(header->cells[i]), header->cells[i].text);
        else if (heading_has_word(header->cells[i], "lat lon long latitude longitude"))
            error_detail(error, "positions are metres in the grid's frame, not degrees");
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
        error_detail(error, "without a header, there is no telling which of them are meant");
    for (int i = data->count - 1; i >= 0 && numbers < search->required; i--)
        if (!cells_is_number(data->cells[i]))
            error_detail(error, "\"%.*s\" is not a number", cells_shown(data->cells[i]),
                         data->cells[i].text);
    return hint_at_header(search, error);
}

/* Headings that mean nothing here pass for a title, but the user should know. */
static void warn_of_strange_header(const TableSearch *search, const Row *data, ModelNotes *notes) {
    RowCursor cursor = search->top;
    Row row;
    int line = 0;
    while (cells_next_uncommented(&cursor, &row) && row.start.line < data->start.line) {
        heading_tidy_row(&row);
        line = row.count == data->count && row.count > 1 ? row.start.line : 0;
    }
    if (line == 0)
        return;
    Error warning;
    error_at(&warning, ((Where){search->path, line, 0}),
             "no heading here is known, so the columns are taken in the usual order and units");
    hint_at_header(search, &warning);
    notes_warn(notes, NULL, "%s\n  hint: %s", warning.fact, warning.hint);
}

static Status take_in_order(const TableSearch *search, const Row *data, Columns *columns,
                            Error *error) {
    int spare = count_numbers(data) - search->required, index = 0;
    columns->body = data->start;
    columns->width = data->count;
    columns->width_line = data->start.line;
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
    if (search_header(&search, &data, &header, &columns->body) != NAMES_NONE)
        return take_header(&search, &header, &data, columns, error);
    TRY(take_in_order(&search, &data, columns, error));
    warn_of_strange_header(&search, &data, notes);
    return STATUS_OK;
}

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
        Heading heading = heading_read(cells_at(&row, columns->cell[c]), &request->columns[c]);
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
        Heading heading = heading_read(cell, &request->columns[c]);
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

bool columns_is_decoration(const Columns *columns, const TableRequest *request, const Row *row) {
    if (is_rule(row))
        return true;
    return columns->has_header &&
           (is_header_again(columns, request, *row) || is_units(columns, request, row));
}
