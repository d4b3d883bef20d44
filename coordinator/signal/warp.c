/* The input's spectrum is needed between the bins of any FFT. As in a non-uniform FFT, it is
 * interpolated with a short Kaiser window from an FFT of twice the length, after the input has
 * been divided by that window's transform. */
#include "coordinator/signal/warp.h"

#include "coordinator/signal/window.h"
#include "proto/box.h"

#include <inttypes.h>
#include <kiss_fftr.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 8, /* bins under the window: enough for float32 */
    GUARD = WIDTH / 2,
    LONGEST_FFT = 1 << 29,
    RING_CYCLES = 32 /* of the cutoff, after which the filter's ringing is under rounding */
};
static const double KAISER_SHAPE = 18.64; /* the best for this width at twice the length */

/* One frequency of the output: factor times the weighted sum of WIDTH bins of the input. */
typedef struct {
    float weight[WIDTH];
    kiss_fft_cpx factor;
    int32_t first; /* counted from the guard */
} Bin;

struct Warp {
    WarpShape shape;
    int input_length, output_length; /* of the FFTs */
    float *gain;                     /* [input_count] */
    Bin *bins;
    int64_t bin_count; /* the output has nothing above them */
};

struct WarpSpace {
    kiss_fftr_cfg forward, inverse; /* each holds scratch memory of its own */
    float *input, *output;
    kiss_fft_cpx *input_bins, *output_bins;
};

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

/* The input is centred on this sample, where the window's transform is flattest. */
static int64_t centre_of(const Warp *warp) {
    return warp->shape.input_count / 2;
}

static void fill_gains(Warp *warp, const Kaiser *kaiser) {
    double edge = window_kaiser_at(kaiser, 1); /* 1 / I0(shape) */
    for (int64_t i = 0; i < warp->shape.input_count; i++) {
        double angle = M_PI * WIDTH * (double)(i - centre_of(warp)) / warp->input_length;
        double root = sqrt(KAISER_SHAPE * KAISER_SHAPE - angle * angle);
        warp->gain[i] = (float)(root / (WIDTH * sinh(root) * edge));
    }
}

static void fill_bins(Warp *warp, const Kaiser *kaiser) {
    WarpShape shape = warp->shape;
    double period = warp->output_length * shape.ratio;
    double cutoff = warp_cutoff(shape.kind, shape.ratio);
    for (int64_t k = 0; k < warp->bin_count; k++) {
        double frequency = (double)k / period, source = input_frequency(shape.kind, frequency);
        double at = source * warp->input_length, first = floor(at) - GUARD + 1;
        Bin *bin = &warp->bins[k];
        bin->first = (int32_t)first + GUARD;
        for (int i = 0; i < WIDTH; i++)
            bin->weight[i] = (float)window_kaiser_at(kaiser, (at - first - i) / GUARD);

        double size = 1 / period, phase = -2 * M_PI * source * (double)centre_of(warp);
        if (shape.kind != WARP_TO_STEPS)
            size *= window_fade((frequency / cutoff - WARP_PASSBAND) / (1 - WARP_PASSBAND));
        bin->factor = (kiss_fft_cpx){(float)(size * cos(phase)), (float)(size * sin(phase))};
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
    int64_t input_length = 2 * max_i64(shape.input_count, WIDTH);
    if (!(output_length <= LONGEST_FFT) || input_length > LONGEST_FFT)
        return refuse_size(shape, error);
    Warp *made = calloc(1, sizeof *made);
    if (!made)
        return refuse_size(shape, error);

    made->shape = shape;
    made->input_length = kiss_fftr_next_fast_size_real((int)input_length);
    made->output_length = kiss_fftr_next_fast_size_real((int)output_length);
    double last_bin = warp_cutoff(shape.kind, shape.ratio) * shape.ratio * made->output_length;
    made->bin_count = (int64_t)last_bin + 1;
    made->gain = malloc((size_t)shape.input_count * sizeof *made->gain);
    made->bins = malloc((size_t)made->bin_count * sizeof *made->bins);
    if (!made->gain || !made->bins) {
        warp_destroy(made);
        return refuse_size(shape, error);
    }
    Kaiser kaiser = window_kaiser(KAISER_SHAPE);
    fill_gains(made, &kaiser);
    fill_bins(made, &kaiser);
    *warp = made;
    return STATUS_OK;
}

void warp_destroy(Warp *warp) {
    if (!warp)
        return;
    free(warp->gain);
    free(warp->bins);
    free(warp);
}

WarpSpace *warp_space_create(const Warp *warp) {
    WarpSpace *space = calloc(1, sizeof *space);
    if (!space)
        return NULL;
    size_t input_length = (size_t)warp->input_length, output_length = (size_t)warp->output_length;
    space->forward = kiss_fftr_alloc(warp->input_length, 0, NULL, NULL);
    space->inverse = kiss_fftr_alloc(warp->output_length, 1, NULL, NULL);
    /* The padding of `input` and the top of `output_bins` are never written, and stay zero. */
    space->input = calloc(input_length, sizeof *space->input);
    space->input_bins = calloc(input_length / 2 + 1 + WIDTH, sizeof *space->input_bins);
    space->output_bins = calloc(output_length / 2 + 1, sizeof *space->output_bins);
    space->output = calloc(output_length, sizeof *space->output);
    if (space->forward && space->inverse && space->input && space->input_bins &&
        space->output_bins && space->output)
        return space;
    warp_space_destroy(space);
    return NULL;
}

void warp_space_destroy(WarpSpace *space) {
    if (!space)
        return;
    kiss_fftr_free(space->forward);
    kiss_fftr_free(space->inverse);
    free(space->input);
    free(space->input_bins);
    free(space->output_bins);
    free(space->output);
    free(space);
}

static void multiply(const float *a, const float *b, int64_t count, float *product) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        product[i] = a[i] * b[i];
}

static kiss_fft_cpx conjugate(kiss_fft_cpx value) {
    return (kiss_fft_cpx){value.r, -value.i};
}

static kiss_fft_cpx interpolate(const Bin *bin, const kiss_fft_cpx *input_bins) {
    kiss_fft_cpx sum = {0, 0};
    for (int i = 0; i < WIDTH; i++) {
        sum.r += bin->weight[i] * input_bins[bin->first + i].r;
        sum.i += bin->weight[i] * input_bins[bin->first + i].i;
    }
    return (kiss_fft_cpx){sum.r * bin->factor.r - sum.i * bin->factor.i,
                          sum.r * bin->factor.i + sum.i * bin->factor.r};
}

void warp_apply(const Warp *warp, WarpSpace *space, const float *input, float *output) {
    int64_t centre = centre_of(warp);
    multiply(input + centre, warp->gain + centre, warp->shape.input_count - centre, space->input);
    multiply(input, warp->gain, centre, space->input + warp->input_length - centre);

    kiss_fft_cpx *zero = space->input_bins + GUARD, *nyquist = zero + warp->input_length / 2;
    kiss_fftr(space->forward, space->input, zero);
    for (int i = 1; i <= GUARD; i++) {
        zero[-i] = conjugate(zero[i]);
        nyquist[i] = conjugate(nyquist[-i]);
    }

    for (int64_t k = 0; k < warp->bin_count; k++)
        space->output_bins[k] = interpolate(&warp->bins[k], space->input_bins);
    kiss_fftri(space->inverse, space->output_bins, space->output);
    memcpy(output, space->output, (size_t)warp->shape.output_count * sizeof *output);
}
