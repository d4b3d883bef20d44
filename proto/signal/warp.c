/* The input's spectrum is needed between the bins of any FFT. As in a non-uniform FFT, it is
 * interpolated with a short Kaiser window from an FFT of twice the length, after the input has
 * been divided by that window's transform. */
#include "proto/signal/warp.h"

#include "proto/box.h"
#include "proto/signal/warp_math.h"
#include "proto/signal/window.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { RING_CYCLES = 32 }; /* of the cutoff, after which the filter's ringing is under rounding */
static const double KAISER_SHAPE = 18.64; /* the best for WARP_WIDTH at twice the length */
_Static_assert((int)WARP_LANES == (int)SIGNAL_LANES, "a lane holds a signal");

/* Undoing the warp delays the frequency F by the factor 1 / sqrt(1 - (pi F dt)^2), which has no
 * bound. Stopping where it is 2 loses nothing that a grid can carry well. */
double warp_cutoff(WarpKind kind, double ratio) {
    double highest = kind == WARP_FROM_STEPS ? sqrt(3) / 2 / M_PI : 0.5;
    return fmin(highest, 0.5 / ratio);
}

/* In steps: long enough that nothing wraps round onto the samples that are kept. */
static double output_period(WarpShape shape) {
    double cutoff = warp_cutoff(shape.kind, shape.ratio);
    double stretch = shape.kind == WARP_FROM_STEPS ? 1 / sqrt(1 - pow(M_PI * cutoff, 2)) : 1;
    double span =
        fmax(stretch * (double)shape.input_count, shape.ratio * (double)shape.output_count);
    return span + stretch * RING_CYCLES / cutoff;
}

static double input_frequency(WarpKind kind, double frequency) {
    if (kind == WARP_TO_STEPS)
        return sin(M_PI * frequency) / M_PI;
    return kind == WARP_FROM_STEPS ? asin(M_PI * frequency) / M_PI : frequency;
}

static void fill_gains(const Warp *warp, const Kaiser *kaiser, float *gain) {
    double edge = window_kaiser_at(kaiser, 1); /* 1 / I0(shape) */
    for (int64_t i = 0; i < warp->shape.input_count; i++) {
        double angle = M_PI * WARP_WIDTH * (double)(i - warp->centre) / (2 * warp->forward.points);
        double root = sqrt(KAISER_SHAPE * KAISER_SHAPE - angle * angle);
        gain[i] = (float)(root / (WARP_WIDTH * sinh(root) * edge));
    }
}

static void fill_bins(const Warp *warp, const Kaiser *kaiser, WarpBin *bins) {
    WarpShape shape = warp->shape;
    double period = 2 * warp->inverse.points * shape.ratio;
    double cutoff = warp_cutoff(shape.kind, shape.ratio);
    for (int64_t k = 0; k < warp->bin_count; k++) {
        double frequency = (double)k / period, source = input_frequency(shape.kind, frequency);
        double at = source * (2 * warp->forward.points), first = floor(at) - WARP_GUARD + 1;
        WarpBin *bin = &bins[k];
        bin->first = (int32_t)first + WARP_GUARD;
        for (int i = 0; i < WARP_WIDTH; i++)
            bin->weight[i] = (float)window_kaiser_at(kaiser, (at - first - i) / WARP_GUARD);

        double size = 1 / period, phase = -2 * M_PI * source * (double)warp->centre;
        if (shape.kind != WARP_TO_STEPS)
            size *= window_fade((frequency / cutoff - WARP_PASSBAND) / (1 - WARP_PASSBAND));
        bin->factor = (Phasor){(float)(size * cos(phase)), (float)(size * sin(phase))};
    }
}

static Status refuse_size(WarpShape shape, Error *error) {
    return error_set(error, STATUS_INPUT,
                     "there is not enough memory to resample %" PRId64 " steps to %" PRId64
                     " samples",
                     shape.input_count, shape.output_count);
}

Status warp_create(WarpShape shape, Warp **warp, Error *error) {
    *warp = NULL;
    double output_length = ceil(output_period(shape) / shape.ratio);
    int64_t input_length = 2 * max_i64(shape.input_count, WARP_WIDTH);
    if (!(output_length <= LONGEST_FFT) || input_length > LONGEST_FFT)
        return refuse_size(shape, error);
    Warp *made = calloc(1, sizeof *made);
    if (!made)
        return refuse_size(shape, error);

    *made = (Warp){.shape = shape, .centre = (int32_t)(shape.input_count / 2)};
    int length = fft_good_length((int)output_length);
    made->bin_count = (int32_t)(warp_cutoff(shape.kind, shape.ratio) * shape.ratio * length) + 1;
    float *gain = malloc((size_t)shape.input_count * sizeof *gain);
    WarpBin *bins = calloc((size_t)made->bin_count, sizeof *bins);
    made->gain = gain;
    made->bins = bins;
    if (!gain || !bins || !fft_create(fft_good_length((int)input_length), false, &made->forward) ||
        !fft_create(length, true, &made->inverse)) {
        warp_destroy(made);
        return refuse_size(shape, error);
    }
    Kaiser kaiser = window_kaiser(KAISER_SHAPE);
    fill_gains(made, &kaiser, gain);
    fill_bins(made, &kaiser, bins);
    *warp = made;
    return STATUS_OK;
}

void warp_destroy(Warp *warp) {
    if (!warp)
        return;
    fft_destroy(&warp->forward);
    fft_destroy(&warp->inverse);
    free((void *)warp->gain);
    free((void *)warp->bins);
    free(warp);
}

WarpSpace *warp_space_create(const Warp *warp) {
    return calloc((size_t)warp_space_points(warp), sizeof(WarpSpace));
}

void warp_space_destroy(WarpSpace *space) {
    free(space);
}

/* Out of line, so that its two callers share one copy of the transforms. */
__attribute__((noinline)) static const Lanes *finish(const Warp *warp, WarpSpace *space) {
    return warp_finish(warp, &space->point);
}

const float *warp_apply_lanes(const Warp *warp, WarpSpace *space, const float *input) {
    warp_clear(warp, &space->point);
    for (int n = 0; n < warp->shape.input_count; n++)
        warp_put(warp, &space->point, n, ((const Lanes *)input)[n]);
    return (const float *)finish(warp, space);
}

void warp_apply(const Warp *warp, WarpSpace *space, const float *input, float *output) {
    warp_clear(warp, &space->point);
    for (int n = 0; n < warp->shape.input_count; n++)
        warp_put(warp, &space->point, n, (Lanes){input[n]});
    const Lanes *samples = finish(warp, space);
    for (int64_t n = 0; n < warp->shape.output_count; n++)
        output[n] = samples[n][0];
}
