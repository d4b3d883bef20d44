/* gradient, image and illumination in a results folder: each an npy, perhaps a SEG-Y file, and a
 * sidecar that lists those as isofd's. They change only under the folder's lock. */
#ifndef ISOFD_COORDINATOR_STORE_IMAGE_FILES_H
#define ISOFD_COORDINATOR_STORE_IMAGE_FILES_H

#include "coordinator/store/folder.h"

/* Refuses (STATUS_INPUT) to replace a file that isofd did not write, or without --overwrite an
 * image whose shots' shares are gone. Adds the size of isofd's own to `*bytes`. */
MUST_CHECK Status image_files_examine(const Store *store, double *bytes, Error *error);

/* Removes those of earlier runs, whatever their task. */
MUST_CHECK Status image_files_remove(const Store *store, Error *error);

/* Replaces them with the sums over `shots`. `is_alone` says that no other run is writing any. */
MUST_CHECK Status image_files_write(const Store *store, const ShotList *shots, double misfit,
                                    const float *image, const float *illumination, bool is_alone,
                                    Error *error);

/* "gradient" or "image". */
const char *image_files_name(TaskKind kind);

#endif
