/* A nearly constant Q, from two relaxation mechanisms and a plain damping in the compliance:
 *
 *     c(w) p_tt / v_inf^2 = laplacian(p),   c(w) = 1 + g / (i w) + sum of a_l / (1 + i w / w_l)
 *
 * The rates w_l are the run's. The strengths a_l and g are quadratic in a cell's q = 1 / Q, so all
 * that attenuation adds to a step is local to the cell. kernels/relaxation.h computes it. */
#ifndef ISOFD_PROTO_ATTENUATION_H
#define ISOFD_PROTO_ATTENUATION_H

#include "proto/domain.h"

enum {
    MECHANISMS = 2,
    DAMPING = MECHANISMS,      /* the index of g among the strengths */
    LEVEL_BEFORE = MECHANISMS, /* the relaxation field after those of the mechanisms */
    RELAXATION_FIELDS = MECHANISMS + 1,
    LEAST_Q = 2,
    LEAST_ACCURATE_Q = 10,
    SPEED_FACTOR_TERMS = 10
};

/* For one step. A strength, a_l b_l or g dt / 2, is q (linear + q square). */
typedef struct {
    float gain[MECHANISMS], decay[MECHANISMS]; /* b_l = x / (1 + x) for x = w_l dt / 2; 1 - 2 b_l */
    float linear[MECHANISMS + 1], square[MECHANISMS + 1];
} Relaxation;

/* What turns a cell's (v dt / h)^2 into its m, as a polynomial in q, in Newton's form. */
typedef struct {
    double nodes[SPEED_FACTOR_TERMS], terms[SPEED_FACTOR_TERMS];
} SpeedFactor;

/* The lowest frequency at which Q holds, where `top_hz` is the highest. */
double attenuation_lowest_hz(double top_hz);

/* v_inf, which limits dt, over the phase velocity at `reference_hz`. */
double attenuation_speedup(double q, double reference_hz, double top_hz);

/* These two are all zero for a domain without Q. */
Relaxation attenuation_relaxation(const Domain *domain);
SpeedFactor attenuation_fit_speed_factor(const Domain *domain);

static inline double attenuation_speed_factor(const SpeedFactor *factor, double q) {
    double sum = factor->terms[SPEED_FACTOR_TERMS - 1];
    for (int i = SPEED_FACTOR_TERMS - 2; i >= 0; i--)
        sum = sum * (q - factor->nodes[i]) + factor->terms[i];
    return sum;
}

#endif
