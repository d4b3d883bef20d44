/* Which recorded trace belongs to each receiver of a survey, by position. */
#ifndef ISOFD_COORDINATOR_SURVEY_MATCHING_H
#define ISOFD_COORDINATOR_SURVEY_MATCHING_H

#include "coordinator/grid/grid.h"
#include "coordinator/survey/survey.h"

typedef struct {
    int64_t *firsts;  /* [shot + 1]: where its receivers start in `places` */
    uint32_t *places; /* of each receiver's trace in the recorded geometry; 0 for none */
} Matching;

/* Points match within a metre along each axis, as headers are often rounded, or a quarter of the
 * grid's spacing if that is less. The nearest that is still free is taken. A live trace without a
 * receiver is refused, unless `outside` lets it go. Destroy `matching` whether or not it works. */
MUST_CHECK Status matching_create(const Geometry *recorded, const Survey *survey, const Grid *grid,
                                  Matching *matching, ModelNotes *notes, Error *error);
void matching_destroy(Matching *matching);

#endif
