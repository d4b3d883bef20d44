/* Shots that each have their own receivers, wherever those came from. Positions are in metres, with
 * z as depth. A trace takes 32 bytes, whatever its samples take. docs/geometry.md has the rules. */
#ifndef ISOFD_COORDINATOR_FORMATS_GEOMETRY_GEOMETRY_H
#define ISOFD_COORDINATOR_FORMATS_GEOMETRY_GEOMETRY_H

#include "coordinator/formats/segy/trace_file.h"

enum {
    MAX_SHOTS = 1000000,
    MAX_RECEIVERS = 10000000, /* of one shot, fixed and moving together */
    MAX_GEOMETRY_TRACES = INT32_MAX
};

/* A `place` counts from 1 through the traces, or the lines, of one file after another. */
typedef struct {
    double receiver_m[AXES];
    int32_t channel;
    uint32_t place : 31;
    uint32_t is_dead : 1;
} GeometryTrace;

typedef struct {
    double source_m[AXES];
    double number;         /* what its file calls it */
    int32_t record, point; /* the field's record and shot point numbers */
    double delay_s;        /* of its traces' first sample */
    int64_t place;
    int64_t first, count; /* of its traces */
} GeometryShot;

typedef struct {
    const char *path;
    GeometryFormat format;
    int64_t places_before;
    TraceFile layout;       /* of a format with samples; its descriptor is closed */
    char *own_path;         /* in a results folder: `path`, which it owns */
    double delay_s;         /* and the time of its first sample */
    bool lacks_direct_wave; /* as isofd's own files tell */
} GeometryFile;

typedef struct {
    GeometryShot *shots;   /* in the order in which they were first named */
    GeometryTrace *traces; /* shot by shot; within a shot, in the order in which they came */
    int64_t shot_count, trace_count, dead_count;
    int64_t most_traces;          /* of one shot */
    bool has_records, has_points; /* else those numbers are all 0 */
    bool are_gathers;             /* to judge by the headers, which a model's traces may have too */

    const char *list_path;    /* of the `receivers` that gave it; then it has no spec or files */
    const GeometrySpec *spec; /* borrowed */
    GeometryFile *files;      /* one for each of the spec's, or of a folder's shots */
    int64_t file_count;
    char origins[TRACE_ENDS][AXES][72]; /* of each coordinate, such as "byte 73" */
    ModelNotes notes;                   /* what was taken from where */
} Geometry;

/* Reads the headers of the spec's files for a grid of so many dimensions; with 0, they stay as the
 * files have them. Destroy `geometry` whether or not it works. */
MUST_CHECK Status geometry_read(const GeometrySpec *spec, int dimensions, Geometry *geometry,
                                Error *error);
void geometry_destroy(Geometry *geometry); /* accepts a zeroed Geometry */

/* By the file's name and first bytes; GEOMETRY_AUTO if it is none, or cannot be read. */
GeometryFormat geometry_guess_format(const char *path);
const char *geometry_format_name(GeometryFormat format);

static inline bool geometry_format_has_headers(GeometryFormat format) {
    return format == GEOMETRY_SEGY || format == GEOMETRY_SU;
}

static inline bool geometry_format_has_samples(GeometryFormat format) {
    return geometry_format_has_headers(format) || format == GEOMETRY_RESULTS;
}

static inline const GeometryTrace *geometry_traces(const Geometry *geometry, int64_t id) {
    return geometry->traces + geometry->shots[id - 1].first;
}

const GeometryFile *geometry_file_at(const Geometry *geometry, int64_t place);

/* The line of a text file; or the SEG-Y or SU file alone. */
Where geometry_where(const Geometry *geometry, int64_t place);

/* The least and the greatest coordinates of the sources, or of the live receivers. */
typedef struct {
    double least_m[AXES], most_m[AXES];
} Extent;
Extent geometry_extent(const Geometry *geometry, int end);

#endif
