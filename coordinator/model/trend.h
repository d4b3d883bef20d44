/* Signs that a velocity file was read with its axes or its shape mixed up. */
#ifndef ISOFD_COORDINATOR_MODEL_TREND_H
#define ISOFD_COORDINATOR_MODEL_TREND_H

#include "coordinator/formats/volume_file.h"
#include "coordinator/model/volume.h"

/* Warns if it finds one. `grid` is the file's own. It looks at a few thousand nodes. */
void trend_check(const VolumeFile *file, const Volume *velocity, const Grid *grid,
                 ModelNotes *notes);

#endif
