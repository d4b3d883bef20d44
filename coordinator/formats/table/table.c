#include "coordinator/formats/table/table.h"

#include "coordinator/formats/table/columns.h"
#include "coordinator/formats/table/heading.h"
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

/* A row with too many cells may have had a number split, and its columns shifted. Words at its
 * end are harmless. */
static Status check_width(const TableReader *reader, const Row *row, Error *error) {
    const Columns *columns = &reader->columns;
    int last_used = 0;
    for (int c = 0; c < reader->request->column_count; c++)
        last_used = columns->cell[c] > last_used ? columns->cell[c] : last_used;
    if (row->count <= columns->width)
        return STATUS_OK;
    int first_word = last_used + 1;
    while (first_word < row->count &&
           (row->cells[first_word].length == 0 || cells_is_number(row->cells[first_word])))
        first_word++;
    if (first_word <= max_i64(columns->width - 1, last_used + 1) && first_word < row->count)
        return STATUS_OK;
    error_at(error, where_of(reader, row), "this row has %d columns, but line %d has %d",
             row->count, columns->width_line, columns->width);
    if (row->start.separator == ',')
        return error_hint(error, "commas separate the columns here, so write numbers as 1234.5");
    return error_hint(error, "give every column a heading, and quote text that has blanks in it");
}

/* A spreadsheet's total would pass for one more row. */
static Status check_not_total(const TableReader *reader, const Row *row, Error *error) {
    for (int i = 0; i < row->count; i++) {
        TableCell cell = row->cells[i];
        if (cell.length <= 12 && cell.length >= 3 && cell.text[0] > '9' &&
            heading_has_word(cell, "total totals subtotal sum average mean")) {
            error_at(error, where_of(reader, row), "the row \"%.*s\" does not look like a %s",
                     cells_shown(cell), cell.text, reader->request->noun);
            return error_hint(error, "remove it, or put # before it");
        }
    }
    return STATUS_OK;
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
            return columns_is_decoration(&reader->columns, request, row)
                       ? STATUS_OK
                       : refuse_cell(reader, row, c, error);
        values[c] = number.value * reader->columns.scale[c];
        note_mark(reader, row, cell, number);
    }
    TRY(check_width(reader, row, error));
    TRY(check_not_total(reader, row, error));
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

static Status parse_text(TableReader *reader, const Text *text, ModelNotes *notes, Error *error) {
    TRY(columns_find(reader->path, text, reader->request, &reader->columns, notes, error));
    for (int c = 0; c < reader->request->column_count; c++)
        reader->table->has[c] = reader->columns.cell[c] >= 0;
    TRY(take_rows(reader, error));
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
