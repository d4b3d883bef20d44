/* What a task needs to take derivatives: its inputs, and what each shot adds to its images. */
#ifndef ISOFD_COORDINATOR_TASK_IMAGING_H
#define ISOFD_COORDINATOR_TASK_IMAGING_H

#include "coordinator/plan/resources.h"
#include "coordinator/task/task.h"
#include "proto/imaging.h"

/* Recorded traces, [receiver][sample] at the task's sampling. It is the first member of a source's
 * own struct, and has either function. Both are called on the event loop. */
typedef struct RecordedData RecordedData;
struct RecordedData {
    /* Where in shared memory an item's traces lie. All of their samples count, unless there is a
     * `narrow`, which treats `windows` as `read` does. */
    SharedArray (*locate)(const RecordedData *data, const Task *task, int64_t item);
    void (*narrow)(const RecordedData *data, const Task *task, int64_t item, TraceWindow *windows);
    /* Reads an item's traces. `windows` come covering every sample, and it narrows them to what was
     * recorded. */
    MUST_CHECK Status (*read)(RecordedData *data, const Task *task, int64_t item, float *traces,
                              TraceWindow *windows, Error *error);
    /* Of each shot's data, for the fingerprint: 0 until they have been read. May be NULL. */
    const uint64_t *hashes;
};

/* It borrows all that it points to. */
struct Imaging {
    TaskKind kind;
    MisfitKind misfit;
    bool illuminates;
    bool is_repeated; /* the solver will likely run many more tasks like this one */
    SnapshotTiming snapshots;
    /* For TASK_BORN: float32 on the grid, in m/s. With `perturbation_stride_bytes`, each model of a
     * stack has its own. */
    SharedArray perturbation;
    int64_t perturbation_stride_bytes;
    uint64_t input_hash; /* of the perturbation, for the fingerprint */
    RecordedData *data;
};

/* One shot's part of the sums. The arrays cover its window. */
typedef struct {
    double misfit;
    const float *image;        /* the gradient, or the image before image_sum_finish */
    const float *illumination; /* the time integral of the pressure squared; or NULL */
} ShotShare;

/* Refuses settings that `kind` cannot be run with, and chooses the snapshots. The caller then
 * gives it its perturbation or its data, and sets Task.imaging. */
MUST_CHECK Status imaging_create(const Task *task, TaskKind kind, Imaging *imaging, Error *error);

/* As a batch carries it, less its taper, storage and input. Zeroed for a task with no imaging. */
ImagingHead imaging_head(const Task *task);

/* A copy of `resources`, not to be destroyed, whose workload is that of the task. */
static inline Resources imaging_resources(const Task *task, const Resources *resources) {
    Resources copy = *resources;
    copy.workload.imaging = imaging_head(task);
    copy.workload.is_repeated = task->imaging && task->imaging->is_repeated;
    return copy;
}

const char *imaging_task_name(TaskKind kind);

static inline bool imaging_makes_images(const Task *task) {
    return task->imaging && task_makes_images(task->imaging->kind);
}

#endif
