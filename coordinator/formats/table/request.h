/* The columns that a caller wants from a table. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_REQUEST_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_REQUEST_H

#include <stdint.h>

enum { MAX_TABLE_COLUMNS = 9 };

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
    /* A word of each also names it, as "source" and "x" do; or NULL. */
    const char *owners, *parts;
} TableColumn;

#define NUMBER_WORDS "id no nr num number index idx"
#define SHOT_COLUMN(need)                                                                          \
    {                                                                                              \
        "shot", "shot shotid shotno shotpoint ishot sp", MEASURE_ANY, need, "source src",          \
            NUMBER_WORDS                                                                           \
    }
#define RECORD_COLUMN                                                                              \
    { "record", "record ffid fldr", MEASURE_ANY, COLUMN_IF_NAMED, "field", NUMBER_WORDS }

typedef struct {
    const TableColumn *columns; /* in the order of a table that has no header */
    int column_count;
    const char *noun; /* what a row is, for messages */
    int64_t most_rows;
    const TableColumn *other_columns; /* the same under rarer headings, tried second; or NULL */
    const int64_t *places; /* of the required columns, from 1, whatever the headings; or NULL */
} TableRequest;

#endif
