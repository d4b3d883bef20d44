#include "coordinator/signal/trace_filter.h"

#include "coordinator/signal/taps.h"
#include "proto/signal/window.h"

#include <math.h>

static const double KAISER_SHAPE = 9.5;

static double sinc_at(const Kaiser *kaiser, double distance) {
    if (distance == round(distance))
        return distance == 0;
    return sin(M_PI * distance) / (M_PI * distance) *
           window_kaiser_at(kaiser, distance / FILTER_REACH);
}

/* The integral of the sinc over the sample before `distance`, by Gauss's rule of four points. */
static double step_at(const Kaiser *kaiser, double distance) {
    static const double PLACES[] = {0.1699905217924281, 0.4305681557970263};
    static const double WEIGHTS[] = {0.3260725774312731, 0.1739274225687269};
    double sum = 0;
    for (int i = 0; i < 2; i++)
        sum += WEIGHTS[i] * (sinc_at(kaiser, distance - 0.5 - PLACES[i]) +
                             sinc_at(kaiser, distance - 0.5 + PLACES[i]));
    return sum;
}

TraceFilter trace_filter_design(double shift, bool integrates, double gain) {
    Kaiser kaiser = window_kaiser(KAISER_SHAPE);
    double at = taps_snap(shift), sum = 0;
    TraceFilter filter = {.integrates = integrates, .first = (int64_t)floor(at) - FILTER_REACH};
    for (int j = 0; j < FILTER_TAPS; j++) {
        double distance = at - (double)(filter.first + j);
        sum += filter.weight[j] = (integrates ? step_at : sinc_at)(&kaiser, distance);
    }
    for (int j = 0; j < FILTER_TAPS; j++)
        filter.weight[j] *= gain / sum;
    return filter;
}

int64_t trace_filter_inputs(double shift, int64_t samples) {
    return (int64_t)fmax(floor(taps_snap(shift)), 0) + samples + FILTER_REACH;
}

void trace_filter_apply(const TraceFilter *filter, const float *input, double *work,
                        int64_t samples, float *output) {
    double sum = 0;
    for (int64_t n = 0; n < filter->first + samples + FILTER_TAPS - 1; n++)
        work[n] = filter->integrates ? sum += input[n] : input[n];
    for (int64_t k = 0; k < samples; k++) {
        double value = 0;
        for (int64_t j = max_i64(-filter->first - k, 0); j < FILTER_TAPS; j++)
            value += filter->weight[j] * work[filter->first + k + j];
        output[k] = (float)value;
    }
}
