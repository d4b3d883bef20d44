/* From pressure at every time level to traces: band-limited, with no time shift, and if asked
 * with the error of time stepping removed. A trace costs O(n log n) for n levels, and its bits
 * depend on nothing but its own values and the timing. */
#ifndef ISOFD_PROTO_SIGNAL_RESAMPLE_H
#define ISOFD_PROTO_SIGNAL_RESAMPLE_H

#include "proto/signal/warp_transpose.h"

/* Level n is at n dt_s, and sample k of a trace at k interval_s. */
typedef struct {
    double dt_s, interval_s;
    int64_t samples;         /* at least 1, at most MAX_TRACE_SAMPLES */
    bool correct_dispersion; /* the sources were fired with Firing.correct_dispersion */
} TraceTiming;

enum { MAX_TRACE_SAMPLES = 100000001 };

/* Samples in a trace whose last is at or just before `duration_s`, allowing for rounding.
 * Anything over MAX_TRACE_SAMPLES is given as MAX_TRACE_SAMPLES + 1. */
int64_t resample_sample_count(double duration_s, double interval_s);

/* The steps to take so that the last samples are as good as the others: some dozens past the last
 * sample, or none past it when the levels are the samples. A run with receivers takes the larger
 * of this and the steps that were asked for. */
int64_t resample_steps_needed(TraceTiming timing);

/* A recording that simply stopped would ring back into the trace. So it goes on past the last
 * sample, and is then faded out. */
typedef struct {
    int64_t whole, fading; /* levels */
} LevelSpan;

/* The tables. A trace is `warp` applied to the faded recording, or +0 if that is all zero. */
typedef struct {
    LevelSpan span;
    int64_t samples, recorded; /* `recorded` levels of the span are in the spool */
    float *fade;               /* [span.fading] */
    Warp *warp;                /* NULL when the levels are the samples */
    WarpTranspose transpose;   /* zeroed until resampler_add_transpose */
} Resampler;

/* For recordings of `levels` levels, from level 0. Levels that it needs and does not get, as in a
 * partial recording, are extrapolated. */
MUST_CHECK Status resampler_create(TraceTiming timing, int64_t levels, Resampler **resampler,
                                   Error *error);
void resampler_destroy(Resampler *resampler); /* accepts NULL */

/* Adds the tables of the way back, unless they are there. No level may be extrapolated. */
MUST_CHECK Status resampler_add_transpose(Resampler *resampler, Error *error);

/* Turns `receivers` neighbouring columns of a recording, spool[level * stride + receiver], into
 * traces[receiver][sample] on up to `threads` threads. It does the transposing itself, and is
 * quickest with at least 32 columns a thread. Several calls may share a resampler at once. */
MUST_CHECK Status resampler_run(const Resampler *resampler, const float *spool, int64_t stride,
                                int64_t receivers, int threads, float *traces, Error *error);

#endif
