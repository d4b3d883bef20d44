/* What stands above a table's first row of data, other than its header. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_TITLES_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_TITLES_H

#include "coordinator/formats/table/layout.h"
#include "coordinator/formats/table/search.h"
#include "coordinator/log/notes.h"

/* Takes a count of the rows into `columns`. Refuses, or warns of, a title or a comment that gives
 * another order or unit than the one taken. */
MUST_CHECK Status titles_check(const TableSearch *search, Columns *columns, ModelNotes *notes,
                               Error *error);

#endif
