/* The filter of band_limit.h, from a file's nodes to the grid's. */
#ifndef ISOFD_COORDINATOR_MODEL_LOW_PASS_H
#define ISOFD_COORDINATOR_MODEL_LOW_PASS_H

#include "coordinator/model/regrid.h"

/* What is filtered of each value x, and what becomes of the result F. */
typedef enum {
    PASS_INVERSE_SQUARE,   /* out = F[1 / x^2] */
    PASS_INVERSE_ROOT,     /* out = F[1 / sqrt(x)] */
    PASS_DIVIDE_BY_INVERSE /* out /= F[1 / x], which is kept above half the least 1 / x */
} LowPassKind;

/* `out` is an unsealed volume on the run's grid. Edge values go on past the grid, and a free
 * surface mirrors what is under it. The outermost nodes are not filtered across their edge, since
 * the absorbing layers repeat them without end. Each thread needs a few megabytes. The result does
 * not depend on how many there are. */
MUST_CHECK Status low_pass_apply(const Regrid *regrid, bool has_free_surface, LowPassKind kind,
                                 const Volume *source, Volume *out, Error *error);

#endif
