/* The unit of length of SPS files: H20 names it, and H201 gives the metres in it. */
#ifndef ISOFD_COORDINATOR_FORMATS_GEOMETRY_SPS_UNIT_H
#define ISOFD_COORDINATOR_FORMATS_GEOMETRY_SPS_UNIT_H

#include "coordinator/formats/geometry/sps_record.h"

/* What a header says of the unit of length. */
typedef struct {
    double metres; /* 0 where none does */
    Where where;
} UnitClaim;

typedef struct {
    UnitClaim by_name, by_factor;
    Where strange; /* a header that names a unit which is not known */
} SpsUnit;

/* Takes any H record. Refuses one that disagrees with an earlier one. */
MUST_CHECK Status sps_unit_read(SpsUnit *unit, SpsLine line, Error *error);

/* The metres in the unit; 1 where no header tells. */
MUST_CHECK Status sps_unit_settle(const SpsUnit *unit, double *metres, Error *error);

#endif
