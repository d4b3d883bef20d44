/* What a worker keeps from one batch of imaging to the next, and such a batch under way. */
#ifndef ISOFD_WORKER_TASKS_IMAGING_MEMORY_H
#define ISOFD_WORKER_TASKS_IMAGING_MEMORY_H

#include "proto/imaging_layout.h"
#include "worker/tasks/batch_run.h"

/* Pinned pieces of host memory, all of one size. */
typedef struct {
    char **items;
    int64_t count, bytes;
} HostSlots;

/* Zeroed, it holds nothing. */
typedef struct {
    Block block; /* as an ImagingLayout has it */
    HostSlots snapshots, states;
    HostSlots planes; /* one, through which volumes go to and from the device */
    DeviceResampler *resampler;
    Points waiting; /* of the run whose turn it is not */
    ResultMemory recorded;
    SharedMapping perturbation;
} ImagingMemory;

typedef struct {
    BatchRun *batch;
    const ImagingHead *head;
    ImagingMemory *memory;
    ImagingLayout layout;
} ImagingRun;

static inline void *imaging_part(const ImagingRun *run, int64_t offset_bytes) {
    return (char *)run->memory->block.base + offset_bytes;
}

/* Makes room for the batch, maps its input, and loads its filter. The resampler's tables have their
 * transpose, and outlive what is in `memory`. */
MUST_CHECK Status imaging_run_start(BatchRun *batch, ImagingMemory *memory, ImagingRun *run,
                                    Error *error);

/* Lets go of the inputs' files alone, or of all but them. */
void imaging_memory_unmap(ImagingMemory *memory, const Member *member);
void imaging_memory_unload(ImagingMemory *memory, const Member *member);

#endif
