/* Learns of the machine's devices from a short-lived worker, so that the coordinator itself never
 * touches CUDA. */
#ifndef ISOFD_COORDINATOR_POOL_PROBE_H
#define ISOFD_COORDINATOR_POOL_PROBE_H

#include "config/settings.h"

enum { PROBE_PATIENCE_S = 60 }; /* a driver that is not kept loaded takes seconds to wake a GPU */

/* Looks at the CPU and at the GPUs that the settings allow: at all if they are NULL. A GPU whose
 * probe crashes or hangs is listed with that trouble. When all do, the list has the CPU alone and
 * says why in gpu_trouble. Fails, with STATUS_WORKER, only when no worker can be run at all. */
MUST_CHECK Status probe_devices(const Settings *settings, DeviceList *list, Error *error);

/* The same for a set of GPUs, giving up on one that hangs after `patience_s`. */
MUST_CHECK Status probe_gpus(uint64_t gpus, double patience_s, DeviceList *list, Error *error);

#endif
