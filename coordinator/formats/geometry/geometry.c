#include "coordinator/formats/geometry/geometry.h"

#include <math.h>
#include <stdlib.h>

void geometry_destroy(Geometry *geometry) {
    free(geometry->shots);
    free(geometry->traces);
    for (int64_t i = 0; i < geometry->file_count; i++)
        free(geometry->files[i].own_path);
    free(geometry->files);
    notes_destroy(&geometry->notes);
    *geometry = (Geometry){0};
}

const char *geometry_format_name(GeometryFormat format) {
    static const char *const NAMES[] = {[GEOMETRY_SEGY] = "SEG-Y",
                                        [GEOMETRY_SU] = "SU",
                                        [GEOMETRY_SPS] = "SPS",
                                        [GEOMETRY_TABLE] = "a table",
                                        [GEOMETRY_RESULTS] = "a results folder"};
    return NAMES[format];
}

const GeometryFile *geometry_file_at(const Geometry *geometry, int64_t place) {
    int64_t low = 0, high = geometry->file_count;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(geometry->files[middle].places_before < place ? &low : &high) = middle;
    }
    return &geometry->files[low];
}

Where geometry_where(const Geometry *geometry, int64_t place) {
    if (geometry->file_count == 0)
        return (Where){geometry->list_path, (int)place, 0};
    const GeometryFile *file = geometry_file_at(geometry, place);
    bool has_lines = !geometry_format_has_samples(file->format);
    return (Where){file->path, has_lines ? (int)(place - file->places_before) : 0, 0};
}

static void include(Extent *extent, const double position_m[AXES]) {
    for (int axis = 0; axis < AXES; axis++) {
        if (position_m[axis] < extent->least_m[axis])
            extent->least_m[axis] = position_m[axis];
        if (position_m[axis] > extent->most_m[axis])
            extent->most_m[axis] = position_m[axis];
    }
}

Extent geometry_extent(const Geometry *geometry, int end) {
    Extent extent = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    bool are_all_dead = geometry->dead_count == geometry->trace_count;
    for (int64_t i = 0; end == END_SOURCE && i < geometry->shot_count; i++)
        include(&extent, geometry->shots[i].source_m);
    for (int64_t i = 0; end == END_RECEIVER && i < geometry->trace_count; i++)
        if (!geometry->traces[i].is_dead || are_all_dead)
            include(&extent, geometry->traces[i].receiver_m);
    return extent;
}
