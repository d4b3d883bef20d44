/* A geometry for other programs: described as JSON, or written out whole. */
#ifndef ISOFD_COORDINATOR_FORMATS_GEOMETRY_DESCRIPTION_H
#define ISOFD_COORDINATOR_FORMATS_GEOMETRY_DESCRIPTION_H

#include "coordinator/formats/geometry/geometry.h"

/* Whether a SEG-Y or SU file is better described as gathers than as a model. */
bool geometry_is_prestack(const Geometry *geometry);

/* Prints one JSON object. */
MUST_CHECK Status geometry_describe(const Geometry *geometry, FILE *stream, Error *error);

/* Writes these shots in the stream that docs/geometry.md lays out. */
MUST_CHECK Status geometry_export(const Geometry *geometry, const int64_t *ids, int64_t count,
                                  bool with_samples, FILE *stream, Error *error);

#endif
