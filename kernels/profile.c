#include "kernels/profile.h"

#include <math.h>

/* A coordinate is stretched by 1 + sigma / (alpha + i omega). Over one step, the convolution that
 * this implies is memory = decay memory + gain input.
 *
 * sigma rises with the square of the depth. Its peak gives a nominal reflection of
 * 10^-(4 + width / 4), far below the usual 1e-4, because a wave that meets the layer at an angle
 * is damped by only the cosine of that. alpha keeps the slowest waves from lingering. */
void profile_fill(const Domain *domain, Zone zone, float *decay, float *gain) {
    int axis = zone.axis;
    Box window = domain_window(domain);
    double width = domain->layer_width;
    double log_reflection = (4 + width / 4) * M_LN10;
    double peak = 3 * domain->fastest_m_s * log_reflection / (2 * width * domain->spacing_m[axis]);

    for (int64_t cell = zone.box.lo[axis]; cell < zone.box.hi[axis]; cell++) {
        int64_t depth = max_i64(window.lo[axis] - cell, cell + 1 - window.hi[axis]);
        double kept = 0, taken = 0;
        if (depth > 0 && depth <= domain->layer_width) {
            double fraction = (double)depth / width;
            double sigma = peak * fraction * fraction;
            double alpha = M_PI * domain->frequency_hz * (1 - fraction);
            kept = exp(-(sigma + alpha) * domain->dt_s);
            taken = sigma / (sigma + alpha) * (kept - 1);
        }
        *decay++ = (float)kept;
        *gain++ = (float)taken;
    }
}
