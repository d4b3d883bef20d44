/* Signs that a row of the body is not what it seems. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_ROW_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_ROW_H

#include "coordinator/formats/table/layout.h"
#include "proto/error.h"

/* Whether it is the header or its units again, a rule of dashes, or the count of the rows. */
bool row_is_decoration(const Columns *columns, const TableRequest *request, const Row *row);

/* Refuses a total, and a row whose cells may have slipped out of their columns. */
MUST_CHECK Status row_check(const Columns *columns, const TableRequest *request, const Row *row,
                            Where where, Error *error);

/* Whether a comment could as well be a row whose name starts with the mark, as "#1" does. */
bool row_may_be_named(const Columns *columns, const TableRequest *request, const Row *comment);

#endif
