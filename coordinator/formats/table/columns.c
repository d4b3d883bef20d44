#include "coordinator/formats/table/columns.h"

#include "coordinator/formats/table/heading.h"
#include "coordinator/formats/table/search.h"
#include "coordinator/formats/table/titles.h"
#include "coordinator/log/wording.h"

static bool is_required(const TableColumn *column) {
    return column->need == COLUMN_REQUIRED || column->need == COLUMN_ANY_NAME;
}

static int count_numbers(const Row *row) {
    int count = 0;
    for (int i = 0; i < row->count; i++)
        count += cells_is_number(row->cells[i]);
    return count;
}

static Status refuse_missing(const TableSearch *search, const Row *header,
                             const TableColumn *column, Error *error) {
    error_at(error, search_where(search, header), "the header has no column for %s", column->name);
    heading_explain(header, error);
    return search_hint_at_header(search, error);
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
        error_at(error, search_where(search, header), "both \"%.*s\" and \"%.*s\" could be %s",
                 cells_shown(cell), cell.text, cells_shown(rival), rival.text, column->name);
        return error_hint(error, "rename or remove the column that is not meant");
    }
    Heading heading = heading_read(cell, column),
            under = heading_read(cells_at(units, index), column);
    if (heading.has_strange_unit) {
        error_at(error, search_where(search, header), "the unit in \"%.*s\" is not known",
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
        error_at(error, search_where(search, first_data),
                 "this row of numbers stands above the header, which is on line %d",
                 header->start.line);
        return error_hint(error, "move the header to the top, or put # before this row");
    }
    return STATUS_OK;
}

static Status refuse_count(const TableSearch *search, const Row *data, Error *error) {
    int numbers = count_numbers(data);
    error_at(error, search_where(search, data), "this row has %s, but a %s has %d",
             wording_count(numbers, "number").text, search->request->noun, search->required);
    if (numbers > search->required)
        error_detail(
            error, "without a header%s, there is no telling which of them are meant",
            search->required > 1 ? ", or their numbers beside `file` as in `columns: [2, 3]`" : "");
    for (int i = data->count - 1; i >= 0 && numbers < search->required; i--)
        if (!cells_is_number(data->cells[i]))
            error_detail(error, "\"%.*s\" is not a number", cells_shown(data->cells[i]),
                         data->cells[i].text);
    return search_hint_at_header(search, error);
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
        return search_hint_at_header(&search, error);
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
    return titles_check(&search, columns, notes, error);
}
