/* Whether shots fit a team: in the thickness of its slabs and in its memory. */
#ifndef ISOFD_COORDINATOR_PLAN_FIT_H
#define ISOFD_COORDINATOR_PLAN_FIT_H

#include "coordinator/plan/devices.h"

/* The size of the work. The pointers are borrowed. */
typedef struct {
    const Settings *settings;
    Domain largest;        /* on each axis as long as the longest window */
    const int64_t *widths; /* each length of a window along x that occurs */
    int64_t width_count;
    int64_t receivers, wavelet_bytes; /* of a shot */
    int64_t model_bytes;
    int64_t shots, chosen_shots;
} Workload;

/* Workers that step one shot together. */
typedef struct {
    int32_t first_rank; /* member i has rank first_rank + i */
    int32_t members;
    int32_t devices[MAX_MEMBERS];      /* Device.index of each member: -1 on the CPU */
    int64_t budget_bytes[MAX_MEMBERS]; /* each member's share of its device's free memory */
    bool is_one_of_several;
} TeamPlan;

/* Whether every chosen shot can be cut into that many slabs. */
bool fit_has_room(const Workload *work, int members);

/* Fails with the reason unless the team can step every chosen shot. `key` is the run file's key
 * that set the team's size. */
MUST_CHECK Status fit_check(const Workload *work, const Machine *machine, const TeamPlan *team,
                            const char *key, Error *error);

/* How a team that has passed fit_check steps `domain`. When that is one step a pass, `*reason` is
 * set to a clause that says why; else to NULL. */
Partition fit_partition(const Workload *work, const Machine *machine, const TeamPlan *team,
                        const Domain *domain, const char **reason);

/* An upper bound on the device memory of one member. */
double fit_member_bytes(const Workload *work, const Machine *machine, const TeamPlan *team,
                        const Partition *partition, int member);

#endif
