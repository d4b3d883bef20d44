/* From a shot's spooled time levels to the files of each of its components. */
#ifndef ISOFD_COORDINATOR_STORE_TRACE_FILES_H
#define ISOFD_COORDINATOR_STORE_TRACE_FILES_H

#include "coordinator/store/partial.h"
#include "coordinator/task/fingerprint.h"
#include "coordinator/task/shot.h"

#include <stdatomic.h>

/* Corrects, resamples and writes the traces into `folder`, in bounded memory on up to `threads`
 * threads. Each file is synced, and appears only once it is whole. It fails soon after `*cancel` is
 * set. */
MUST_CHECK Status traces_write(const Shot *shot, const Fingerprint *job, const Partial *spool,
                               const char *folder, int threads, const atomic_bool *cancel,
                               Error *error);

/* The same for traces that are finished already, [receiver][sample]. */
MUST_CHECK Status traces_write_finished(const Shot *shot, const Fingerprint *job,
                                        const float *traces, const char *folder, Error *error);

#endif
