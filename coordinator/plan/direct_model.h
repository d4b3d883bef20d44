/* The model of the wave that output.traces.subtract takes from the traces. */
#ifndef ISOFD_COORDINATOR_PLAN_DIRECT_MODEL_H
#define ISOFD_COORDINATOR_PLAN_DIRECT_MODEL_H

#include "coordinator/plan/discretisation.h"

/* It is stepped by the same scheme as `model`, so that the two waves cancel with their errors, and
 * is refused unless that suits it. Sets the scheme's Recording.direct_hash. Destroy `*direct`
 * whether or not this works. */
MUST_CHECK Status direct_model_create(const Settings *settings, const Model *model,
                                      Discretisation *scheme, Model **direct, Error *error);

#endif
