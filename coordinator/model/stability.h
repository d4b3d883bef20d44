/* What the scheme can hold: the longest time step, and the sharpest density contrast. */
#ifndef ISOFD_COORDINATOR_MODEL_STABILITY_H
#define ISOFD_COORDINATOR_MODEL_STABILITY_H

#include "coordinator/model/volume.h"

/* The exact limit on dt for a uniform medium of this velocity. */
double stability_uniform_dt_s(const Grid *grid, const StencilWeights *weights, double velocity_m_s);

/* A dt up to which steps are stable with this density. It is a bound: the true limit may be a few
 * percent longer. For any other velocity it is at least `least_factor` times the uniform limit. */
MUST_CHECK Status stability_density_dt_s(const Grid *grid, const StencilWeights *weights,
                                         const Volume *velocity, const Volume *density,
                                         double *dt_s, double *least_factor, Error *error);

/* The largest ratio allowed between the densities of two nodes in one stencil. */
double stability_max_contrast(const StencilWeights *weights);

/* Refuses a density with a sharper contrast, which may grow at any dt, naming its nodes. */
MUST_CHECK Status stability_check_contrast(const Grid *grid, const StencilWeights *weights,
                                           const Volume *density, Error *error);

#endif
