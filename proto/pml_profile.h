/* The damping profile of the absorbing layers. */
#ifndef ISOFD_PROTO_PML_PROFILE_H
#define ISOFD_PROTO_PML_PROFILE_H

#include "proto/domain.h"

/* Fills one value for each cell across `region`. Both are 0 outside the layer itself. */
void pml_profile_fill(const Domain *domain, PmlRegion region, float *decay, float *gain);

#endif
