/* The reader of each format. Each is given a VolumeFile that is open on spec->path, and fills in
 * the rest. To add a format, write one and list it in volume_file.c. */
#ifndef ISOFD_COORDINATOR_FORMATS_READERS_H
#define ISOFD_COORDINATOR_FORMATS_READERS_H

#include "coordinator/formats/volume_file.h"

MUST_CHECK Status arrays_open_raw(VolumeFile *file, const Triple *shape, Error *error);
MUST_CHECK Status arrays_open_npy(VolumeFile *file, const Triple *shape, Error *error);
MUST_CHECK Status cube_open_segy(VolumeFile *file, const Triple *shape, Error *error);
MUST_CHECK Status cube_open_su(VolumeFile *file, const Triple *shape, Error *error);
MUST_CHECK Status rsf_open(VolumeFile *file, const Triple *shape, Error *error);
MUST_CHECK Status hdf5_open(VolumeFile *file, const Triple *shape, Error *error);

/* Whether a file that starts with these bytes seems to be of that format. */
bool hdf5_recognise(const unsigned char *start, int64_t size);
bool rsf_recognise(const unsigned char *start, int64_t size);

/* Sets the shape and the order from the `rank` lengths of a plain array and the letters of its
 * axes, both slowest first. */
MUST_CHECK Status arrays_set_axes(VolumeFile *file, int rank, const int64_t *lengths,
                                  const char *axes, Error *error);

/* The same from a shape in the settings, which is by axis. */
MUST_CHECK Status arrays_set_shape(VolumeFile *file, const Triple *shape, const char *axes,
                                   Error *error);

#endif
