/* One worker's share of one shot. Every position is in domain coordinates. */
#ifndef ISOFD_PROTO_JOB_H
#define ISOFD_PROTO_JOB_H

#include "proto/lattice.h"
#include "proto/partition.h"
#include "proto/shared_array.h"

enum { MAX_TAPS = 16, MAX_PATH_BYTES = 4096, MAX_STEPS = 100000000 };

typedef enum { HALO_AUTO, HALO_DIRECT, HALO_STAGED } HaloKind;
typedef enum { SOURCE_ADD, SOURCE_SET } SourceMode;

/* A point as separable weights on nodes: node first + (i, j, k) has the weight
 * weight[x][i] * weight[y][j] * weight[z][k]. Every tap lies in the domain, so those past a wall
 * are dropped and those above a free surface are folded under it. On a node, count is 1. */
typedef struct {
    int32_t first[AXES], count[AXES];
    float weight[AXES][MAX_TAPS];
} Taps;

/* Such a point records +0, and emits nothing. */
static inline bool taps_are_dead(const Taps *taps) {
    return taps->count[AXIS_X] == 1 && taps->weight[AXIS_X][0] == 0;
}

/* The plane across `axis` whose owner records a receiver. */
static inline int64_t taps_home_plane(const Taps *taps, int axis) {
    return taps->first[axis] + (taps->count[axis] - 1) / 2;
}

static inline int taps_owner(const Taps *taps, const Partition *partition) {
    return partition_owner(partition, taps_home_plane(taps, partition->axis));
}

/* Float32: [x][y][z] over the whole model, or [z] alone. */
typedef struct {
    SharedArray array;
    int64_t is_profile;
    float least, most; /* of its values; 0 if not known */
} SharedVolume;

/* What a worker allocates and loads. It keeps what it can for the next shot. */
typedef struct {
    Partition partition;
    int64_t model_shape[AXES];
    SharedVolume velocity; /* m/s */
    SharedVolume density;  /* kg/m3; used when the domain has_density */
    SharedVolume q;        /* the quality factor; used when the domain has one */
    int32_t halo;          /* a HaloKind; with HALO_DIRECT, a pair that cannot is a fault */
    int32_t verify_halos;  /* checksum every halo at both ends */
} Setup;

/* A plane or a volume of the window. In 2D the whole field is the plane y = 0. */
typedef struct {
    Lattice cells;
    int64_t first_frame, frame_count; /* its part of Job.frame_steps, which ascends strictly */
} JobSlice;

typedef struct {
    Setup setup;
    int64_t steps;       /* to take, with any that the dispersion correction adds */
    int64_t resume_step; /* the step that the checkpoint holds; 0 to start from rest */
    int64_t source_count, receiver_count, slice_count, frame_count;
    int32_t source_mode; /* a SourceMode; `set` sources have a single tap */
    int32_t skip_quiet;
    char resume_path[MAX_PATH_BYTES];
} JobHead;

/* The arrays are borrowed: from the coordinator's plan, or from the message that brought them. */
typedef struct {
    JobHead head;
    const JobSlice *slices;     /* [slice_count] */
    const int64_t *frame_steps; /* [frame_count] */
    const Taps *sources;        /* [source_count]: all of the shot's, for every member */
    const float *wavelets;      /* [source_count][steps + 1]: s(n dt), which the worker scales */
    const Taps *receivers;      /* [receiver_count]: those whose home plane this member owns */
    /* Within a worker, as Sources.columns: if not 0, `wavelets` is on the device. */
    int64_t wavelet_columns;
} Job;

/* Whether every value is in range and every point and plane lies in the domain. */
bool job_is_valid(const Job *job);
bool job_setup_is_valid(const Setup *setup);
bool job_taps_are_valid(const Taps *taps, int64_t count, Box domain);

#endif
