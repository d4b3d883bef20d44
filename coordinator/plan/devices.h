/* Which of a machine's devices a coordinator takes. */
#ifndef ISOFD_COORDINATOR_PLAN_DEVICES_H
#define ISOFD_COORDINATOR_PLAN_DEVICES_H

#include "config/settings.h"

/* This coordinator among those that mpirun or srun started; a lone one is 0 of 1. */
typedef struct {
    int rank, ranks;
    int host_ranks;          /* on this machine, which share its memory */
    int core_ranks;          /* of those, the ones that may use the same cores */
    int gpu_rank, gpu_ranks; /* and the ones that see the same GPUs */
} Peers;

#define LONE_PEER ((Peers){.ranks = 1, .host_ranks = 1, .core_ranks = 1, .gpu_ranks = 1})

typedef struct {
    DeviceList devices;
    Peers peers;
} Machine;

/* The device with that Device.index. */
static inline const Device *machine_device(const Machine *machine, int index) {
    return index < 0 ? &machine->devices.cpu : &machine->devices.gpus[index];
}

/* The GPUs that this coordinator's workers take, or the CPU alone. */
typedef struct {
    BackendKind backend;          /* BACKEND_CPU or BACKEND_CUDA */
    int32_t indices[MAX_DEVICES]; /* Device.index */
    int count;
    int coordinators; /* that use each of them */
    char reason[400]; /* why the back end is the CPU, when the run file left that open */
    uint64_t usable;  /* bit i is set for each GPU that the coordinators which see it share out */
    char left_out[MAX_DEVICES][192]; /* by Device.index: why no worker is put on it, or empty */
} DeviceShare;

MUST_CHECK Status devices_choose(const Settings *settings, const Machine *machine,
                                 DeviceShare *share, Error *error);

/* Shares out `share->usable` again, among the coordinators that see those GPUs. */
void devices_share_out(const Peers *peers, DeviceShare *share);

/* Logs why each GPU is left out. */
void devices_tell_of_left_out(const Machine *machine, const DeviceShare *share);

#endif
