#include "proto/pml_profile.h"

#include <math.h>

/* sigma rises with this power of the depth. It must be nearly zero in the first cells, whose
 * stencil reaches into the model: damping there upsets the balance of the density term, and with a
 * contrast at the model's edge a static field then grows without bound. Short stencils have less
 * of that, and they and thin layers reflect more from a steep profile. */
static double power_of(const Domain *domain) {
    if (domain->order == 2)
        return 2;
    return domain->order == 4 || domain->layer_width < 8 ? 3 : 4;
}

/* With density those first cells are not damped at all, where the layer can spare them. */
static int64_t margin_of(const Domain *domain) {
    enum { LEAST_DAMPED_CELLS = 8 };
    int64_t spare = max_i64(domain->layer_width - LEAST_DAMPED_CELLS, 0);
    return domain->has_density ? min_i64(domain_radius(domain) - 1, spare) : 0;
}

/* The nominal reflection is ten to the minus this. It is far below the usual 1e-4 because a wave
 * that meets the layer at an angle is damped by only the cosine of that. It is as low as can be
 * before the grid itself reflects from the profile, which at order 2 is soon. */
static double decades_of(const Domain *domain) {
    double width = domain->layer_width;
    return domain->order == 2 ? 4 + width / 4 : fmax(4, 1.2 * width - 4);
}

/* A coordinate is stretched by 1 + sigma / (alpha + i omega). Over one step, the convolution that
 * this implies is memory = decay memory + gain input. alpha keeps the slowest waves from
 * lingering. */
void pml_profile_fill(const Domain *domain, PmlRegion region, float *decay, float *gain) {
    int axis = region.axis;
    Box window = domain_window(domain);
    int64_t margin = margin_of(domain);
    double width = (double)(domain->layer_width - margin), power = power_of(domain);
    double peak = (power + 1) * domain->fastest_m_s * decades_of(domain) * M_LN10 /
                  (2 * width * domain->spacing_m[axis]);

    for (int64_t cell = region.box.lo[axis]; cell < region.box.hi[axis]; cell++) {
        int64_t depth = max_i64(window.lo[axis] - cell, cell + 1 - window.hi[axis]) - margin;
        double kept = 0, taken = 0;
        if (depth > 0 && depth <= domain->layer_width - margin) {
            double fraction = (double)depth / width;
            double sigma = peak * pow(fraction, power);
            double alpha = M_PI * domain->frequency_hz * (1 - fraction);
            kept = exp(-(sigma + alpha) * domain->dt_s);
            taken = sigma / (sigma + alpha) * (kept - 1);
        }
        *decay++ = (float)kept;
        *gain++ = (float)taken;
    }
}
