/* How many steps may lie between two snapshots, and the filter that goes with that. It follows from
 * the wavelets of all the survey's shots, so it does not depend on which of them are run. */
#ifndef ISOFD_COORDINATOR_PLAN_SNAPSHOT_TIMING_H
#define ISOFD_COORDINATOR_PLAN_SNAPSHOT_TIMING_H

#include "coordinator/plan/discretisation.h"

/* Warns of an imaging.snapshot_interval that is too long for the wavelets. */
MUST_CHECK Status snapshot_timing_choose(const Settings *settings, const Discretisation *scheme,
                                         const Survey *survey, TaskKind kind,
                                         SnapshotTiming *timing, Error *error);

#endif
