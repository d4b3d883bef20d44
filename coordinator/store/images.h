/* Adds up the shares of a results folder's shots, in their order, into its images. */
#ifndef ISOFD_COORDINATOR_STORE_IMAGES_H
#define ISOFD_COORDINATOR_STORE_IMAGES_H

#include "coordinator/store/folder.h"
#include "coordinator/survey/observed.h"

/* Takes every finished shot of this job, whichever run did it. While another run still has shots to
 * do, it leaves the work to that one. It gives up, with no failure, once `stop` is asked. */
MUST_CHECK Status images_write(const Store *store, Observed *observed, const StopRequest *stop,
                               Error *error);

#endif
