/* Some shots of a survey, to be run in one model. A task borrows all of it, and never changes. */
#ifndef ISOFD_COORDINATOR_TASK_TASK_H
#define ISOFD_COORDINATOR_TASK_TASK_H

#include "coordinator/plan/discretisation.h"

typedef struct {
    const Settings *settings;
    const Discretisation *scheme;
    const Survey *survey;
    const Model *model;
    const ShotList *shots;
} Task;

#endif
