/* The plan's lines on an imaging task. */
#ifndef ISOFD_COORDINATOR_SOLVER_IMAGING_SUMMARY_H
#define ISOFD_COORDINATOR_SOLVER_IMAGING_SUMMARY_H

#include "coordinator/plan/snapshot_storage.h"

typedef struct {
    char text[256];
} ImagingLine;

/* The task, and how often it keeps a snapshot. */
ImagingLine imaging_summary_task(const Workload *work);

/* Where those are kept. */
ImagingLine imaging_summary_storage(const Resources *resources, const StoragePlan *plan);

#endif
