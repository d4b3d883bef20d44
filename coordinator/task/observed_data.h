/* Observed traces in files, as the RecordedData of a task. Every model of a stack has the same. */
#ifndef ISOFD_COORDINATOR_TASK_OBSERVED_DATA_H
#define ISOFD_COORDINATOR_TASK_OBSERVED_DATA_H

#include "coordinator/survey/observed.h"
#include "coordinator/task/imaging.h"

typedef struct {
    RecordedData base;
    Observed *observed; /* borrowed */
} ObservedData;

ObservedData observed_data_of(Observed *observed);

#endif
