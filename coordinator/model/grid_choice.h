/* Settling the grid of a run, and the grid that each file lies on. */
#ifndef ISOFD_COORDINATOR_MODEL_GRID_CHOICE_H
#define ISOFD_COORDINATOR_MODEL_GRID_CHOICE_H

#include "coordinator/formats/volume_file.h"

/* The run's grid: from `grid` in the settings, and what that leaves out from the velocity file,
 * which may be NULL. */
MUST_CHECK Status grid_choice_of_run(const Settings *settings, const VolumeFile *velocity,
                                     Grid *grid, ModelNotes *notes, Error *error);

/* A file's grid, axis by axis: from the keys beside `file`, else from the file, else from the run's
 * grid. The notes tell which. `name` is "velocity" or "density". */
MUST_CHECK Status grid_choice_of_file(const VolumeFile *file, const Grid *run, const char *name,
                                      Grid *grid, ModelNotes *notes, Error *error);

#endif
