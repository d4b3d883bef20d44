/* One reader for each format of geometry. Each takes all of the geometry's files. */
#ifndef ISOFD_COORDINATOR_FORMATS_GEOMETRY_READERS_H
#define ISOFD_COORDINATOR_FORMATS_GEOMETRY_READERS_H

#include "coordinator/formats/geometry/builder.h"

MUST_CHECK Status gather_headers_read(GeometryBuilder *builder, Error *error);
MUST_CHECK Status sps_read(GeometryBuilder *builder, Error *error);
MUST_CHECK Status trace_table_read(GeometryBuilder *builder, int dimensions, Error *error);

/* A results folder has a file for each of its finished shots. */
bool results_is_folder(const char *path);
MUST_CHECK Status results_list_shots(Geometry *geometry, Error *error);
MUST_CHECK Status results_read(GeometryBuilder *builder, int dimensions, Error *error);

/* The z of a point that lies `depth_m` below a surface at `elevation_m`, as the keys would have it.
 */
static inline double geometry_depth_m(const GeometrySpec *spec, int end, double depth_m,
                                      double elevation_m) {
    if (spec->has_depth[end])
        return spec->depth_m[end];
    return spec->elevations == ELEVATIONS_UP     ? depth_m + (spec->datum_m - elevation_m)
           : spec->elevations == ELEVATIONS_DOWN ? depth_m + elevation_m
                                                 : depth_m;
}

/* Says where z comes from, given the names of those two fields; `depth` may be NULL. */
static inline void geometry_name_depth(Geometry *geometry, int end, const char *depth,
                                       const char *elevation) {
    const GeometrySpec *spec = geometry->spec;
    char *text = geometry->origins[end][AXIS_Z];
    size_t size = sizeof geometry->origins[end][AXIS_Z];
    if (spec->elevations == ELEVATIONS_IGNORED)
        snprintf(text, size, "%s", depth ? depth : "no field");
    else if (spec->elevations == ELEVATIONS_DOWN)
        snprintf(text, size, "%s%s%s", depth ? depth : "", depth ? " plus " : "", elevation);
    else
        snprintf(text, size, "%s%sminus the elevation in %s%s", depth ? depth : "",
                 depth ? " " : "", elevation, spec->datum_m != 0 ? ", plus the datum" : "");
}

/* The metres in a unit of length, of which the file says that it has `by_file`. */
static inline double geometry_unit_m(const GeometrySpec *spec, double by_file) {
    return spec->unit == LENGTH_AUTO ? by_file : spec->unit == LENGTH_FT ? 0.3048 : 1;
}

#endif
