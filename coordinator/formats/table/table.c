#include "coordinator/formats/table/table.h"

#include "coordinator/formats/table/columns.h"
#include "coordinator/formats/table/row.h"
#include "proto/box.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    const TableRequest *request;
    Columns columns;
    Table *table;
    int64_t capacity;

    /* A number such as 1,250 is read as the file's other numbers suggest. */
    DecimalMark known;
    bool shown[MARK_COMMA + 1]; /* by some number that leaves no doubt */
    struct {
        TableCell cell;
        int line;
    } doubtful[MARK_COMMA + 1]; /* the first such number with each mark */
} TableReader;

static Where where_of(const TableReader *reader, const Row *row) {
    return (Where){reader->path, row->start.line, 0};
}

static Status make_room(TableReader *reader, const Row *row, Error *error) {
    Table *table = reader->table;
    const TableRequest *request = reader->request;
    if (table->row_count == request->most_rows)
        return error_at(error, where_of(reader, row),
                        "the table has more than %" PRId64 " %ss, which is the limit",
                        request->most_rows, request->noun);
    if (table->row_count < reader->capacity)
        return STATUS_OK;
    size_t capacity = (size_t)max_i64(2 * reader->capacity, 256);
    double *values =
        realloc(table->values, capacity * (size_t)request->column_count * sizeof *values);
    table->values = values ? values : table->values;
    int32_t *lines = realloc(table->lines, capacity * sizeof *lines);
    table->lines = lines ? lines : table->lines;
    if (!values || !lines)
        return error_set(error, STATUS_INPUT, "not enough memory to read %s", reader->path);
    reader->capacity = (int64_t)capacity;
    return STATUS_OK;
}

static Status refuse_cell(const TableReader *reader, const Row *row, int c, Error *error) {
    TableCell cell = cells_at(row, reader->columns.cell[c]);
    const char *name = reader->request->columns[c].name;
    if (cell.length == 0)
        error_at(error, where_of(reader, row), "%s is missing from this row", name);
    else
        error_at(error, where_of(reader, row), "%s is \"%.*s\", which is not a finite number", name,
                 cells_shown(cell), cell.text);
    error_detail(error, "going by line %d, %s is column %d", reader->columns.width_line, name,
                 reader->columns.cell[c] + 1);
    return error_hint(error, "put a plain number there, or # before the row to leave it out");
}

static void note_mark(TableReader *reader, const Row *row, TableCell cell, Number number) {
    if (!number.is_ambiguous) {
        reader->shown[number.mark] = true;
    } else if (reader->doubtful[number.mark].line == 0) {
        reader->doubtful[number.mark].cell = cell;
        reader->doubtful[number.mark].line = row->start.line;
    }
}

static Status take_row(TableReader *reader, const Row *row, Error *error) {
    const TableRequest *request = reader->request;
    Table *table = reader->table;
    double values[MAX_TABLE_COLUMNS] = {0};
    for (int c = 0; c < request->column_count; c++) {
        if (!table->has[c])
            continue;
        TableCell cell = cells_at(row, reader->columns.cell[c]);
        Number number;
        if (!cells_number(cell, reader->known, &number) ||
            !isfinite(number.value * reader->columns.scale[c]))
            return row_is_decoration(&reader->columns, request, row)
                       ? STATUS_OK
                       : refuse_cell(reader, row, c, error);
        values[c] = number.value * reader->columns.scale[c];
        note_mark(reader, row, cell, number);
    }
    TRY(row_check(&reader->columns, request, row, where_of(reader, row), error));
    TRY(make_room(reader, row, error));
    memcpy(&table->values[table->row_count * request->column_count], values,
           (size_t)request->column_count * sizeof *values);
    table->lines[table->row_count++] = row->start.line;
    return STATUS_OK;
}

static Status take_rows(TableReader *reader, Error *error) {
    RowCursor cursor = reader->columns.body;
    Row row;
    reader->table->row_count = 0;
    while (cells_next_row(&cursor, &row))
        if (!row.is_comment)
            TRY(take_row(reader, &row, error));
    if (reader->table->row_count == 0)
        return error_at(error, ((Where){reader->path, reader->columns.width_line, 0}),
                        "there are no rows of numbers under this header");
    return STATUS_OK;
}

/* The file's decimal mark, or MARK_NONE if it is in doubt. With nothing to go by it is the point,
 * except between semicolons, which are what spreadsheets use where the point sets off thousands. */
