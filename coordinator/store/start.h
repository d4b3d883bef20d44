/* The moment at which a run takes a results folder over from the one before. */
#ifndef ISOFD_COORDINATOR_STORE_START_H
#define ISOFD_COORDINATOR_STORE_START_H

#include "coordinator/store/folder.h"

/* Writes plan.json, and removes the results that are not kept. It does so once, and for later
 * passes too. store_open calls it unless that would remove results; the sink then does, once
 * workers have their memory and are stepping. Call it from the event loop. */
MUST_CHECK Status store_start(Store *store, Error *error);

#endif
