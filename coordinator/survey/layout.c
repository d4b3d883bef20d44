#include "coordinator/survey/layout.h"

#include "coordinator/log.h"
#include "coordinator/survey/heading.h"

#include <ctype.h>
#include <string.h>

enum { SAMPLE_ROWS = 200 }; /* that are not comments: the header is among these */

/* The likelier one first: a semicolon or a tab is seldom there for another reason. */
static const char SEPARATORS[] = ";\t|, ";

typedef struct {
    const char *path;
    const TableRequest *request;
    RowCursor top;
    int required; /* columns */
} Search;

static bool is_required(const TableColumn *column) {
    return column->need == COLUMN_REQUIRED || column->need == COLUMN_ANY_NAME;
}

static Where where_of(const Search *search, const Row *row) {
    return (Where){search->path, row->start.line, 0};
}

static bool next_uncommented(RowCursor *cursor, Row *row) {
    while (cells_next_row(cursor, row))
        if (!row->is_comment)
            return true;
    return false;
}

static bool has_only(Cell cell, const char *characters) {
    for (int i = 0; i < cell.length; i++)
        if (!strchr(characters, cell.text[i]))
            return false;
    return true;
}

typedef struct {
    int numbers, near_numbers, filled; /* cells; a near number starts as a number does */
    uint64_t pattern, near_pattern;    /* which of the first cells are those */
    bool has_run;                      /* a cell seems to hold several numbers */
} RowShape;

static RowShape shape_of(const Row *row) {
    RowShape shape = {0};
    for (int i = 0; i < row->count; i++) {
        Cell cell = row->cells[i];
        if (cell.length == 0)
            continue;
        bool is_number = cells_is_number(cell);
        shape.filled++;
        shape.numbers += is_number;
        bool is_near = is_number || isdigit((unsigned char)cell.text[0]) ||
                       (cell.length <= 9 && heading_has_word(cell, "nan inf infinity"));
        uint64_t bit = i < 64 ? UINT64_C(1) << i : 0;
        shape.near_numbers += is_near;
        shape.pattern |= is_number ? bit : 0;
        shape.near_pattern |= is_near ? bit : 0;
        shape.has_run = shape.has_run || (has_only(cell, "0123456789+-.,eE;|\t ") &&
                                          !has_only(cell, "0123456789+-.,eE"));
    }
    return shape;
}

/* Between blanks, "Z (m)" is two cells; and a comment may lead in with "columns:". */
static void tidy_header(Row *row) {
    int count = 0;
    for (int i = 0; i < row->count; i++) {
        Cell cell = row->cells[i];
        const char *colon = memchr(cell.text, ':', (size_t)cell.length);
        if (i == 0 && row->is_comment && colon) {
            cell = (Cell){colon + 1, (int)(cell.text + cell.length - colon - 1)};
            if (cell.length == 0)
                continue;
        }
        if (row->start.separator == ' ' && count > 0 && cell.length > 0 &&
            strchr("([{", *cell.text))
            row->cells[count - 1].length =
                (int)(cell.text + cell.length - row->cells[count - 1].text);
        else
            row->cells[count++] = cell;
    }
    row->count = count;
}

/* The first cell from `from` on that names the column, or -1. */
static int find_heading(const Row *row, const TableColumn *column, int from) {
    for (int i = from; i < row->count; i++)
        if (heading_read(row->cells[i], column).names_column)
            return i;
    return -1;
}

typedef enum { NAMES_NONE, NAMES_SOME, NAMES_ALL } Naming;

static Naming naming_of(const TableRequest *request, const Row *row) {
    int named = 0, missing = 0;
    for (int c = 0; c < request->column_count; c++) {
        bool is_named = find_heading(row, &request->columns[c], 0) >= 0;
        named += is_named;
        missing += !is_named && request->columns[c].need == COLUMN_REQUIRED;
    }
    return named == 0 ? NAMES_NONE : missing > 0 ? NAMES_SOME : NAMES_ALL;
}

