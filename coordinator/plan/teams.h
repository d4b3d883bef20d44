/* How workers are grouped into teams, and placed on a coordinator's devices. */
#ifndef ISOFD_COORDINATOR_PLAN_TEAMS_H
#define ISOFD_COORDINATOR_PLAN_TEAMS_H

#include "coordinator/plan/devices.h"

/* The size of the work. The pointers are borrowed. */
typedef struct {
    const Settings *settings;
    Domain largest;        /* on each axis as long as the longest window */
    const int64_t *widths; /* each length of a window along x that occurs */
    int64_t width_count;
    int64_t narrowest_y;              /* the least length of a window along y */
    int64_t receivers, wavelet_bytes; /* of a shot */
    int64_t steps, samples;
    const char *batch_obstacle; /* why these shots cannot be batched, as a clause; or NULL */
    int64_t model_bytes;
    const char *pinning; /* as Model.pinning */
    int64_t shots, chosen_shots;
    ImagingHead imaging; /* with no storage and no input; zeroed for modelling alone */
    bool is_repeated;    /* as Imaging.is_repeated */
} Workload;

/* For a hint. A file with no spacing of its own would otherwise stretch with the grid. */
typedef struct {
    char text[384];
} Coarsening;
Coarsening teams_coarsening(const Workload *work);

/* Workers that step one shot together. */
typedef struct {
    int32_t first_rank; /* member i has rank first_rank + i */
    int32_t members;
    int32_t devices[MAX_MEMBERS];      /* Device.index of each member: -1 on the CPU */
    int64_t budget_bytes[MAX_MEMBERS]; /* each member's share of its device's free memory */
    bool is_one_of_several;
    bool is_staged; /* a direct copy has failed, so its halos go through host memory */
} TeamPlan;

/* Coordinators take shots as they come free, so each expects an equal part. */
static inline int64_t teams_shots_expected(const Workload *work, const Machine *machine) {
    return divide_up(work->chosen_shots, machine->peers.ranks);
}

/* A job as a message. A worker holds three: as it arrives, its own copy, and the one before. */
static inline int64_t teams_job_bytes(const Workload *work) {
    return work->receivers * (int64_t)sizeof(Taps) + work->wavelet_bytes;
}
enum { JOBS_HELD = 3 };

/* Team `index` of `count` teams of `size`, on the first devices of `share`. Where workers share
 * devices, neighbours share them, which keeps most halos on one card. */
TeamPlan teams_place(const Workload *work, const Machine *machine, const DeviceShare *share,
                     int count, int size, int index);

/* How many of a team's members are on that member's device. */
int teams_members_beside(const TeamPlan *team, int member);

#endif
