/* Where a table has its header, its rows and the wanted columns. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_LAYOUT_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_LAYOUT_H

#include "coordinator/formats/table/cells.h"
#include "coordinator/formats/table/request.h"

typedef struct {
    RowCursor top;
    RowCursor body;                  /* past any titles, header and units */
    int cell[MAX_TABLE_COLUMNS];     /* of each wanted column; -1 when it is absent */
    double scale[MAX_TABLE_COLUMNS]; /* to metres or seconds */
    const TableColumn *named; /* the request's columns, under the headings that the file has */
    bool has_header;
    int width, width_line; /* the cells of the header, or else of the first row, and its line */
    Row header, first;     /* the header, where there is one, and the first row of data */
    int64_t promised_rows; /* by a count above the rows; else 0 */
    int promise_line;
} Columns;

#endif
