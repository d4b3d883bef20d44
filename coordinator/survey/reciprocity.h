/* Trades sources and receivers, so that a few nodes under many shots cost a few runs. */
#ifndef ISOFD_COORDINATOR_SURVEY_RECIPROCITY_H
#define ISOFD_COORDINATOR_SURVEY_RECIPROCITY_H

#include "coordinator/survey/survey.h"

/* Makes a shot of each distinct receiver, in the order in which they first come. Its traces are
 * those of the true shots that it hears, in their order. Refuses what cannot be traded. */
MUST_CHECK Status reciprocity_swap(const Settings *settings, Survey *survey, Error *error);

#endif
