/* From a file's samples to a volume. */
#ifndef ISOFD_COORDINATOR_MODEL_LOAD_H
#define ISOFD_COORDINATOR_MODEL_LOAD_H

#include "coordinator/formats/volume_file.h"
#include "coordinator/model/volume.h"

/* Reads the whole file into a new volume on the file's own shape, flipped and converted,
 * on several threads. Beyond the volume it needs little memory. */
MUST_CHECK Status load_volume(const VolumeFile *file, Unit unit, const char *name, Volume *volume,
                              Error *error);

/* Multiplies a loaded volume by the square root of a density file of its shape, as that is read.
 * The volume's range and hash no longer hold. */
MUST_CHECK Status load_times_root(const VolumeFile *file, Unit unit, Volume *volume, Error *error);

#endif
