#include "coordinator/plan/geometry_checks.h"

#include <inttypes.h>
#include <string.h>

static void hint_at_depth(const Geometry *geometry, int end, GeometryFormat format, Error *error) {
    const GeometrySpec *spec = geometry->spec;
    const char *noun = end == END_SOURCE ? "source" : "receiver";
    const char *key = settings_geometry_key(spec);
    char bytes[64] = "";
    if (geometry_format_has_headers(format))
        snprintf(bytes, sizeof bytes, "; %s.headers.%cz names another byte", key, "sg"[end]);
    if (spec->has_depth[end])
        error_write_hint(error, "change %s.%s_depth", key, noun);
    else if (format != GEOMETRY_TABLE && format != GEOMETRY_RESULTS &&
             spec->elevations == ELEVATIONS_UP &&
             geometry_extent(geometry, end).least_m[AXIS_Z] < 0)
        error_write_hint(error,
                         "if those elevations are really depths, set %s.elevations: down\n"
                         "  for land and a flat model, set %s.source_depth and "
                         "%s.receiver_depth, or %s.elevations: ignore\n"
                         "  for a model with topography, %s.datum is the elevation of its "
                         "z = 0",
                         key, key, key, key, key);
    else
        error_write_hint(error, "%s.%s_depth puts every %s at one depth%s", key, noun, noun, bytes);
}

static void hint_at_position(const Geometry *geometry, int end, int axis, GeometryFormat format,
                             Error *error) {
    const char *key = settings_geometry_key(geometry->spec);
    char bytes[120] = "", outside[64] = "";
    int64_t scalar = geometry->spec->headers.scalar_byte;
    if (geometry_format_has_headers(format))
        snprintf(bytes, sizeof bytes,
                 "\n  %s.headers.%c%c names another byte, and %s.headers.scalar "
                 "another than %" PRId64,
                 key, "sg"[end], axis_letter(axis), key,
                 scalar ? scalar : TRACE_COORDINATE_SCALAR.byte);
    if (end == END_RECEIVER)
        snprintf(outside, sizeof outside, ", or set %s.outside: dead to have zeros there", key);
    error_write_hint(error, "move the model with grid.origin%s%s", outside, bytes);
}

void geometry_checks_explain(const Geometry *geometry, int end, int64_t place, int axis,
                             Error *error) {
    if (geometry->file_count == 0)
        return;
    const GeometryFile *file = geometry_file_at(geometry, place);
    Extent extent = geometry_extent(geometry, end);
    char trace[40] = "";
    if (geometry_format_has_samples(file->format))
        snprintf(trace, sizeof trace, " of trace %" PRId64, place - file->places_before);
    size_t used = strlen(error->detail);
    snprintf(error->detail + used, sizeof error->detail - used,
             "%s%c%s is from %s; over all %ss it runs from %.12g to %.12g m", used ? "\n  " : "",
             axis_letter(axis), trace, geometry->origins[end][axis],
             end == END_SOURCE ? "source" : "receiver", extent.least_m[axis], extent.most_m[axis]);
    if (axis == AXIS_Z)
        hint_at_depth(geometry, end, file->format, error);
    else
        hint_at_position(geometry, end, axis, file->format, error);
}
