/* Sorts traces, which may come in any order, into a geometry's shots. */
#ifndef ISOFD_COORDINATOR_FORMATS_GEOMETRY_BUILDER_H
#define ISOFD_COORDINATOR_FORMATS_GEOMETRY_BUILDER_H

#include "coordinator/formats/geometry/geometry.h"

typedef struct {
    Geometry *geometry;
    int64_t places; /* of the files that have been read */
    int32_t *shot_of_trace;
    int64_t trace_capacity, shot_capacity;
    int32_t *by_source, *by_number; /* hash tables of shots, from 1 */
    int32_t last;                   /* the last trace's shot, from 1 */
    /* A shot whose number an earlier one has at another position, from 1; else 0. */
    int32_t namesake, earlier_namesake;
} GeometryBuilder;

/* A builder starts zeroed, but for a geometry that has no shots. */
void geometry_builder_destroy(GeometryBuilder *builder);

MUST_CHECK Status geometry_builder_reserve(GeometryBuilder *builder, int64_t more, Error *error);

/* A shot is told by its number and its source's position. */
MUST_CHECK Status geometry_builder_add(GeometryBuilder *builder, const GeometryShot *shot,
                                       GeometryTrace trace, Error *error);

/* Moves on to the next file, past one of so many traces or lines. */
MUST_CHECK Status geometry_builder_pass_file(GeometryBuilder *builder, GeometryFile *file,
                                             int64_t places, Error *error);

/* Puts the traces in the order of their shots. */
MUST_CHECK Status geometry_builder_finish(GeometryBuilder *builder, Error *error);

#endif
