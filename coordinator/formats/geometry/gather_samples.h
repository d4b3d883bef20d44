/* The recorded samples of a geometry that came from SEG-Y, SU or a results folder, a shot at a
 * time. */
#ifndef ISOFD_COORDINATOR_FORMATS_GEOMETRY_GATHER_SAMPLES_H
#define ISOFD_COORDINATOR_FORMATS_GEOMETRY_GATHER_SAMPLES_H

#include "coordinator/formats/geometry/geometry.h"

/* Sample k is at delay_s + k interval_s. */
typedef struct {
    int64_t samples;
    double interval_s; /* 0 where the headers give none */
    double delay_s;
} GatherSampling;

/* Of shot `id`; files, and so shots, may differ. `samples` is 0 for SPS and tables. */
GatherSampling gather_sampling(const Geometry *geometry, int64_t id);

/* Reads single traces, and keeps the last one's file open. It starts zeroed but for `geometry`. */
typedef struct {
    const Geometry *geometry;
    const GeometryFile *file; /* the one that is open */
    int fd;
    unsigned char *bytes;    /* of one trace of it */
    float *values;           /* the last trace's samples */
    GatherSampling sampling; /* and their times */
} TraceCursor;

/* Refuses a sample that is not finite. */
MUST_CHECK Status gather_trace_read(TraceCursor *cursor, int64_t place, Error *error);
void gather_cursor_close(TraceCursor *cursor);

/* Fills [the shot's traces][its samples], in the geometry's order and with zeros for dead traces.
 * Refuses a sample that is not finite, and a trace that is sampled otherwise than its shot. Any
 * thread may call it. */
MUST_CHECK Status gather_samples_read(const Geometry *geometry, int64_t id, float *values,
                                      Error *error);

#endif
