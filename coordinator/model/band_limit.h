/* Band-limited sampling: a low-pass at the grid's Nyquist wavenumber, of what the scheme is linear
 * in. That is 1 / sqrt(rho), and 1 / v^2, or with density F[1 / (rho v^2)] / F[1 / rho]. A step
 * then reflects from where it is, wherever that is in a cell. */
#ifndef ISOFD_COORDINATOR_MODEL_BAND_LIMIT_H
#define ISOFD_COORDINATOR_MODEL_BAND_LIMIT_H

#include "coordinator/model/quantity.h"
#include "proto/signal/window.h"

enum { BAND_LIMIT_REACH = 4 }; /* cells on each side */

Kaiser band_limit_window(void);

/* The filter, not normalised, this many cells from its middle. */
double band_limit_kernel(const Kaiser *window, double cells);

/* The filter overshoots beside a step, and at salt would leave no velocity at all. This is how far
 * a value may rise: a little over the most that was filtered, but a velocity no higher than a
 * `max_velocity_m_s` that the model itself keeps to. That is 0 where there is none. */
float band_limit_cap(Quantity quantity, double most, double max_velocity_m_s);

/* Turns the filtered values of an unsealed volume into velocities or densities of at most `cap`,
 * and seals it. What the cap takes from a node goes to those around it. */
MUST_CHECK Status band_limit_finish(Volume *volume, const Grid *grid, Quantity quantity, float cap,
                                    Error *error);

#endif
