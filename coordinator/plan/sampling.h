/* How finely the grid samples the shortest wavelength. */
#ifndef ISOFD_COORDINATOR_PLAN_SAMPLING_H
#define ISOFD_COORDINATOR_PLAN_SAMPLING_H

#include "coordinator/model/model.h"
#include "coordinator/signal/wavelet.h"

/* At the slowest velocity, the wavelet's highest frequency and the widest spacing. */
double sampling_points_per_wavelength(const Model *model, const Wavelet *wavelet);

/* The points per wavelength at which the stencil of `order` slows a wave by half a percent. */
double sampling_points_needed(int order);

/* Warns, with the spacing and the frequency that would do, when the grid is too coarse for Taylor's
 * weights. `estimate` tells the traces' error. Returns whether it warned. */
bool sampling_advise(const Model *model, const Wavelet *wavelet, int order, const char *estimate);

/* A positive `value`, rounded down to that many significant digits. */
double sampling_round_down(double value, int digits);

#endif
