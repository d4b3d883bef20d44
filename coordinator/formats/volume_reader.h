/* Reading a volume file as columns: the values under one node (x, y), from the top down. They come
 * in batches, in the order in which the file stores them, whatever the order of its axes. */
#ifndef ISOFD_COORDINATOR_FORMATS_VOLUME_READER_H
#define ISOFD_COORDINATOR_FORMATS_VOLUME_READER_H

#include "coordinator/formats/volume_file.h"

typedef struct {
    const VolumeFile *file;
    double scale; /* on every value */
    int64_t depths, columns;
    /* The file is [columns / across][depths][across]; `across` is 1 when z is the fastest axis. */
    int64_t across;
    int64_t batch; /* the most columns in one read */
    char *bytes;
    float *band;
    float *values; /* room for one batch, for the caller's use */
} VolumeReader;

/* Each thread allocates for its own copy of a plan, and destroys it even if that fails. */
VolumeReader volume_reader_plan(const VolumeFile *file, double scale);
MUST_CHECK Status volume_reader_allocate(VolumeReader *reader, Error *error);
void volume_reader_destroy(VolumeReader *reader);

MUST_CHECK Status volume_reader_read(const VolumeReader *reader, int64_t first, int64_t count,
                                     float *values, Error *error);

#endif
