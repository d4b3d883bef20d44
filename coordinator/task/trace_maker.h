/* Everything that is done to what the taps read at each level, to make finished traces of it:
 * resampling with the dispersion correction, and then a TraceFilter. Each step is linear, and no
 * trace depends on another. */
#ifndef ISOFD_COORDINATOR_TASK_TRACE_MAKER_H
#define ISOFD_COORDINATOR_TASK_TRACE_MAKER_H

#include "coordinator/signal/trace_filter.h"
#include "coordinator/task/shot.h"

typedef struct {
    Resampler *plain;  /* gives finished traces, where there is no filter */
    Resampler *longer; /* gives a filter its `inputs` samples */
    int64_t inputs;
} TraceMaker;

/* Destroy `maker` whether or not it works. */
MUST_CHECK Status trace_maker_create(const Task *task, TraceMaker *maker, Error *error);
void trace_maker_destroy(TraceMaker *maker);

/* When a shot's first sample is taken, from the start of the run. */
double trace_maker_zero_s(const Shot *shot);

/* False where that component of the shot takes no filter. */
bool trace_maker_filter(const Shot *shot, Component component, TraceFilter *filter);

/* As resampler_run, for `count` of the shot's traces of one component. It checks that they are
 * finite. Several calls may share a maker at once. */
MUST_CHECK Status trace_maker_run(const TraceMaker *maker, const Shot *shot, Component component,
                                  const float *levels, int64_t stride, int64_t count, int threads,
                                  float *traces, Error *error);

#endif
