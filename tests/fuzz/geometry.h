/* Shared by the targets for geometries: each input is read, described and exported. */
#ifndef ISOFD_TESTS_FUZZ_GEOMETRY_H
#define ISOFD_TESTS_FUZZ_GEOMETRY_H

#include "coordinator/formats/geometry/description.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void check_shots(const Geometry *geometry) {
    int64_t traces = 0;
    for (int64_t i = 0; i < geometry->shot_count; i++) {
        const GeometryShot *shot = &geometry->shots[i];
        if (shot->first != traces || shot->count < 1 || shot->count > geometry->most_traces ||
            !isfinite(shot->source_m[AXIS_Z]))
            abort();
        traces += shot->count;
    }
    if (traces == 0 || traces != geometry->trace_count)
        abort();
}

static void use_geometry(const Geometry *geometry) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    Error error;
    check_shots(geometry);
    if (geometry_is_prestack(geometry) &&
        geometry_describe(geometry, stream, &error) != STATUS_OK &&
        geometry->files[0].format != GEOMETRY_TABLE)
        abort();
    if (geometry_export(geometry, &geometry->shot_count, 1, true, stream, &error) != STATUS_OK &&
        error.status != STATUS_INPUT)
        abort();
    fclose(stream);
    free(text);
}

static void read_geometry_at(const char *path, GeometryFormat format, int dimensions) {
    PointsItem file = {.kind = POINTS_FILE, .path = path};
    GeometrySpec spec = {.files = {&file, 1}, .format = format};
    Geometry geometry;
    Error error;
    if (geometry_read(&spec, dimensions, &geometry, &error) == STATUS_OK)
        use_geometry(&geometry);
    geometry_destroy(&geometry);
}

/* The file is `blanks` spaces and then the bytes. */
static inline void read_geometry(GeometryFormat format, int blanks, const uint8_t *bytes,
                                 size_t size) {
    int fd = memfd_create("geometry", 0);
    if (fd < 0 || dprintf(fd, "%*s", blanks, "") != blanks ||
        write(fd, bytes, size) != (ssize_t)size)
        abort();
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    read_geometry_at(path, size % 4 == 3 ? GEOMETRY_AUTO : format, size % 3 ? 0 : 2);
    close(fd);
}

#endif
