/* The estimated error of a planned job, and the warning where it would spoil the result. */
#ifndef ISOFD_COORDINATOR_PLAN_ESTIMATE_H
#define ISOFD_COORDINATOR_PLAN_ESTIMATE_H

#include "coordinator/plan/timing.h"
#include "coordinator/plan/trace_error.h"

TraceError estimate_error(const Settings *settings, const Model *model, const Survey *survey,
                          const Design *design, const Timing *timing);

/* "0.84% (dispersion 0.8%, absorbing layers 0.25%)", with the parts that matter. */
typedef struct {
    char text[200];
} EstimateText;
EstimateText estimate_text(TraceError error);

/* Returns whether it warned. */
bool estimate_advise(const Settings *settings, const Model *model, const Survey *survey,
                     const Design *design, TraceError error);

#endif
