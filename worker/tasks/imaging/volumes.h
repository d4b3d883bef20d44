/* Between the device's volumes, which cover a snapshot's box, and the user's, which cover a window
 * of the model: the perturbation on its way in, and a shot's share of the images on its way out. */
#ifndef ISOFD_WORKER_TASKS_IMAGING_VOLUMES_H
#define ISOFD_WORKER_TASKS_IMAGING_VOLUMES_H

#include "worker/tasks/imaging/memory.h"

/* In these, `shot` is of the batch and `place` is among the volumes on the device. */
ImageSums volumes_sums(const ImagingRun *run, int64_t place);

/* Fills volumes_sums().image with the strength by which a snapshot scatters. */
MUST_CHECK Status volumes_load_strength(const ImagingRun *run, int64_t shot, int64_t place,
                                        Error *error);

/* Writes this member's planes of the share. `*overflows` is set if a value is not finite. */
MUST_CHECK Status volumes_write_share(const ImagingRun *run, int64_t shot, int64_t place,
                                      double gain, bool *overflows, Error *error);

#endif
