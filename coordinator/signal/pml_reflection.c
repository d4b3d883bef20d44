/* At one frequency a memory field is m times its input, and a line of nodes across the layer obeys
 *
 *     (1 + m) (D2 u + D1 (m D1 u)) + K u = 0,
 *
 * where K is what D2 makes of the wave's angle t. Before the first node, u is the wave and its
 * reflection, e^(i t j) + (u[0] - 1) e^(-i t j). Past the last it is zero. */
#include "coordinator/signal/pml_reflection.h"

#include "proto/pml_profile.h"

#include <complex.h>
#include <string.h>

/* Undamped nodes, past the stencil's reach, over which its other solutions die away. */
enum { SPARE_NODES = 3, MOST_NODES = MAX_LAYER_WIDTH + MAX_RADIUS + SPARE_NODES };
enum { BAND = 2 * MAX_RADIUS };

PmlLine pml_line(const Domain *domain, int axis) {
    StencilWeights stencil = {domain->order, domain->weight_changes};
    PmlLine line = {dispersion_symbol(&stencil, axis), .dt_s = domain->dt_s,
                    .width = domain->layer_width};
    for (int d = 1; d <= line.symbol.radius; d++)
        line.slope[d] = taylor_first(domain->order, d);
    Box all = domain_box(domain);
    PmlRegion region = {axis, box_with(all, axis, domain_window(domain).hi[axis], all.hi[axis])};
    pml_profile_fill(domain, region, line.decay, line.gain);
    return line;
}

static double slope_at(const PmlLine *line, int d) {
    return d < 0 ? -line->slope[-d] : line->slope[d];
}

/* row[d] is the weight of the node d further on. So is memory[d] its m. */
static void fill_row(const PmlLine *line, const double complex *memory, double squared,
                     double complex *row) {
    int radius = line->symbol.radius;
    for (int d = 1; d <= radius; d++) {
        row[d] = row[-d] = line->symbol.weight[d];
        row[0] -= 2 * line->symbol.weight[d];
    }
    for (int d = -radius; d <= radius; d++)
        for (int e = -radius; memory[d] != 0 && e <= radius; e++)
            row[d + e] += memory[d] * (slope_at(line, d) * slope_at(line, e));
    for (int d = -2 * radius; d <= 2 * radius; d++)
        row[d] *= 1 + memory[0];
    row[0] += squared;
}

double pml_reflection(const PmlLine *line, double hz, double angle) {
    if (angle >= M_PI)
        return 1;
    int radius = line->symbol.radius, first = radius + SPARE_NODES, count = first + line->width;
    double complex padded[MOST_NODES + 2 * MAX_RADIUS] = {0}, *memory = padded + MAX_RADIUS;
    double complex turn = cexp(2 * M_PI * I * hz * line->dt_s);
    for (int i = 0; i < line->width; i++)
        memory[first + i] = line->gain[i] / (1 - line->decay[i] * turn);

    double complex rows[MOST_NODES][2 * BAND + 1], known[MOST_NODES] = {0};
    memset(rows, 0, (size_t)count * sizeof *rows);
    double squared = dispersion_squared(&line->symbol, angle);
    for (int j = 0; j < count; j++) {
        double complex *row = rows[j] + BAND;
        fill_row(line, memory + j, squared, row);
        for (int node = j - radius; node < 0; node++) {
            row[-j] += row[node - j] * cexp(-I * angle * node);
            known[j] -= row[node - j] * 2 * I * sin(angle * node);
        }
    }
    /* Eliminating from the wall inwards leaves one equation, for the first node. */
    for (int j = count - 1; j > 0; j--) {
        int lowest = j > 2 * radius ? j - 2 * radius : 0;
        double complex inverse = 1 / rows[j][BAND];
        for (int i = lowest; i < j; i++) {
            double complex factor = rows[i][BAND + j - i] * inverse;
            for (int node = lowest; node < j; node++)
                rows[i][BAND + node - i] -= factor * rows[j][BAND + node - j];
            known[i] -= factor * known[j];
        }
    }
    return fmin(cabs(known[0] / rows[0][BAND] - 1), 1);
}
