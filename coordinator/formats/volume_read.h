/* Reading a volume file as columns: the values under one node (x, y), from the top down. They come
 * in batches, in the order in which the file stores them, whatever the order of its axes. */
#ifndef ISOFD_COORDINATOR_FORMATS_VOLUME_READ_H
#define ISOFD_COORDINATOR_FORMATS_VOLUME_READ_H

#include "coordinator/formats/volume_file.h"
#include "coordinator/model/volume.h"

/* x * ny + y of the column that is `stored`-th in the file. */
int64_t columns_place(const VolumeFile *file, int64_t stored);

/* Reads the whole file into a new volume on the file's own shape, with each value times `scale`,
 * on several threads. Beyond the volume it needs little memory. */
MUST_CHECK Status columns_load(const VolumeFile *file, double scale, const char *name,
                               Volume *volume, Error *error);

/* Hands every value of the file to `visit`, in pieces, on this thread. */
typedef void ColumnVisitor(void *context, const float *values, int64_t count);
MUST_CHECK Status columns_visit(const VolumeFile *file, ColumnVisitor *visit, void *context,
                                Error *error);

#endif
