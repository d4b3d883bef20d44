/* Looks through a table's first rows for its separator, its first data and its header. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_SEARCH_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_SEARCH_H

#include "coordinator/formats/table/cells.h"
#include "coordinator/formats/table/request.h"
#include "proto/error.h"

typedef struct {
    const char *path;
    const TableRequest *request;
    RowCursor top;
    int required; /* how many columns a row must have */
} TableSearch;

static inline Where search_where(const TableSearch *search, const Row *row) {
    return (Where){search->path, row->start.line, 0};
}

/* Adds a hint that names the wanted columns, and has the error's status as its value. */
#define search_hint_at_header(search, error) (search_write_hint(search, error), error_status(error))
void search_write_hint(const TableSearch *search, Error *error);

/* It does not use the separator of `search->top`. */
char search_separator(const TableSearch *search);

/* The first row from `cursor` on that is not a title. */
bool search_data(const TableSearch *search, RowCursor cursor, Row *row);

/* Whether some separator splits a row into `width` words, as headings would be. */
bool search_split(const Row *row, int width, Row *split);

/* How many of the required columns a row names. */
typedef enum { NAMES_NONE, NAMES_SOME, NAMES_ALL } Naming;

/* The row that best names the columns of `data`. `after` is left past it. */
Naming search_header(const TableSearch *search, const Row *data, Row *header, RowCursor *after);

#endif
