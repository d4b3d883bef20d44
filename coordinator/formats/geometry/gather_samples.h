/* The recorded samples of a geometry that came from SEG-Y or SU, a shot at a time. */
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

/* Fills [the shot's traces][its samples], in the geometry's order and with zeros for dead traces.
 * Refuses a sample that is not finite, and a trace that is sampled otherwise than its shot. Any
 * thread may call it. */
MUST_CHECK Status gather_samples_read(const Geometry *geometry, int64_t id, float *values,
                                      Error *error);

#endif
