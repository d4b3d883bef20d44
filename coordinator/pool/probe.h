/* Learns of the machine's devices from a short-lived worker, so that the coordinator itself never
 * touches CUDA. */
#ifndef ISOFD_COORDINATOR_POOL_PROBE_H
#define ISOFD_COORDINATOR_POOL_PROBE_H

#include "proto/device.h"
#include "proto/error.h"

/* BACKEND_CPU leaves the GPUs untouched. When the look at the GPUs crashes or hangs, the list has
 * the CPU alone and says why in gpu_trouble. Fails, with STATUS_WORKER, only when no worker can
 * be run at all. */
MUST_CHECK Status probe_devices(BackendKind backend, DeviceList *list, Error *error);

#endif
