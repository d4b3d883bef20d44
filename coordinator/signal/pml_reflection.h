/* What an absorbing layer reflects of a plane wave, in the scheme itself: both the echo from the
 * wall behind it, and what the grid makes of a steep profile. */
#ifndef ISOFD_COORDINATOR_SIGNAL_PML_REFLECTION_H
#define ISOFD_COORDINATOR_SIGNAL_PML_REFLECTION_H

#include "coordinator/signal/dispersion.h"
#include "proto/domain.h"

/* One axis's layer, ready to be evaluated many times. */
typedef struct {
    StencilSymbol symbol;
    double slope[MAX_RADIUS + 1], dt_s;
    int width;
    float decay[MAX_LAYER_WIDTH], gain[MAX_LAYER_WIDTH]; /* from the model outwards */
} PmlLine;

PmlLine pml_line(const Domain *domain, int axis);

/* The reflection coefficient's size, for a wave of `angle` radians a cell across the layer. */
double pml_reflection(const PmlLine *line, double hz, double angle);

#endif
