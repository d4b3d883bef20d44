#include "tests/support/reference.h"

#include "tests/support/scratch.h"

#include <math.h>

/* The derivatives at 0 of the Lagrange polynomials through the nodes -radius..radius. */
static void find_weights(Reference *reference) {
    int radius = domain_radius(&reference->domain);
    for (int node = 0; node <= radius; node++) {
        double value = 1, slope = 0, curve = 0; /* of the product so far */
        for (int other = -radius; other <= radius; other++) {
            if (other == node)
                continue;
            curve = (2 * slope - other * curve) / (node - other);
            slope = (value - other * slope) / (node - other);
            value = -other * value / (node - other);
        }
        reference->first[node] = slope;
        reference->second[node] = curve;
    }
}

Reference *reference_create(const Domain *domain) {
    Reference *reference = scratch_alloc(1, sizeof *reference);
    Box all = domain_box(domain);
    reference->domain = *domain;
    reference->cells = box_cells(all);
    double *volumes = scratch_alloc((4 + 2 * AXES) * reference->cells, sizeof(double));
    reference->speed = volumes;
    reference->potential = volumes + reference->cells;
    reference->current = volumes + 2 * reference->cells;
    reference->previous = volumes + 3 * reference->cells;
    for (int axis = 0; axis < AXES; axis++) {
        reference->shape[axis] = all.hi[axis];
        reference->psi[axis] = volumes + (4 + axis) * reference->cells;
        reference->zeta[axis] = volumes + (4 + AXES + axis) * reference->cells;
        reference->decay[axis] = scratch_alloc(all.hi[axis], sizeof(double));
        reference->gain[axis] = scratch_alloc(all.hi[axis], sizeof(double));
    }
    find_weights(reference);
    return reference;
}

void reference_destroy(Reference *reference) {
    scratch_free(reference->speed);
}

/* What a volume is taken to be outside the domain. */
typedef enum { OUTSIDE_ZERO, OUTSIDE_FIELD, OUTSIDE_EDGE } Outside;

/* A volume along one axis, seen from one of its cells. */
typedef struct {
    const double *start;
    int64_t stride, length, at;
    bool is_odd, is_clamped;
} ReferenceLine;

static int64_t stride_of(const Reference *reference, int axis) {
    return reference_index(reference, axis == AXIS_X, axis == AXIS_Y, axis == AXIS_Z);
}

static int64_t coordinate(const Reference *reference, int64_t cell, int axis) {
    return cell / stride_of(reference, axis) % reference->shape[axis];
}

static double line_value(const ReferenceLine *line, int64_t offset) {
    int64_t at = line->at + offset;
    if (line->is_clamped)
        at = clamp_i64(at, 0, line->length - 1);
    double sign = line->is_odd && at < 0 ? -1 : 1;
    if (sign < 0)
        at = -at;
    return at >= 0 && at < line->length ? sign * line->start[at * line->stride] : 0;
}

/* The first or second derivative along an axis, with the x spacing as the unit of length. */
static double derivative(const Reference *reference, int degree, const double *volume,
                         Outside outside, int64_t cell, int axis) {
    const Domain *domain = &reference->domain;
    int64_t at = coordinate(reference, cell, axis), stride = stride_of(reference, axis);
    ReferenceLine line = {volume + cell - at * stride,
                          stride,
                          reference->shape[axis],
                          at,
                          .is_odd =
                              outside == OUTSIDE_FIELD && axis == AXIS_Z && domain->free_surface,
                          .is_clamped = outside == OUTSIDE_EDGE};
    double sum = degree == 2 ? reference->second[0] * volume[cell] : 0;
    for (int d = 1; d <= domain_radius(domain); d++) {
        double after = line_value(&line, d), before = line_value(&line, -d);
        sum += degree == 2 ? reference->second[d] * (after + before)
                           : reference->first[d] * (after - before);
    }
    double ratio = domain->spacing_m[AXIS_X] / domain->spacing_m[axis];
    return degree == 2 ? sum * ratio * ratio : sum * ratio;
}

static double laplacian(const Reference *reference, const double *volume, Outside outside,
                        int64_t cell) {
    double sum = 0;
    for (int axis = 0; axis < AXES; axis++)
        if (domain_has_axis(&reference->domain, axis))
            sum += derivative(reference, 2, volume, outside, cell, axis);
    return sum;
}

/* The node of the window that gives a cell its medium. */
static int64_t nearest_node(const Reference *reference, int64_t cell) {
    Box window = domain_window(&reference->domain);
    int64_t node = 0;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t at = coordinate(reference, cell, axis) - window.lo[axis];
        node = node * box_length(window, axis) + clamp_i64(at, 0, box_length(window, axis) - 1);
    }
    return node;
}

void reference_set_medium(Reference *reference, const float *velocity_m_s, const float *density) {
    const Domain *domain = &reference->domain;
    double *b = scratch_alloc(reference->cells, sizeof *b);
    for (int64_t cell = 0; cell < reference->cells; cell++) {
        int64_t node = nearest_node(reference, cell);
        bool on_surface = domain->free_surface && coordinate(reference, cell, AXIS_Z) == 0;
        double courant = velocity_m_s[node] * domain->dt_s / domain->spacing_m[AXIS_X];
        reference->speed[cell] = on_surface ? 0 : courant * courant;
        b[cell] = density ? 1 / sqrt((double)density[node]) : 1;
    }
    for (int64_t cell = 0; density && cell < reference->cells; cell++)
        reference->potential[cell] = laplacian(reference, b, OUTSIDE_EDGE, cell) / b[cell];
    scratch_free(b);
}

void reference_absorb(Reference *reference, double *target, double sign) {
    const double *u = reference->current;
    for (int axis = 0; axis < AXES && reference->domain.layer_width > 0; axis++) {
        if (!domain_has_axis(&reference->domain, axis))
            continue;
        double *psi = reference->psi[axis], *zeta = reference->zeta[axis];
        const double *decay = reference->decay[axis], *gain = reference->gain[axis];
        for (int64_t cell = 0; cell < reference->cells; cell++) {
            int64_t at = coordinate(reference, cell, axis);
            psi[cell] = decay[at] * psi[cell] +
                        gain[at] * derivative(reference, 1, u, OUTSIDE_FIELD, cell, axis);
        }
        for (int64_t cell = 0; cell < reference->cells; cell++) {
            int64_t at = coordinate(reference, cell, axis);
            double slope = derivative(reference, 1, psi, OUTSIDE_ZERO, cell, axis);
            double curve = derivative(reference, 2, u, OUTSIDE_FIELD, cell, axis);
            zeta[cell] = decay[at] * zeta[cell] + gain[at] * (curve + slope);
            target[cell] += sign * reference->speed[cell] * (slope + zeta[cell]);
        }
    }
}

void reference_advance(Reference *reference) {
    double *u = reference->current, *next = reference->previous;
    for (int64_t cell = 0; cell < reference->cells; cell++) {
        double force =
            laplacian(reference, u, OUTSIDE_FIELD, cell) - reference->potential[cell] * u[cell];
        next[cell] = 2 * u[cell] - reference->previous[cell] + reference->speed[cell] * force;
    }
    reference->previous = u;
    reference->current = next;
}

void reference_step(Reference *reference) {
    reference_absorb(reference, reference->previous, -1);
    reference_advance(reference);
}
