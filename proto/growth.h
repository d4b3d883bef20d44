/* The most that a shot's sources can make of its field. Absorbing layers can be unstable, and a
 * field that passes this limit shows that they are.
 *
 * The limit follows from the job alone, so it is the same for any workers and after a resume. It
 * holds however the waves focus or ring, since it rests on their energy. */
#ifndef ISOFD_PROTO_GROWTH_H
#define ISOFD_PROTO_GROWTH_H

#include "proto/job.h"

/* The pointers are borrowed. */
typedef struct {
    const Taps *sources;
    const float *wavelets; /* [source_count][steps + 1] */
    int64_t source_count, steps;
    double gain;   /* the limit for each unit of `sum`; infinite where the field cannot grow */
    double sum;    /* of the sources' magnitudes, over the levels so far */
    int64_t level; /* the first that is not in `sum` */
} GrowthLimit;

GrowthLimit growth_start(const Job *job);

/* Fails with STATUS_NUMERICAL if `peak`, the field's largest magnitude at `level`, is past the
 * limit. Levels must not go back. */
MUST_CHECK Status growth_check(GrowthLimit *limit, const Domain *domain, int64_t level, float peak,
                               Error *error);

#endif
