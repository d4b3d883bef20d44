/* Columns of numbers from a text file, as people and spreadsheets save them. Whatever could be
 * read in two ways is refused. docs/tables.md gives the rules. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_TABLE_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_TABLE_H

#include "coordinator/formats/table/request.h"
#include "coordinator/log/notes.h"

enum { MAX_TABLE_BYTES = 1 << 30 };

typedef struct {
    double *values;    /* [row][column of the request]: finite, in metres or seconds; 0 if absent */
    int32_t *lines;    /* [row] */
    int64_t row_count; /* at least 1 */
    bool has[MAX_TABLE_COLUMNS];
    bool has_header;
} Table;

/* After a failure the table is empty. */
MUST_CHECK Status table_read(const char *path, const TableRequest *request, Table *table,
                             ModelNotes *notes, Error *error);
void table_destroy(Table *table);

/* Points an error at `where`, the mention of `path`, unless it points into that file already. */
void table_locate_error(Error *error, const char *path, Where where);

#endif
