/* A volume in a file of any format: what the file says about itself, and where its samples lie. */
#ifndef ISOFD_COORDINATOR_FORMATS_VOLUME_FILE_H
#define ISOFD_COORDINATOR_FORMATS_VOLUME_FILE_H

#include "config/settings.h"
#include "coordinator/formats/samples.h"
#include "coordinator/grid/grid.h"
#include "coordinator/log/notes.h"

#include <jansson.h>

/* The inline or crossline numbers along one axis. */
typedef struct {
    int64_t first, step, count;
} LineNumbers;

static inline int64_t line_numbers_last(const LineNumbers *lines) {
    return lines->first + (lines->count - 1) * lines->step;
}

typedef struct {
    const VolumeSpec *spec;
    FileFormat format;
    int fd;                         /* of the samples */
    char data_path[MAX_PATH_BYTES]; /* spec->path, but for an RSF file with its samples apart */
    int64_t size;
    bool was_packed;  /* with gzip */
    json_t *datasets; /* the names of an HDF5 file's volumes; else NULL */
    Encoding encoding;
    int64_t data_offset;
    int64_t stack_count;        /* of volumes that follow each other; 0 for a file of one */
    int64_t trace_header_bytes; /* before each column; 0 for a plain array */

    /* The shape is always known once the file is open; the rest only where the flags say. */
    Grid grid;
    bool has_spacing[AXES], has_origin[AXES];
    bool has_shape; /* the file gave it, and not the settings */
    bool has_axes;  /* the format fixes which axis is which */
    Unit unit;      /* of the values, where the file names it */
    /* Why the spacing that the file seems to give on an axis was not taken; else empty. */
    char doubt[AXES][160];
    LineNumbers lines[2]; /* of a SEG-Y cube, along x and y; else counts of 0 */
    ModelNotes notes;

    int order[AXES];        /* the axes as stored, slowest first */
    bool is_reversed[AXES]; /* the values are stored from the last node to the first */
    int64_t *columns;       /* x * ny + y for each trace; NULL where `order` tells */
} VolumeFile;

/* Reads the headers. `shape` is the one to assume where the file has none, and may be unset.
 * The file borrows `spec`. A `dataset` of "" stands for the first. */
MUST_CHECK Status volume_file_open(const VolumeSpec *spec, const Triple *shape, VolumeFile **file,
                                   Error *error);
void volume_file_close(VolumeFile *file);

/* x * ny + y of the column that is `stored`-th in the file. */
static inline int64_t volume_file_column(const VolumeFile *file, int64_t stored) {
    const int64_t *shape = file->grid.shape;
    if (file->columns)
        return file->columns[stored];
    bool x_is_slower = file->order[file->order[0] == AXIS_Z] == AXIS_X;
    return x_is_slower ? stored : stored % shape[AXIS_X] * shape[AXIS_Y] + stored / shape[AXIS_X];
}

/* "segy" and "SEG-Y". */
const char *volume_file_format_key(const VolumeFile *file);
const char *volume_file_format_name(const VolumeFile *file);

#endif
