#include "tests/physics/experiment.h"

const char *place_text(int dimensions, Place place) {
    const double *m = place.m;
    return dimensions == 3
               ? scratch_format("[%.15g, %.15g, %.15g]", m[AXIS_X], m[AXIS_Y], m[AXIS_Z])
               : scratch_format("[%.15g, %.15g]", m[AXIS_X], m[AXIS_Z]);
}

const char *places_text(int dimensions, const Place *places, int64_t count) {
    const char *text = "";
    for (int64_t i = 0; i < count; i++)
        text = scratch_format("%s%s%s", text, i ? ", " : "", place_text(dimensions, places[i]));
    return scratch_format("[%s]", text);
}

double ricker_at(double time_s) {
    double a = pow(M_PI * 10 * (time_s - 0.15), 2);
    return (1 - 2 * a) * exp(-a);
}

double exact_pressure(int dimensions, Place source, Place receiver, double time_s) {
    double distance_m = 0;
    for (int axis = 0; axis < AXES; axis++)
        distance_m = hypot(distance_m, receiver.m[axis] - source.m[axis]);
    double travel_s = distance_m / VELOCITY_M_S;
    if (dimensions == 3)
        return ricker_at(time_s - travel_s) / (4 * M_PI * distance_m);

    /* A line of point sources. With their distances written as r cosh(u), the integrand is smooth
     * and even in u, and the midpoint rule is exact to rounding. */
    enum { POINTS = 1000 };
    double step = acosh(fmax((time_s + 0.05) / travel_s, 1)) / POINTS, sum = 0;
    for (int i = 0; i < POINTS && step > 0; i++)
        sum += ricker_at(time_s - travel_s * cosh((i + 0.5) * step));
    return sum * step / (2 * M_PI);
}

double *exact_trace(Exact exact, Place receiver, int64_t samples) {
    Place image = exact.source;
    image.m[AXIS_Z] = 2 * exact.mirror_m - image.m[AXIS_Z];
    double *trace = scratch_alloc(samples, sizeof *trace);
    for (int64_t k = 0; k < samples; k++) {
        double time_s = (double)k * exact.interval_s;
        trace[k] = exact.direct * exact_pressure(exact.dimensions, exact.source, receiver, time_s);
        if (exact.image != 0)
            trace[k] += exact.image * exact_pressure(exact.dimensions, image, receiver, time_s);
    }
    return trace;
}

double exact_worst_error(Exact exact, const Place *receivers, Tensor traces) {
    cr_assert_gt(traces.count, 0);
    double worst = 0;
    for (int64_t r = 0; r < traces.shape[0]; r++) {
        double *wanted = exact_trace(exact, receivers[r], traces.shape[1]);
        worst = fmax(worst, relative_l2_double(tensor_row(traces, r), wanted, traces.shape[1]));
    }
    return worst;
}

void expect_under(const char *what, double value, double limit) {
    cr_log_info("accuracy: %-58s %9.2e, limit %g", what, value, limit);
    cr_expect_lt(value, limit, "%s: %g is not under %g", what, value, limit);
}
