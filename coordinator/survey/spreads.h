/* `receivers` that say which shot each belongs to. */
#ifndef ISOFD_COORDINATOR_SURVEY_SPREADS_H
#define ISOFD_COORDINATOR_SURVEY_SPREADS_H

#include "coordinator/formats/geometry/geometry.h"
#include "coordinator/survey/point_list.h"

/* Fills a zeroed `geometry` if `receivers` is an array of [shots, receivers, 2 or 3], in which rows
 * of NaN end a shot's list. Otherwise it stays empty. Destroy it whether or not this works. */
MUST_CHECK Status spreads_read(const PointsSpec *receivers, const PointList *shots, int dimensions,
                               Geometry *geometry, Error *error);

/* Looks for a shot column in the tables of a list of receivers. Where one table numbers the job's
 * shots from 1, its rows fill a zeroed `geometry`, unless that is NULL. Any other column that
 * tells shots apart is refused. */
MUST_CHECK Status spreads_from_column(const PointList *receivers, const PointList *shots,
                                      int dimensions, Geometry *geometry, Error *error);

#endif
