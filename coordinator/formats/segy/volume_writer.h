/* Writes values on a grid as SEG-Y in depth, as cube.c reads a model: a trace for each column, the
 * inline along x and the crossline along y, and millimetres in the fields for microseconds. */
#ifndef ISOFD_COORDINATOR_FORMATS_SEGY_VOLUME_WRITER_H
#define ISOFD_COORDINATOR_FORMATS_SEGY_VOLUME_WRITER_H

#include "coordinator/grid/grid.h"
#include "proto/error.h"

/* Before a run: fails with STATUS_INPUT and a remedy where SEG-Y cannot hold the grid. */
MUST_CHECK Status segy_volume_check(const Grid *grid, Error *error);

/* `title` starts the text header. The caller syncs, closes and renames the file. */
MUST_CHECK Status segy_volume_write(int fd, const char *path, const Grid *grid, const char *title,
                                    const float *values, Error *error);

#endif
