/* Works out from a table's first rows how it is separated, where its numbers start, and which of
 * its columns are the wanted ones. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_COLUMNS_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_COLUMNS_H

#include "config/text.h"
#include "coordinator/formats/table/cells.h"
#include "coordinator/formats/table/request.h"
#include "coordinator/log/notes.h"

typedef struct {
    RowCursor body;                  /* past any titles, header and units */
    int cell[MAX_TABLE_COLUMNS];     /* of each wanted column; -1 when it is absent */
    double scale[MAX_TABLE_COLUMNS]; /* to metres or seconds */
    bool has_header;
    int width, width_line; /* the cells of the header, or else of the first row, and its line */
} Columns;

MUST_CHECK Status columns_find(const char *path, const Text *text, const TableRequest *request,
                               Columns *columns, ModelNotes *notes, Error *error);

/* Whether a row of the body is the header or its units again, or a rule of dashes. */
bool columns_is_decoration(const Columns *columns, const TableRequest *request, const Row *row);

#endif
