#include "proto/signal/window.h"

#include <math.h>

Kaiser window_kaiser(double shape) {
    /* I0(a) is the sum over k of (a^2 / 4)^k / k!^2. */
    Kaiser kaiser = {.terms = {1}, .count = 1};
    double sum = 1;
    for (int k = 1; k < KAISER_MOST_TERMS && kaiser.terms[k - 1] > 1e-10 * sum; k++) {
        kaiser.terms[k] = kaiser.terms[k - 1] * (shape * shape / (4.0 * k * k));
        sum += kaiser.terms[k];
        kaiser.count++;
    }
    double scale = 1 / sum;
    for (int k = 0; k < kaiser.count; k++)
        kaiser.terms[k] *= scale;
    return kaiser;
}

double window_kaiser_at(const Kaiser *kaiser, double x) {
    double inside = 1 - x * x, sum = 0;
    if (inside < 0)
        return 0;
    for (int k = kaiser->count - 1; k >= 0; k--)
        sum = sum * inside + kaiser->terms[k];
    return sum;
}

double window_fade(double x) {
    const double steepness = 2.6;
    if (x <= 0 || x >= 1)
        return x <= 0 ? 1 : 0;
    return 0.5 - 0.5 * erf(steepness * (2 * x - 1)) / erf(steepness);
}
