/* Works out from a table's first rows how it is separated, where its numbers start, and which of
 * its columns are the wanted ones. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_COLUMNS_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_COLUMNS_H

#include "config/text.h"
#include "coordinator/formats/table/layout.h"
#include "coordinator/log/notes.h"

MUST_CHECK Status columns_find(const char *path, const Text *text, const TableRequest *request,
                               Columns *columns, ModelNotes *notes, Error *error);

#endif
