/* What the heading of a table's column says, such as "Receiver X (km)". */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_HEADING_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_HEADING_H

#include "coordinator/formats/table/cells.h"
#include "coordinator/formats/table/request.h"
#include "proto/error.h"

typedef struct {
    bool names_column; /* it has one of the column's words, and no strange one outside brackets */
    bool is_unit;      /* it has a unit and nothing else */
    bool has_strange_unit; /* it has a word in brackets that is neither a unit nor harmless */
    double scale;          /* to metres or seconds; 0 when it gives no unit */
} Heading;

Heading heading_read(TableCell cell, const TableColumn *column);

/* The first cell from `from` on that names the column, or -1. */
int heading_find(const Row *row, const TableColumn *column, int from);

/* Leaves one cell for each heading. Between blanks, "Z (m)" is two cells at first; and a comment
 * may lead in with "columns:". */
void heading_tidy_row(Row *row);

/* Whether a cell has any of `words`, which are in lower case with blanks between them. */
bool heading_has_word(TableCell cell, const char *words);

/* The scale of a unit that any text names, as in "positions in km" but not "12 km"; else 1. */
double heading_scale(TableCell text, Measure measure);

#define UPWARD_WORDS "elevation elev height altitude alt"
#define ANGLE_WORDS "lat lon long latitude longitude"

/* Adds a detail where a heading is an elevation or an angle. */
void heading_explain(const Row *header, Error *error);

/* For messages: "m, km, ..." */
const char *heading_units(Measure measure);

#endif
