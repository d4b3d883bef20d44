/* Gives a shot's files their final names. The shot counts as finished once its record says so, and
 * until then its checkpoints and its spool stay. */
#ifndef ISOFD_COORDINATOR_STORE_FINISH_H
#define ISOFD_COORDINATOR_STORE_FINISH_H

#include "coordinator/store/shot_files.h"

/* Makes the ShotFiles whole and records that, or else records the fault. A BackgroundWork. */
MUST_CHECK Status finish_shot(void *context, Error *error);

/* Writes all of a shot from its finished traces: SinkGathers.put. */
MUST_CHECK Status finish_gather(Sink *sink, int64_t id, const float *traces, const TeamWork *work,
                                Error *error);
/* The same for its share of the images: SinkGathers.put_share. */
MUST_CHECK Status finish_share(Sink *sink, int64_t id, const ShotShare *share, const TeamWork *work,
                               Error *error);

#endif
