/* The last linear step that a trace takes, where it takes any: a shift in time, and an integral.
 *
 * With y the input, or its running sum, out[k] is the sum over j of weight[j] y[first + k + j].
 * Both are exact to 0.01% up to 0.8 of the Nyquist frequency, which is all that resampling keeps.
 */
#ifndef ISOFD_COORDINATOR_SIGNAL_TRACE_FILTER_H
#define ISOFD_COORDINATOR_SIGNAL_TRACE_FILTER_H

#include <stdbool.h>
#include <stdint.h>

enum { FILTER_REACH = 16, FILTER_TAPS = 2 * FILTER_REACH + 1 };

typedef struct {
    bool integrates;
    int64_t first;
    double weight[FILTER_TAPS];
} TraceFilter;

/* Output k is `gain` times the input, or its integral over the samples, at sample `shift` + k. */
TraceFilter trace_filter_design(double shift, bool integrates, double gain);

/* The input samples that `samples` of output need, at any shift up to this one. */
int64_t trace_filter_inputs(double shift, int64_t samples);

/* The input is zero before its first sample. `work` has room for as many values as `input`. */
void trace_filter_apply(const TraceFilter *filter, const float *input, double *work,
                        int64_t samples, float *output);

#endif
