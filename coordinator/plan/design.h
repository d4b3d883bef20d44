/* Choosing the weights, and for grid.accuracy the spacing, the order and the layers' width. The
 * choice depends on no device, so a job has one grid wherever it runs. */
#ifndef ISOFD_COORDINATOR_PLAN_DESIGN_H
#define ISOFD_COORDINATOR_PLAN_DESIGN_H

#include "coordinator/plan/trace_error.h"

/* Settings for a first model, from which the spacing is picked: the velocity file on its own grid,
 * or else a coarse one. Both results borrow from `settings`. */
Settings design_first_settings(const Settings *settings, const Wavelet *wavelet);
Settings design_final_settings(const Settings *settings, const Model *first, const Design *design);

/* Refuses an accuracy that no spacing gives. Where the spacing is the user's, it comes as near as
 * it can. */
MUST_CHECK Status design_choose(const Settings *settings, const Model *model, const Survey *survey,
                                Design *design, Error *error);

#endif
