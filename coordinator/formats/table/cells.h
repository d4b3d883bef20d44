/* A table's text as rows of cells, and a cell as a number. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_CELLS_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_CELLS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CELLS = 256 }; /* the rest of a longer row is dropped */

/* Without its quotes and the blanks around it. It points into the text. */
typedef struct {
    const char *text;
    int length;
} TableCell;

typedef struct {
    const char *next; /* NUL-terminated, as in a Text */
    int line;         /* of `next` */
    char separator;   /* ' ' stands for any run of blanks and tabs */
} RowCursor;

typedef struct {
    RowCursor start; /* reads this row again */
    bool is_comment; /* its cells are then those after the mark */
    int count;       /* up to the last cell that is not empty */
    int raw_count;   /* with the empty ones at its end */
    TableCell cells[MAX_CELLS];
} Row;

/* Reads the next row that has anything in it. Returns false at the end of the text. */
bool cells_next_row(RowCursor *cursor, Row *row);
bool cells_next_uncommented(RowCursor *cursor, Row *row);

bool cells_has_only(TableCell cell, const char *characters);

/* Whether a row is one whole number above 0, as a count of the rows under it would be. */
bool cells_is_count(const Row *row);

/* An empty cell past the row's end. */
TableCell cells_at(const Row *row, int index);

typedef enum { MARK_NONE, MARK_POINT, MARK_COMMA } DecimalMark;

typedef struct {
    double value;      /* may be infinite */
    DecimalMark mark;  /* what the cell shows the decimal mark to be, or takes it to be */
    bool is_ambiguous; /* as 1,250 is: `mark` could also set off thousands */
} Number;

/* An ambiguous number is read by `known`, the file's mark; while that is MARK_NONE, as decimals. */
bool cells_number(TableCell cell, DecimalMark known, Number *number);
bool cells_is_number(TableCell cell);

/* How much of a cell a message should show, with "%.*s". */
int cells_shown(TableCell cell);

#endif