/* The right separator gives rows with numbers enough, one to a cell, in the same cells. */
static int score_separator(const Search *search, char separator) {
    RowCursor cursor = {search->top.next, search->top.line, separator};
    Row row;
    uint64_t last_pattern = 0;
    int score = 0;
    for (int i = 0; i < SAMPLE_ROWS && next_uncommented(&cursor, &row); i++) {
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

static char choose_separator(const Search *search) {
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

/* Tells a row of data from a title. A row with a slip in it must count as data, so that it is
 * refused and not skipped. `after` is past the row. */
static bool is_data(const Search *search, const Row *row, RowCursor after) {
    RowShape shape = shape_of(row);
    bool is_one_word =
        row->count == 1 && !memchr(row->cells[0].text, ' ', (size_t)row->cells[0].length);
    if (2 * shape.near_numbers > shape.filled)
        return shape.numbers > 0 || (search->required == 1 && is_one_word);
    Row next;
    if (shape.numbers == 0 || !next_uncommented(&after, &next))
        return shape.numbers >= search->required;
    RowShape next_shape = shape_of(&next);
    int in_line = __builtin_popcountll(shape.near_pattern & next_shape.pattern);
    if (in_line >= search->required && in_line > 1)
        return true;
    return next.count == row->count && next_shape.numbers >= search->required &&
           next_shape.filled - next_shape.numbers > 0 && (shape.pattern & ~next_shape.pattern) == 0;
}

static bool find_data(const Search *search, RowCursor cursor, Row *row) {
    for (int i = 0; i < SAMPLE_ROWS && next_uncommented(&cursor, row); i++)
        if (is_data(search, row, cursor))
            return true;
    return false;
}

/* Reads `row` again as a header for `width` columns. One that was typed above a program's output
 * may have another separator than the numbers, or be a comment; it must then fit exactly. */
static Naming read_as_header(const Search *search, Row *row, int width) {
    RowCursor start = row->start;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        RowCursor cursor = {start.next, start.line, *separator};
        if (*separator == start.separator || !cells_next_row(&cursor, row) ||
            row->start.line != start.line)
            continue;
        tidy_header(row);
        if (row->count == width && width > 1 && naming_of(search->request, row) == NAMES_ALL)
            return NAMES_ALL;
    }
    cells_next_row(&start, row);
    tidy_header(row);
    Naming naming = naming_of(search->request, row);
    bool may_differ = !row->is_comment && naming == NAMES_ALL && row->count >= search->required &&
                      (search->required > 1 || row->count > 1) &&
                      (start.separator != ' ' || shape_of(row).numbers == 0);
    return row->count == width || may_differ ? naming : NAMES_NONE;
}

static bool has_named_cells(const Search *search, const Row *row) {
    return shape_of(row).numbers < row->count - search->required + 1 && row->count > 0;
}

/* Finds the last row above the data that names the columns, and leaves `after` past it. A title
 * with numbers in it may pass for data, so a header is also looked for below. */
static Naming find_header(const Search *search, const Row *data, Row *header, RowCursor *after) {
    RowCursor cursor = search->top;
    Row row, below;
    Naming best = NAMES_NONE;
    for (int seen = 0; seen < SAMPLE_ROWS && cells_next_row(&cursor, &row);) {
        bool is_above = row.start.line < data->start.line;
        seen += !row.is_comment || !is_above;
        if (!is_above && best == NAMES_ALL && !header->is_comment)
            break;
        if (!has_named_cells(search, &row) || (!is_above && row.is_comment))
            continue;
        int width = !is_above && find_data(search, cursor, &below) ? below.count : data->count;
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

static Status hint_at_header(const Search *search, Error *error) {
    char names[100] = "";
    for (int c = 0; c < search->request->column_count; c++)
        if (search->request->columns[c].need != COLUMN_IF_NAMED)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                     *names ? ", " : "", search->request->columns[c].name);
    return error_hint(error, "give each %s a row, under a header that names the columns: %s",
                      search->request->noun, names);
}

static Status refuse_missing(const Search *search, const Row *header, const TableColumn *column,
                             Error *error) {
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
static int leftover_column(const Search *search, const Layout *layout, const Row *data) {
    int found = -1, count = 0;
    for (int i = 0; i < data->count; i++) {
        bool is_free = cells_is_number(data->cells[i]);
        for (int c = 0; c < search->request->column_count; c++)
            is_free = is_free && layout->cell[c] != i;
        found = is_free ? i : found;
        count += is_free;
    }
    return count == 1 ? found : -1;
}

/* `units` is the row under the header, which may give them instead. */
static Status take_heading(const Search *search, const Row *header, const Row *units, int c,
                           Layout *layout, Error *error) {
    const TableColumn *column = &search->request->columns[c];
    int index = layout->cell[c] = find_heading(header, column, 0);
    if (index < 0)
        return column->need == COLUMN_REQUIRED ? refuse_missing(search, header, column, error)
                                               : STATUS_OK;
    Cell cell = header->cells[index],
         rival = cells_at(header, find_heading(header, column, index + 1));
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
        return error_hint(error, "give %s in %s", column->name, heading_units(column->quantity));
    }
    layout->scale[c] = heading.scale > 0 ? heading.scale : under.is_unit ? under.scale : 1;
    return STATUS_OK;
}

static bool fills_columns(const Search *search, const Layout *layout, const Row *row) {
    for (int c = 0; c < search->request->column_count; c++)
        if (layout->cell[c] >= 0 && !cells_is_number(cells_at(row, layout->cell[c])))
            return false;
    return true;
}

static Status take_header(const Search *search, const Row *header, const Row *first_data,
                          Layout *layout, Error *error) {
    const TableRequest *request = search->request;
    RowCursor cursor = layout->body;
    Row units, data;
    if (!cells_next_row(&cursor, &units))
        units.count = 0;
    if (!find_data(search, layout->body, &data))
        data.count = 0;
    layout->has_header = true;
    layout->width = header->count;
    layout->width_line = header->start.line;
    for (int c = 0; c < request->column_count; c++)
        TRY(take_heading(search, header, &units, c, layout, error));
    for (int c = 0; c < request->column_count; c++) {
        if (layout->cell[c] >= 0 || request->columns[c].need != COLUMN_ANY_NAME)
            continue;
        layout->cell[c] = leftover_column(search, layout, &data);
        if (layout->cell[c] < 0)
            return refuse_missing(search, header, &request->columns[c], error);
    }
    if (first_data->start.line < header->start.line && fills_columns(search, layout, first_data)) {
        error_at(error, where_of(search, first_data),
                 "this row of numbers stands above the header, which is on line %d",
                 header->start.line);
        return error_hint(error, "move the header to the top, or put # before this row");
    }
    return STATUS_OK;
}

static Status refuse_count(const Search *search, const Row *data, Error *error) {
    int numbers = shape_of(data).numbers;
    error_at(error, where_of(search, data), "this row has %d number%s, but a %s has %d", numbers,
             numbers == 1 ? "" : "s", search->request->noun, search->required);
    if (numbers > search->required)
        error_detail(error, "without a header, there is no telling which of them are meant");
    for (int i = data->count - 1; i >= 0 && numbers < search->required; i--)
        if (!cells_is_number(data->cells[i]))
            error_detail(error, "\"%.*s\" is not a number", cells_shown(data->cells[i]),
                         data->cells[i].text);
    return hint_at_header(search, error);
}

/* Headings that mean nothing here pass for a title, but the user should know. */
static void warn_of_strange_header(const Search *search, const Row *data) {
    RowCursor cursor = search->top;
    Row row;
    int line = 0;
    while (next_uncommented(&cursor, &row) && row.start.line < data->start.line) {
        tidy_header(&row);
        line = row.count == data->count && row.count > 1 ? row.start.line : 0;
    }
    if (line == 0)
        return;
    Error warning;
    error_at(&warning, ((Where){search->path, line, 0}),
             "no heading here is known, so the columns are taken in the usual order and units");
    hint_at_header(search, &warning);
    log_warning_from(&warning);
}

static Status take_in_order(const Search *search, const Row *data, Layout *layout, Error *error) {
    int spare = shape_of(data).numbers - search->required, index = 0;
    layout->body = data->start;
    layout->width = data->count;
    layout->width_line = data->start.line;
    for (int c = 0; c < search->request->column_count && spare >= 0; c++) {
        const TableColumn *column = &search->request->columns[c];
        if (column->need == COLUMN_OPTIONAL && spare > 0)
            spare--;
        else if (!is_required(column))
            continue;
        while (!cells_is_number(data->cells[index]))
            index++;
        layout->cell[c] = index++;
    }
    if (spare != 0)
        return refuse_count(search, data, error);
    warn_of_strange_header(search, data);
    return STATUS_OK;
}

Status layout_find(const char *path, const Text *text, const TableRequest *request, Layout *layout,
                   Error *error) {
    Search search = {path, request, {text->bytes, 1, ','}, 0};
    *layout = (Layout){0};
    for (int c = 0; c < request->column_count; c++) {
        search.required += is_required(&request->columns[c]);
        layout->cell[c] = -1;
        layout->scale[c] = 1;
    }
    search.top.separator = choose_separator(&search);

    Row data, header;
    if (!find_data(&search, search.top, &data)) {
        error_at(error, ((Where){path, 0, 0}), "there are no rows of numbers in this file");
        return hint_at_header(&search, error);
    }
    if (find_header(&search, &data, &header, &layout->body) == NAMES_NONE)
        return take_in_order(&search, &data, layout, error);
    return take_header(&search, &header, &data, layout, error);
}

bool layout_is_decoration(const Layout *layout, const TableRequest *request, const Row *row) {
    Row tidy = *row;
    tidy_header(&tidy);
    bool is_rule = true, is_header = true, is_units = true;
    for (int i = 0; i < row->count; i++)
        is_rule = is_rule && has_only(row->cells[i], "-=_:+ ") && row->cells[i].length != 1;
    int known = 0;
    for (int c = 0; c < request->column_count; c++) {
        const TableColumn *column = &request->columns[c];
        if (layout->cell[c] < 0)
            continue;
        Heading heading = heading_read(cells_at(&tidy, layout->cell[c]), column);
        bool agrees = (heading.scale > 0 ? heading.scale : 1) == layout->scale[c];
        known +=
            heading.names_column || heading_read(cells_at(row, layout->cell[c]), column).is_unit;
        if (column->need == COLUMN_ANY_NAME)
            continue;
        is_header = is_header && heading.names_column && agrees;
        heading = heading_read(cells_at(row, layout->cell[c]), column);
        is_units = is_units && heading.is_unit && heading.scale == layout->scale[c];
    }
    return is_rule || (layout->has_header && known > 0 && (is_header || is_units));
}
