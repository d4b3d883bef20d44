/* A run file's point list, spelled out: its points, lines, grids, files and arrays, in order. */
#ifndef ISOFD_COORDINATOR_SURVEY_POINT_LIST_H
#define ISOFD_COORDINATOR_SURVEY_POINT_LIST_H

#include "config/settings.h"
#include "coordinator/formats/table/table.h"

typedef struct {
    double position_m[AXES]; /* as the user gave it; y is 0 in 2D */
    int32_t item;            /* which of the PointsSpec's items made it */
    int32_t place;           /* from 1: its line in a table, or number in a line or grid */
} Point;

typedef struct {
    Point *points;
    int64_t count;
    const PointsSpec *spec; /* borrowed */
    const char *noun;       /* borrowed */
} PointList;

/* `noun` ("shot", "receiver") is for messages. A list of more than `limit` points is refused
 * before it is made, and so is a point that does not have `dimensions` coordinates. An empty spec
 * gives an empty list. */
MUST_CHECK Status points_create(const PointsSpec *spec, int dimensions, const char *noun,
                                int64_t limit, PointList *list, Error *error);
void points_destroy(PointList *list); /* accepts a zeroed PointList */

/* Reads an item's table again for `count` more columns, which follow x, y and z in its rows. */
MUST_CHECK Status points_read_more(const PointsItem *item, int dimensions, const TableColumn *more,
                                   int count, Table *table, Error *error);

/* Where a point was given: in the run file, or on a line of a table. */
Where points_where(const PointList *list, int64_t index);

typedef struct {
    char text[200];
} PointName;

/* Such as "receiver 12 at [500, 800, 20]" or "shot 7 (point 3 of the line) at [40, 20]". */
PointName points_name(const PointList *list, int64_t index, int dimensions);

#endif
