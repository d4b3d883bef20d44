/* Moves a recorded trace to other sample times, by windowed sinc interpolation. Towards a longer
 * interval it keeps what modelled traces keep: all up to 0.8 of the Nyquist frequency, and nothing
 * above that frequency. Samples whose times stay are copied. */
#ifndef ISOFD_COORDINATOR_SIGNAL_RETIMING_H
#define ISOFD_COORDINATOR_SIGNAL_RETIMING_H

#include "proto/error.h"

#include <stdint.h>

/* Sample k is at first_s + k interval_s. */
typedef struct {
    int64_t count;
    double interval_s, first_s;
} SampleTimes;

typedef struct {
    SampleTimes from, to;
    int64_t first, end; /* the output's samples that lie within the input; the rest are zero */
    int64_t taps;       /* 0 for a copy */
    int64_t *starts;    /* of each of those samples in `padded`, or of the first in the input */
    float *weights;     /* [end - first][taps] */
    float *padded;      /* the input, with `taps` more at each end */
} Retiming;

/* Plans `retiming`, which is zeroed or was planned before, unless it is for these times already. */
MUST_CHECK Status retiming_plan(Retiming *retiming, SampleTimes from, SampleTimes to, Error *error);
void retiming_destroy(Retiming *retiming);

/* One thread at a time. */
void retiming_apply(const Retiming *retiming, const float *input, float *output);

#endif
