#include "coordinator/signal/taps.h"

#include "proto/signal/window.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* With this shape a plane wave is interpolated within 0.14%, down to 4 nodes a wavelength with
 * 8 taps, 3 with 12, and 2.7 with 16. */
static const double KAISER_SHAPE = 6.3;

/* Weights on the nodes first, first + 1, ... of one axis, in domain coordinates. */
typedef struct {
    int64_t first, count;
    double weight[MAX_TAPS];
} AxisTaps;

static Kaiser window_of(double shape) {
    return window_kaiser(shape > 0 ? shape : KAISER_SHAPE);
}

double taps_snap(double node) {
    double nearest = round(node);
    return fabs(node - nearest) <= 1e-6 ? nearest : node;
}

int taps_reach(int order) {
    return order > 8 ? order / 2 : 4;
}

/* The fraction is taken before `shift` is added, so that the weights are the same to the bit
 * whatever the window and the layers. */
static AxisTaps spread(const Kaiser *kaiser, double node, int64_t shift, int reach) {
    double below = floor(node), fraction = node - below;
    if (fraction == 0)
        return (AxisTaps){(int64_t)below + shift, 1, {1}};

    AxisTaps taps = {.first = (int64_t)below + shift - reach + 1, .count = 2 * (int64_t)reach};
    double sine = sin(M_PI * fraction); /* that of every tap, but for its sign */
    for (int i = 0; i < taps.count; i++) {
        int offset = i - reach + 1;
        double distance = fraction - offset;
        double sinc = (offset % 2 ? -sine : sine) / (M_PI * distance);
        taps.weight[i] = sinc * window_kaiser_at(kaiser, distance / reach);
    }
    return taps;
}

SincTaps taps_along_axis(int order, double shape, double fraction) {
    Kaiser kaiser = window_of(shape);
    AxisTaps line = spread(&kaiser, fraction, 0, taps_reach(order));
    SincTaps taps = {.count = (int)line.count, .first_cells = (double)line.first - fraction};
    memcpy(taps.weight, line.weight, sizeof taps.weight);
    return taps;
}

double complex taps_response(const SincTaps *taps, double angle) {
    double complex turn = cexp(I * angle), sum = 0;
    for (int i = taps->count - 1; i >= 0; i--)
        sum = sum * turn + taps->weight[i];
    return sum * cexp(I * angle * taps->first_cells);
}

/* Over a free surface the field is u(-z) = -u(z). */
static void fold_under_surface(AxisTaps *taps) {
    for (int64_t z = taps->first; z < 0; z++)
        if (-z - taps->first < taps->count)
            taps->weight[-z - taps->first] -= taps->weight[z - taps->first];
}

/* Keeps the taps of `line` that lie in the domain. */
static void set_axis(Taps *taps, const Domain *domain, int axis, AxisTaps line) {
    bool has_surface = axis == AXIS_Z && domain->free_surface;
    if (has_surface)
        fold_under_surface(&line);
    int64_t lo = max_i64(line.first, has_surface ? 1 : 0);
    int64_t hi = min_i64(line.first + line.count, domain_box(domain).hi[axis]);
    taps->first[axis] = (int32_t)(lo < hi ? lo : 0);
    taps->count[axis] = (int32_t)max_i64(hi - lo, 1);
    for (int64_t i = lo; i < lo + MAX_TAPS; i++)
        taps->weight[axis][i - lo] = i < hi ? (float)line.weight[i - line.first] : 0;
}

Taps taps_place(const Domain *domain, const double node[AXES]) {
    Box window = domain_window(domain);
    Kaiser kaiser = window_of(domain->sinc_shape);
    Taps taps = {0};
    for (int axis = 0; axis < AXES; axis++) {
        double at = domain_has_axis(domain, axis) ? taps_snap(node[axis]) : 0;
        int64_t shift = window.lo[axis] - domain->window_first[axis];
        set_axis(&taps, domain, axis, spread(&kaiser, at, shift, taps_reach(domain->order)));
    }
    return taps;
}

/* The slope at `at` of the polynomial that is 1 on node `own` and 0 on the others within `reach`.
 * A windowed sinc's slope would not do: its ripple is large beside the slope of a long wave. */
static double lagrange_slope(int own, int reach, double at) {
    double value = 1, slope = 0;
    for (int other = -reach; other <= reach; other++) {
        if (other == own)
            continue;
        slope = (slope * (at - other) + value) / (own - other);
        value *= (at - other) / (own - other);
    }
    return slope;
}

/* The slope is a weighted sum of the differences between neighbours. Each is divided by its own
 * density, which makes it an acceleration, and that is continuous where the slope is not. */
Taps taps_place_slope(const Domain *domain, const double node[AXES], int axis,
                      DensityBetween *density, const void *context) {
    int reach = (int)min_i64(taps_reach(domain->order), (MAX_TAPS - 1) / 2);
    double at = taps_snap(node[axis]);
    int64_t nearest = llround(at);
    AxisTaps line = {.first = nearest - reach + domain_window(domain).lo[axis] -
                              domain->window_first[axis],
                     .count = 2 * reach + 1};
    double sum = 0;
    for (int i = 0; i < line.count - 1; i++) {
        sum += lagrange_slope(i - reach, reach, at - (double)nearest) / domain->spacing_m[axis];
        double weight = density ? sum / density(context, nearest - reach + i) : sum;
        line.weight[i] += weight;
        line.weight[i + 1] -= weight;
    }
    Taps taps = taps_place(domain, node);
    set_axis(&taps, domain, axis, line);
    return taps;
}
