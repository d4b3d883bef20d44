/* Says of a geometry's misplaced point where its coordinates came from, and what settles them. */
#ifndef ISOFD_COORDINATOR_PLAN_GEOMETRY_CHECKS_H
#define ISOFD_COORDINATOR_PLAN_GEOMETRY_CHECKS_H

#include "coordinator/formats/geometry/geometry.h"

/* Adds to the detail of `error`, and replaces its hint. `end` is END_SOURCE or END_RECEIVER, and
 * the point at `place` is wrong along `axis`. It does nothing unless files gave the geometry. */
void geometry_checks_explain(const Geometry *geometry, int end, int64_t place, int axis,
                             Error *error);

#endif
