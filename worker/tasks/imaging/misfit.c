#include "worker/tasks/imaging/misfit.h"

#include <math.h>

/* Of the gather's mean energy. It is added to each modelled trace's, or a trace that the wave has
 * yet to reach would have its rounding errors raised to full size. */
static const double ENERGY_FLOOR = 1e-10;
enum { MOST_EXPONENT = 100 };

static double scale_for(double energy) {
    if (!(energy > 0 && isfinite(energy)))
        return 1;
    return ldexp(1, (int)clamp_i64(-ilogb(energy) / 2, -MOST_EXPONENT, MOST_EXPONENT));
}

static double measure_difference(const ImagingHead *imaging, double interval_s,
                                 const TraceSums *sums, int64_t count, double *misfits,
                                 TraceMix *mixes) {
    bool is_misfit = imaging->task == TASK_GRADIENT;
    double most = 0;
    for (int64_t i = 0; i < count; i++) {
        most = fmax(most, sums[i].difference);
        misfits[i] = is_misfit ? interval_s * sums[i].difference / 2 : 0;
    }
    float scale = (float)scale_for(most);
    for (int64_t i = 0; i < count; i++)
        mixes[i] = is_misfit ? (TraceMix){scale, -scale} : (TraceMix){0, scale};
    return (is_misfit ? interval_s : 1) / scale;
}

/* A trace's misfit is 1 - <d, o> / (|d| |o|). One with no recorded energy has none. */
static double measure_correlation(const TraceSums *sums, int64_t count, double *misfits,
                                  TraceMix *mixes) {
    double total = 0, live = 0, least = INFINITY, pull = 0;
    for (int64_t i = 0; i < count; i++) {
        total += sums[i].recorded > 0 ? sums[i].modelled : 0;
        live += sums[i].recorded > 0;
    }
    double share = ENERGY_FLOOR / fmax(live, 1), floor = share * total;
    for (int64_t i = 0; i < count; i++) {
        misfits[i] = sums[i].recorded > 0;
        mixes[i] = (TraceMix){0, 0};
        if (sums[i].recorded == 0 || floor == 0)
            continue;
        double energy = sums[i].modelled + floor;
        double cosine = sums[i].product / (sqrt(energy) * sqrt(sums[i].recorded));
        misfits[i] = 1 - cosine;
        pull += share * cosine / energy; /* through the floor, every trace bears on this one */
        least = fmin(least, energy);
    }
    double scale = 1 / scale_for(least);
    for (int64_t i = 0; i < count && floor > 0; i++) {
        if (sums[i].recorded == 0)
            continue;
        double energy = sums[i].modelled + floor;
        double inverse = 1 / (sqrt(energy) * sqrt(sums[i].recorded));
        mixes[i] = (TraceMix){(float)(scale * (sums[i].product * inverse / energy + pull)),
                              (float)(-scale * inverse)};
    }
    return 1 / scale;
}

double misfit_measure(const ImagingHead *imaging, double interval_s, const TraceSums *sums,
                      int64_t count, double *misfits, TraceMix *mixes) {
    if (imaging->task == TASK_GRADIENT && imaging->misfit == MISFIT_CORRELATION)
        return measure_correlation(sums, count, misfits, mixes);
    return measure_difference(imaging, interval_s, sums, count, misfits, mixes);
}
