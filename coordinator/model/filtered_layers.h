/* The filter of band_limit.h on flat layers, with every top at its exact depth. */
#ifndef ISOFD_COORDINATOR_MODEL_FILTERED_LAYERS_H
#define ISOFD_COORDINATOR_MODEL_FILTERED_LAYERS_H

#include "coordinator/model/quantity.h"
#include "coordinator/model/texture.h"

/* Layers, and the factor that takes their values to m/s or kg/m3. */
typedef struct {
    const VolumeSpec *spec;
    double scale;
} ScaledLayers;

/* Sets values[z] to what band_limit_finish takes. A velocity is weighted by `density`, unless its
 * spec is NULL. Past the grid the edge values go on, as in the absorbing layers, and a free surface
 * mirrors what is under it. */
void filtered_layers_fill(Quantity quantity, ScaledLayers layers, ScaledLayers density,
                          const Grid *grid, bool has_free_surface, float *values);

#endif
