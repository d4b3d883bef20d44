/* Hides from CUDA the GPUs that this process will not use. The driver starts every GPU that it
 * shows, so each would cost time, and one that hangs would hang the process.
 *
 * A set of GPUs has bit i for Device.index i, which counts those that the user left visible. */
#ifndef ISOFD_WORKER_VISIBLE_GPUS_H
#define ISOFD_WORKER_VISIBLE_GPUS_H

#include "proto/device.h"

/* Sets CUDA_VISIBLE_DEVICES. Call it once, before CUDA or any thread starts. */
void visible_gpus_keep(uint64_t gpus);

/* CUDA's number for a GPU of the set, from then on. */
static inline int visible_gpus_ordinal(uint64_t gpus, int index) {
    return __builtin_popcountll(gpus & ((UINT64_C(1) << index) - 1));
}

/* Renumbers a list that CUDA made from then on by Device.index. */
void visible_gpus_renumber(uint64_t gpus, DeviceList *list);

#endif
