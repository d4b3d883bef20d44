/* Shots that each have their own receivers, wherever those came from. Positions are in metres, with
 * z as depth. A trace takes 32 bytes, whatever its samples take. */
#ifndef ISOFD_COORDINATOR_FORMATS_GEOMETRY_GEOMETRY_H
#define ISOFD_COORDINATOR_FORMATS_GEOMETRY_GEOMETRY_H

#include "config/settings.h"
#include "coordinator/log/notes.h"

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
    int32_t record, point; /* the field's record and shot point numbers; 0 where it has none */
    int64_t place;
    int64_t first, count; /* of its traces */
} GeometryShot;

typedef struct {
    GeometryShot *shots;   /* in the order in which they were first named */
    GeometryTrace *traces; /* shot by shot; within a shot, in the order in which they came */
    int64_t shot_count, trace_count;
    int64_t most_traces; /* of one shot */
    ModelNotes notes;    /* what was taken from where */
} Geometry;

void geometry_destroy(Geometry *geometry); /* accepts a zeroed Geometry */

static inline const GeometryTrace *geometry_traces(const Geometry *geometry, int64_t id) {
    return geometry->traces + geometry->shots[id - 1].first;
}

#endif