static DecimalMark settle_mark(const TableReader *reader) {
    if (reader->shown[MARK_POINT] != reader->shown[MARK_COMMA])
        return reader->shown[MARK_POINT] ? MARK_POINT : MARK_COMMA;
    bool is_plain = !reader->shown[MARK_COMMA] && reader->doubtful[MARK_COMMA].line == 0 &&
                    (reader->columns.body.separator != ';' || reader->columns.width == 1);
    return is_plain ? MARK_POINT : MARK_NONE;
}

/* Reads the rows again if some number's mark turns out to set off thousands. */
static Status resolve_doubts(TableReader *reader, Error *error) {
    reader->known = settle_mark(reader);
    for (DecimalMark mark = MARK_COMMA; mark != MARK_NONE; mark--) {
        TableCell cell = reader->doubtful[mark].cell;
        if (reader->doubtful[mark].line == 0 || mark == reader->known)
            continue;
        if (reader->known != MARK_NONE)
            return take_rows(reader, error);
        error_at(error, ((Where){reader->path, reader->doubtful[mark].line, 0}),
                 "in \"%.*s\" the %s could mark decimals or thousands", cells_shown(cell),
                 cell.text, mark == MARK_POINT ? "point" : "comma");
        return error_hint(error, "save the numbers without thousands separators, and with one "
                                 "decimal mark; if these are decimals, add a 0 to one of them");
    }
    return STATUS_OK;
}

/* Where names are words, "#1" is one too. Where they are numbers, it is more likely a comment. */
static Status check_comments(const TableReader *reader, ModelNotes *notes, Error *error) {
    const Columns *columns = &reader->columns;
    RowCursor cursor = columns->top;
    Row row;
    bool has_mark = columns->cell[0] != 0 && strchr(cursor.next, '#');
    while (has_mark && cells_next_row(&cursor, &row)) {
        if (!row.is_comment || !row_may_be_named(columns, reader->request, &row))
            continue;
        error_at(error, where_of(reader, &row),
                 "\"#%.*s\" could be the name of a %s, or start a comment",
                 cells_shown(row.cells[0]), row.cells[0].text, reader->request->noun);
        error_hint(error, "put a name in quotes; to leave the row out, put a blank after the #");
        if (!cells_is_number(cells_at(&columns->first, 0)))
            return error_status(error);
        notes_warn(notes, NULL, "%s; it is left out\n  hint: %s", error->fact, error->hint);
        break;
    }
    return STATUS_OK;
}

static Status check_count(const TableReader *reader, Error *error) {
    const Columns *columns = &reader->columns;
    if (columns->promised_rows == 0 || columns->promised_rows == reader->table->row_count)
        return STATUS_OK;
    error_at(error, ((Where){reader->path, columns->promise_line, 0}),
             "this row holds only %" PRId64 ", which is not the count of the %" PRId64
             " rows under it",
             columns->promised_rows, reader->table->row_count);
    return error_hint(error,
                      "see whether rows or cells are missing; if not, put # before this row");
}

static Status parse_text(TableReader *reader, const Text *text, ModelNotes *notes, Error *error) {
    TRY(columns_find(reader->path, text, reader->request, &reader->columns, notes, error));
    for (int c = 0; c < reader->request->column_count; c++)
        reader->table->has[c] = reader->columns.cell[c] >= 0;
    reader->table->has_header = reader->columns.has_header;
    TRY(take_rows(reader, error));
    TRY(check_comments(reader, notes, error));
    TRY(check_count(reader, error));
    return resolve_doubts(reader, error);
}

Status table_read(const char *path, const TableRequest *request, Table *table, ModelNotes *notes,
                  Error *error) {
    *table = (Table){0};
    Text text;
    TRY(text_read(path, MAX_TABLE_BYTES, &text, error));
    TableReader reader = {.path = path, .request = request, .table = table};
    Status status = parse_text(&reader, &text, notes, error);
    text_destroy(&text);
    if (status != STATUS_OK)
        table_destroy(table);
    return status;
}

void table_destroy(Table *table) {
    free(table->values);
    free(table->lines);
    *table = (Table){0};
}

void table_locate_error(Error *error, const char *path, Where where) {
    size_t length = strlen(path);
    if (strncmp(error->fact, path, length) != 0 || error->fact[length] != ':')
        error_locate(error, where);
}
