/* How a stencil slows waves, and the weights that slow a wavelet least. */
#ifndef ISOFD_COORDINATOR_SIGNAL_DISPERSION_H
#define ISOFD_COORDINATOR_SIGNAL_DISPERSION_H

#include "coordinator/signal/power.h"

/* To the shortest wavelength. No weights are fitted, and no grid is picked, for fewer. */
#define FEWEST_POINTS 2.3

/* One axis of a stencil, ready to be evaluated many times. */
typedef struct {
    int radius;
    double weight[MAX_RADIUS + 1];
} StencilSymbol;

StencilSymbol dispersion_symbol(const StencilWeights *stencil, int axis);

/* What the stencil makes of angle^2, for a wave of `angle` radians a cell. It stays level past pi,
 * where the grid cannot carry the wave. */
double dispersion_squared(const StencilSymbol *symbol, double angle);

/* Sets one axis's changes, for the least phase error of a wave with this spectrum that crosses a
 * cell in `cell_s`. Distance only scales that error, so they suit paths of any length. */
void dispersion_fit(const PowerSpectrum *power, double cell_s, int axis, StencilWeights *stencil);

#endif
