/* The scheme in float64, written as plainly as it can be, for checking the kernels and whole runs.
 * It has its own stencil weights, and shares no arithmetic with the product. */
#ifndef ISOFD_TESTS_SUPPORT_REFERENCE_H
#define ISOFD_TESTS_SUPPORT_REFERENCE_H

#include "proto/domain.h"
#include "proto/taylor.h"

/* The volumes cover the whole domain, [x][y][z], and start as zero. The caller fills them in. */
typedef struct {
    Domain domain;
    int64_t shape[AXES], cells;
    double *current, *previous;       /* with density, the pressure over its root */
    double *speed;                    /* (v dt / h)^2, with h the x spacing */
    double *potential;                /* with density: h^2 laplacian(b) / b, b = density^-1/2 */
    double *psi[AXES], *zeta[AXES];   /* the memory fields of the layers across each axis */
    double *decay[AXES], *gain[AXES]; /* by cell along that axis; 0 outside the layers */
    double first[MAX_RADIUS + 1], second[MAX_RADIUS + 1]; /* weights at unit spacing */
} Reference;

/* In scratch memory. Only a test that makes many need destroy them. */
Reference *reference_create(const Domain *domain);
void reference_destroy(Reference *reference);

static inline int64_t reference_index(const Reference *reference, int64_t x, int64_t y, int64_t z) {
    return (x * reference->shape[AXIS_Y] + y) * reference->shape[AXIS_Z] + z;
}

/* Sets `speed` and `potential` from volumes over the window. `density` may be NULL. */
void reference_set_medium(Reference *reference, const float *velocity_m_s, const float *density);

/* One step with no source. Add a source's term to `current` afterwards. */
void reference_step(Reference *reference);

/* Its two halves: the layers' memory fields, with target += sign * their correction; and the plain
 * step, after which `current` is the new level. */
void reference_absorb(Reference *reference, double *target, double sign);
void reference_advance(Reference *reference);

#endif
