#include "coordinator/plan/sampling.h"

#include "coordinator/log/log.h"
#include "proto/taylor.h"

#include <math.h>

static const double TOLERATED_SLOWING = 0.005;

static double widest_spacing_m(const Grid *grid) {
    double widest_m = 0;
    for (int axis = 0; axis < AXES; axis++)
        if (grid_has_axis(grid, axis))
            widest_m = fmax(widest_m, grid->spacing_m[axis]);
    return widest_m;
}

double sampling_points_per_wavelength(const Model *model, const Wavelet *wavelet) {
    double wavelength_m = model->velocity.least / wavelet->highest_hz;
    return wavelength_m / widest_spacing_m(&model->grid);
}

/* The stencil turns the wavenumber k (radians a cell) into sqrt(-sum of w(d) cos(k d)). */
static double slowing(int order, double points) {
    double k = 2 * M_PI / points, sum = taylor_second(order, 0);
    for (int d = 1; d <= order / 2; d++)
        sum += 2 * taylor_second(order, d) * cos(k * d);
    return 1 - sqrt(-sum) / k;
}

double sampling_points_needed(int order) {
    int tenths = 20;
    while (slowing(order, tenths / 10.0) > TOLERATED_SLOWING)
        tenths++;
    return tenths / 10.0;
}

double sampling_round_down(double value, int digits) {
    double scale = pow(10, digits - 1 - floor(log10(value)));
    return floor(value * scale * (1 + 1e-12)) / scale;
}

/* What must change with the spacing, for the model to stay the same. */
static void describe_respacing(const Model *model, double spacing_m, char *text, size_t size) {
    const Grid *grid = &model->grid;
    double shape[AXES];
    for (int axis = 0; axis < AXES; axis++)
        shape[axis] =
            floor((double)(grid->shape[axis] - 1) * grid->spacing_m[axis] / spacing_m + 1e-9) + 1;
    if (model->has_given_shape || model->pinning[0])
        snprintf(text, size, "\n  to keep the model's size, that spacing needs `grid.shape: %s`%s",
                 grid_values_text(grid, shape).text, model->pinning);
}

/* A formula can be slowed. Any other wavelet can be cut, and keeps the low side of its band. */
static void describe_slowing(const Wavelet *wavelet, double share, char *text, size_t size) {
    double top_hz = sampling_round_down(wavelet->highest_hz * share, 3),
           flat_hz = sampling_round_down(0.7 * top_hz, 2);
    const double *band_hz =
        wavelet->band_hz[1] <= flat_hz ? wavelet->band_hz : (const double[]){0, 0};
    if (!wavelet->samples && wavelet->kind != WAVELET_ORMSBY)
        snprintf(text, size, "a frequency of %g Hz or less",
                 sampling_round_down(wavelet->dominant_hz * share, 3));
    else
        snprintf(text, size, "cut the wavelet with `band: [%g, %g, %g, %g]`", band_hz[0],
                 band_hz[1], flat_hz, top_hz);
}

bool sampling_advise(const Model *model, const Wavelet *wavelet, int order, const char *estimate) {
    double points = sampling_points_per_wavelength(model, wavelet);
    double needed = sampling_points_needed(order);
    if (points >= needed)
        return false;
    double spacing_m = widest_spacing_m(&model->grid), share = points / needed;
    double finer_m = sampling_round_down(spacing_m * share, 3);
    char slowing_text[128], respacing[512] = "";
    describe_slowing(wavelet, share, slowing_text, sizeof slowing_text);
    describe_respacing(model, finer_m, respacing, sizeof respacing);
    log_warning("the grid is too coarse: %.2g points per wavelength, where order %d needs %.3g\n"
                "  the slowest velocity is %g m/s, the wavelet reaches %.3g Hz and the spacing is "
                "%g m, so waves will disperse\n"
                "  traces may be off by %s; grid.accuracy can pick a spacing for less\n"
                "  hint: use a spacing of %g m or less, or %s%s",
                sampling_round_down(points, 2), order, needed, model->velocity.least,
                wavelet->highest_hz, spacing_m, estimate, finer_m, slowing_text, respacing);
    return true;
}
