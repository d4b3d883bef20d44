/* One line of an SPS file, in the layout of 1990 or of revision 2.1. Fields have fixed columns, and
 * may touch. */
#ifndef ISOFD_COORDINATOR_FORMATS_GEOMETRY_SPS_RECORD_H
#define ISOFD_COORDINATOR_FORMATS_GEOMETRY_SPS_RECORD_H

#include "proto/error.h"

#include <stdint.h>

typedef enum { SPS_2_1, SPS_1990, SPS_LAYOUTS } SpsLayout;

/* Without its end, or blanks before that. */
typedef struct {
    const char *text;
    int length;
    Where where;
} SpsLine;

/* Moves on to the next line of NUL-terminated text. Start with a length of -1 and a line of 0. */
bool sps_next_line(SpsLine *line);

/* The record's type as a capital, such as 'H' or 'X'; 0 for an empty line. */
char sps_type(SpsLine line);

/* A line's name that is a number is spelled in one way, so that 100 is 100.00. */
typedef struct {
    char line[24];
    int index;
    double point;
} SpsName;

/* An S or R record, in the file's unit. */
typedef struct {
    SpsName name;
    double east, north, depth, elevation;
} SpsPoint;

/* An X record: `count` channels at the receivers from `first` to the point `last_point`. */
typedef struct {
    SpsName source, first;
    double last_point;
    int32_t record, channel, channel_step, count;
} SpsRelation;

MUST_CHECK Status sps_read_point(SpsLine line, SpsLayout layout, SpsPoint *point, Error *error);
MUST_CHECK Status sps_read_relation(SpsLine line, SpsLayout layout, SpsRelation *relation,
                                    Error *error);

/* Files often lack the header that names their layout, or have another's, so records decide. */
SpsLayout sps_find_layout(const char *text);
const char *sps_layout_name(SpsLayout layout);
const char *sps_depth_columns(SpsLayout layout);

/* Whether the text, which may be only a file's start, is SPS. */
bool sps_recognise(const char *text);

#endif
