/* The bins of midpoints that CDP numbers count. They are square, lie along the grid's axes, and
 * cover every shot of the survey, so a trace's number does not depend on which shots were run. */
#ifndef ISOFD_COORDINATOR_PLAN_MIDPOINTS_H
#define ISOFD_COORDINATOR_PLAN_MIDPOINTS_H

#include "coordinator/grid/grid.h"
#include "coordinator/survey/survey.h"

typedef struct {
    double spacing_m;  /* 0 where no file has CDP numbers */
    double first_m[2]; /* the centre of the first bin, in the grid's frame: the least midpoint */
    int64_t count[2];  /* along x and y */
} MidpointBins;

MUST_CHECK Status midpoints_plan(const Settings *settings, const Grid *grid, const Survey *survey,
                                 MidpointBins *bins, Error *error);

/* From 1 along x and y, and in all, with x the faster. Zeros for a dead trace that lies in none. */
typedef struct {
    int32_t along[2], cdp;
} MidpointBin;

MidpointBin midpoints_bin(const MidpointBins *bins, const Grid *grid, const double a_m[AXES],
                          const double b_m[AXES]);

#endif
