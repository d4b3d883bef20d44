/* How a trace's energy is shared among frequencies. */
#ifndef ISOFD_COORDINATOR_SIGNAL_POWER_H
#define ISOFD_COORDINATOR_SIGNAL_POWER_H

#include "coordinator/signal/wavelet.h"

enum { POWER_BINS = 200 };

/* At the middles of equal bins from 0 to 1.6 times highest_hz. The shares sum to 1. */
typedef struct {
    double hz[POWER_BINS], share[POWER_BINS];
    double highest_hz;
} PowerSpectrum;

/* Far from a point source, which in 2D is a line and favours low frequencies. */
PowerSpectrum power_of_wavelet(const Wavelet *wavelet, int dimensions);

/* The highest frequency of a Ricker wavelet that has as much of its energy high up. Errors that
 * were measured with that one then hold for this. */
double power_like_ricker_hz(const PowerSpectrum *power);

#endif
