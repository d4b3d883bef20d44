#include "coordinator/signal/retiming.h"

#include "proto/box.h"
#include "proto/signal/window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In samples. Times that are this near are the same. */
static const double SLACK = 1e-6;
/* With this window, a sinc of 32 samples to each side falls from 1 to 0 over a fifth of the band.
 */
static const double WINDOW_SHAPE = 10, REACH = 32, CUT_BAND = 0.9;
enum { LANES = 8 };

static bool are_same(SampleTimes a, SampleTimes b) {
    return a.count == b.count && a.interval_s == b.interval_s && a.first_s == b.first_s;
}

/* Where output sample k lies among the input's. */
static double place_of(const Retiming *retiming, int64_t k) {
    return (retiming->to.first_s + (double)k * retiming->to.interval_s - retiming->from.first_s) /
           retiming->from.interval_s;
}

static void fill_weights(Retiming *retiming, double reach, double band) {
    Kaiser kaiser = window_kaiser(WINDOW_SHAPE);
    for (int64_t row = 0; row < retiming->end - retiming->first; row++) {
        double at = place_of(retiming, retiming->first + row);
        int64_t start = (int64_t)ceil(at - reach);
        retiming->starts[row] = start + retiming->taps;
        for (int64_t tap = 0; tap < retiming->taps; tap++) {
            double distance = (double)(start + tap) - at;
            double sinc = distance == 0 ? band : sin(M_PI * band * distance) / (M_PI * distance);
            retiming->weights[row * retiming->taps + tap] =
                (float)(sinc * window_kaiser_at(&kaiser, distance / reach));
        }
    }
}

Status retiming_plan(Retiming *retiming, SampleTimes from, SampleTimes to, Error *error) {
    if (retiming->starts && are_same(retiming->from, from) && are_same(retiming->to, to))
        return STATUS_OK;
    retiming_destroy(retiming);
    double ratio = to.interval_s / from.interval_s, count = (double)to.count;
    double first = (from.first_s - to.first_s) / to.interval_s;
    double last = first + (double)(from.count - 1) / ratio;
    *retiming = (Retiming){.from = from, .to = to};
    retiming->first = (int64_t)fmin(fmax(ceil(first - SLACK / fmax(ratio, 1)), 0), count);
    retiming->end = (int64_t)fmin(fmax(floor(last + SLACK / fmax(ratio, 1)) + 1, 0), count);
    int64_t rows = retiming->end - retiming->first;
    bool keeps_interval = fabs(ratio - 1) * count < SLACK;
    bool is_copy = rows == 0 || (keeps_interval && fabs(first - round(first)) < SLACK / 2);
    bool cuts = ratio > 1 && !keeps_interval;
    double reach = cuts ? REACH * ratio : REACH;
    retiming->taps = is_copy ? 0 : round_up((int64_t)(2 * reach) + 1, LANES);
    retiming->starts = calloc((size_t)rows + 1, sizeof *retiming->starts);
    retiming->weights = calloc((size_t)(rows * retiming->taps) + 1, sizeof(float));
    retiming->padded = calloc((size_t)(from.count + 2 * retiming->taps), sizeof(float));
    if (!retiming->starts || !retiming->weights || !retiming->padded) {
        retiming_destroy(retiming);
        return error_no_memory(error, "resampling the observed traces");
    }
    if (!is_copy)
        fill_weights(retiming, reach, cuts ? CUT_BAND / ratio : 1);
    else if (rows > 0)
        retiming->starts[0] = llround(place_of(retiming, retiming->first));
    return STATUS_OK;
}

void retiming_destroy(Retiming *retiming) {
    free(retiming->starts);
    free(retiming->weights);
    free(retiming->padded);
    *retiming = (Retiming){0};
}

/* Turning the trace about its ends keeps its value and its slope there, so that it does not ring.
 */
static void pad(const Retiming *retiming, const float *input) {
    int64_t last = retiming->from.count - 1;
    float *middle = retiming->padded + retiming->taps;
    memcpy(middle, input, (size_t)(last + 1) * sizeof *input);
    for (int64_t k = 1; k <= retiming->taps; k++) {
        middle[-k] = 2 * input[0] - input[min_i64(k, last)];
        middle[last + k] = 2 * input[last] - input[max_i64(last - k, 0)];
    }
}

/* In lanes, which vectorise and still fix the order of the sum. */
static float dot(const float *a, const float *b, int64_t count) {
    float sums[LANES] = {0}, total = 0;
    for (int64_t i = 0; i < count; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (int lane = 0; lane < LANES; lane++)
        total += sums[lane];
    return total;
}

void retiming_apply(const Retiming *retiming, const float *input, float *output) {
    int64_t rows = retiming->end - retiming->first, taps = retiming->taps;
    memset(output, 0, (size_t)retiming->to.count * sizeof *output);
    output += retiming->first;
    if (taps == 0) {
        memcpy(output, input + retiming->starts[0], (size_t)rows * sizeof *output);
        return;
    }
    pad(retiming, input);
    for (int64_t row = 0; row < rows; row++)
        output[row] =
            dot(retiming->weights + row * taps, retiming->padded + retiming->starts[row], taps);
}
