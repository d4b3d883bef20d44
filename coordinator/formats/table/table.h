/* Columns of numbers from a text file, as people and spreadsheets save them. Whatever could be
 * read in two ways is refused. docs/tables.md gives the rules. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_TABLE_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_TABLE_H

#include "config/text.h"

enum { MAX_TABLE_COLUMNS = 3, MAX_TABLE_BYTES = 1 << 30 };

typedef enum { MEASURE_ANY, MEASURE_LENGTH, MEASURE_TIME } Measure;

typedef enum {
    COLUMN_REQUIRED,
    COLUMN_ANY_NAME, /* required; if no heading fits, it is the one column of numbers left over */
    COLUMN_OPTIONAL, /* without a header, it is there if a row has numbers enough */
    COLUMN_IF_NAMED  /* only a header can bring it */
} ColumnNeed;

typedef struct {
    const char *name;     /* for messages */
    const char *headings; /* the lower-case words that name it, with blanks between them */
    Measure measure;      /* which units a heading may give */
    ColumnNeed need;
} TableColumn;

typedef struct {
    const TableColumn *columns; /* in the order of a table that has no header */
    int column_count;
    const char *noun; /* what a row is, for messages */
    int64_t most_rows;
} TableRequest;

typedef struct {
    double *values;    /* [row][column of the request]: finite, in metres or seconds; 0 if absent */
    int32_t *lines;    /* [row] */
    int64_t row_count; /* at least 1 */
    bool has[MAX_TABLE_COLUMNS];
} Table;

/* After a failure the table is empty. */
MUST_CHECK Status table_read(const char *path, const TableRequest *request, Table *table,
                             Error *error);
void table_destroy(Table *table);

/* Points an error at `where`, the mention of `path`, unless it points into that file already. */
void table_locate_error(Error *error, const char *path, Where where);

#endif
