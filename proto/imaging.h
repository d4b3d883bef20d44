/* What a batch does besides modelling: Born data, and the images of recorded data.
 *
 * With u the source's field, D its second difference in time and m = (v dt / h)^2, a step solves
 * D u / m = laplacian(u) + sources. A change dv of the velocity therefore adds (2 dv / v) D u to
 * the next level. The scheme is symmetric, so its transpose is the same scheme run on reversed
 * data.
 *
 * u is band-limited, so it is kept only at every `interval`-th level, and weighted by the interval.
 * One filter along the levels at the receivers then applies D, and removes the aliases.
 *
 * With Q, what takes the place of D u differs from cell to cell. It is the first difference in time
 * of the momentum (kernels/imaging.h), so derivatives keep that in place of u, and the filter takes
 * that difference. Where every level is kept, a snapshot has both differences, one step late: with
 * no low-pass, a filter that took them would raise the second run's rounding errors. */
#ifndef ISOFD_PROTO_IMAGING_H
#define ISOFD_PROTO_IMAGING_H

#include "proto/job.h"

/* A run file has the first four. TASK_ADJOINT images the data as they are. */
typedef enum {
    TASK_FORWARD,
    TASK_BORN,
    TASK_GRADIENT,
    TASK_MIGRATE,
    TASK_ADJOINT,
    TASK_KINDS
} TaskKind;

typedef enum { MISFIT_L2, MISFIT_CORRELATION, MISFIT_KINDS } MisfitKind;

static inline bool task_makes_images(TaskKind kind) {
    return kind != TASK_FORWARD && kind != TASK_BORN;
}

enum { MAX_SNAPSHOT_INTERVAL = 64, MAX_FILTER_REACH = 4096 };

typedef struct {
    int64_t interval;  /* 1, or even */
    int64_t reach;     /* of the filter, in levels to each side */
    int64_t steps;     /* a multiple of 2 and of `interval`, at least `reach` past the job's */
    double pass, stop; /* of the filter, in cycles a step; both 0 where it cuts nothing */
} SnapshotTiming;

/* Snapshot i is of level (i + 1) * interval. */
static inline int64_t snapshot_count(const SnapshotTiming *timing) {
    return timing->steps / timing->interval - 1;
}

/* How many snapshots and whole states each member keeps. Where the snapshots are not all, the rest
 * are recomputed from the states. None of this changes a bit of the result. */
typedef struct {
    int64_t device_snapshots, host_snapshots;
    int64_t device_states, host_states;
    int64_t shots_together; /* the most that a GPU may step at once; 0 for one at a time */
} SnapshotStorage;

/* The samples of a recorded trace that count. Their weight rises from 0 at sample `start` to 1
 * over ImagingHead.taper_samples, and is 0 from `end` on. A dead trace has an `end` of 0. */
typedef struct {
    float start;
    int32_t end;
} TraceWindow;

#ifdef __CUDACC__
#define WINDOW_INLINE static __device__ __forceinline__
#else
#define WINDOW_INLINE static inline
#endif

WINDOW_INLINE float window_weight(TraceWindow window, float taper_samples, int sample) {
    float since = (float)sample - window.start;
    if (sample >= window.end || since < 0)
        return 0;
    if (since >= taper_samples)
        return 1;
    float part = since / taper_samples;
    return part * part * (3 - 2 * part);
}

typedef struct {
    int32_t task, misfit; /* a TaskKind and a MisfitKind */
    int32_t illuminates;
    float taper_samples;
    SnapshotTiming snapshots;
    SnapshotStorage storage;
    /* For TASK_BORN the perturbation, float32 in the model's shape. Else the recorded traces. */
    SharedArray input;
} ImagingHead;

/* How many of D's two differences are taken before a snapshot is stored. */
static inline int imaging_stored_differences(const ImagingHead *imaging, const Domain *domain) {
    return imaging->task == TASK_MIGRATE      ? 0
           : imaging->snapshots.interval == 1 ? 2
                                              : domain_has_q(domain);
}

bool imaging_is_valid(const ImagingHead *imaging, const Partition *partition, int64_t steps);

/* Fills the 2 reach + 1 weights of a LevelFilter: for Born data, or for the drive of a reversed
 * run. */
void imaging_filter_taps(const ImagingHead *imaging, const Domain *domain, float *taps);

/* The reach of a filter that falls from 1 to 0 over so many cycles a step. */
int64_t imaging_filter_reach(double width);

/* Where the parts of a shot's result lie, in bytes from its start, in a task that makes images. */
typedef struct {
    int64_t misfits;             /* float64 [receiver] */
    int64_t image, illumination; /* float32 over the window */
    int64_t traces; /* float32 [receiver][sample]: where a team's members pool what they model */
    int64_t bytes;
} ShareLayout;

static inline ShareLayout share_layout(const ImagingHead *imaging, const Partition *partition,
                                       int64_t receivers, int64_t samples) {
    int64_t volume = round_up(box_cells(domain_window(&partition->domain)) * 4, 64);
    bool pools = partition->members > 1 && imaging->task == TASK_GRADIENT;
    ShareLayout layout = {.image = round_up(receivers * 8, 64)};
    layout.illumination = layout.image + volume;
    layout.traces = layout.illumination + (imaging->illuminates ? volume : 0);
    layout.bytes = layout.traces + (pools ? round_up(receivers * samples * 4, 64) : 0);
    return layout;
}

#endif
