#include "proto/attenuation.h"

#include <complex.h>
#include <math.h>

/* A minimax fit for Q from 20 to 200, with frequencies in units of a Ricker wavelet's peak. */
static const double BAND_LOW = 0.125, BAND_TOP = 2.5;
static const double RATES[MECHANISMS] = {0.3464, 2.4818};
static const double LINEAR[MECHANISMS + 1] = {1.1931, 1.5897, 0.0687};
static const double SQUARE_OVER_LINEAR[MECHANISMS + 1] = {2.5544, 0.5665, 3.5425};

double attenuation_lowest_hz(double top_hz) {
    return top_hz * BAND_LOW / BAND_TOP;
}

static double strength(int term, double q) {
    return q * LINEAR[term] * (1 + q * SQUARE_OVER_LINEAR[term]);
}

/* A constant Q makes the phase velocity go as the frequency to the power atan(q) / pi. */
double attenuation_speedup(double q, double reference_hz, double top_hz) {
    double complex compliance = 1 - I * strength(DAMPING, q);
    for (int l = 0; l < MECHANISMS; l++)
        compliance += strength(l, q) / (1 + I / RATES[l]);
    return pow(top_hz / BAND_TOP / reference_hz, atan(q) / M_PI) * creal(csqrt(compliance));
}

/* Half the phase of a step at the unit frequency, as the trapezoidal rule sees it in a wave that
 * the dispersion correction has warped. That keeps the phase velocity there whatever dt is. */
static double half_step(const Domain *domain) {
    double sine = fmin(M_PI * domain->q_top_hz / BAND_TOP * domain->dt_s, 0.5);
    return sine / sqrt(1 - sine * sine);
}

/* What a strength is multiplied by in a step. */
static double step_weight(const Domain *domain, int term) {
    if (term == DAMPING)
        return half_step(domain);
    double x = RATES[term] * half_step(domain);
    return x / (1 + x);
}

Relaxation attenuation_relaxation(const Domain *domain) {
    Relaxation relaxation = {0};
    for (int term = 0; term <= DAMPING && domain_has_q(domain); term++) {
        double weight = step_weight(domain, term);
        relaxation.linear[term] = (float)(weight * LINEAR[term]);
        relaxation.square[term] = (float)(weight * LINEAR[term] * SQUARE_OVER_LINEAR[term]);
        if (term < MECHANISMS) {
            relaxation.gain[term] = (float)weight;
            relaxation.decay[term] = 1 - 2 * relaxation.gain[term];
        }
    }
    return relaxation;
}

static double exact_speed_factor(const Domain *domain, double q) {
    double speedup = attenuation_speedup(q, domain->q_frequency_hz, domain->q_top_hz), inertia = 1;
    for (int term = 0; term <= DAMPING; term++)
        inertia += strength(term, q) * step_weight(domain, term);
    return speedup * speedup / inertia;
}

/* Interpolates at Chebyshev's points, since a power and a complex root for every cell would take
 * longer than a hundred steps. The first point is q = 0, where the factor is then exactly 1. */
SpeedFactor attenuation_fit_speed_factor(const Domain *domain) {
    SpeedFactor factor = {0};
    for (int i = 0; i < SPEED_FACTOR_TERMS && domain_has_q(domain); i++) {
        double q = factor.nodes[i] = (1 - cos(M_PI * i / (SPEED_FACTOR_TERMS - 1))) / (2 * LEAST_Q);
        factor.terms[i] = exact_speed_factor(domain, q);
        for (int k = 0; k < i; k++)
            factor.terms[i] = (factor.terms[i] - factor.terms[k]) / (q - factor.nodes[k]);
    }
    return factor;
}
