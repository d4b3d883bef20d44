/* Everything that is decided before a run starts. A Plan never changes once it is made, so any
 * thread may read it. One shot of it is a Shot (shot.h), and a team's share-out of that a
 * Decomposition. */
#ifndef ISOFD_COORDINATOR_PLAN_PLAN_H
#define ISOFD_COORDINATOR_PLAN_PLAN_H

#include "coordinator/model/model.h"
#include "coordinator/plan/queue.h"
#include "coordinator/signal/resample.h"
#include "coordinator/survey/point_list.h"
#include "coordinator/survey/wavelet.h"

enum {
    MAX_SHOTS = 1000000,
    MAX_RECEIVERS = 10000000,  /* of one shot, fixed and moving together */
    MAX_FRAMES = 1000000,      /* of one shot, over all its slices */
    MAX_WORKERS = MAX_MEMBERS, /* of one coordinator; the settings allow no more */
    MAX_FINGERPRINT_ENTRIES = 32
};

/* A plane of the model to record. In 2D the whole field is the plane y = 0. */
typedef struct {
    const char *name;
    int axis;
    int64_t node;   /* of the model, along `axis` */
    int64_t *steps; /* ascend strictly, within [0, Plan.asked_steps] */
    int64_t step_count;
} PlanSlice;

/* Workers that step one shot together. */
typedef struct {
    int32_t first_rank; /* member i has rank first_rank + i */
    int32_t members;
    int32_t devices[MAX_MEMBERS];      /* Device.index of each member: -1 on the CPU */
    int64_t budget_bytes[MAX_MEMBERS]; /* each member's share of its device's free memory */
} TeamPlan;

/* Something that the results depend on, for telling whether a job is still the same one. */
typedef struct {
    const char *name; /* such as "time.dt" or "model.velocity" */
    char value[160];  /* plain text; a checksum where the thing is large */
} FingerprintEntry;

/* Upper bounds for one shot. */
typedef struct {
    int64_t result_bytes;     /* traces in every format, and slices */
    int64_t spool_bytes;      /* pressure at every level, until the traces are made */
    int64_t checkpoint_bytes; /* of one checkpoint */
} DiskNeed;

/* This coordinator among those that mpirun or srun started; a lone one is 0 of 1. */
typedef struct {
    int rank, ranks;
    int host_ranks;          /* on this machine, which share its memory */
    int core_ranks;          /* of those, the ones that may use the same cores */
    int gpu_rank, gpu_ranks; /* and the ones that see the same GPUs */
} Peers;

#define LONE_PEER ((Peers){.ranks = 1, .host_ranks = 1, .core_ranks = 1, .gpu_ranks = 1})

/* What the shots' windows follow from, and their sizes over the chosen shots. */
typedef struct {
    Box receiver_nodes;          /* holds the fixed receivers */
    int64_t streamer_ends[2][2]; /* the moving receivers that lie furthest out: [x or y][side] */
    Domain largest;              /* on each axis as long as the longest window */
    int64_t *widths;             /* each length along x that occurs, ascending */
    int64_t width_count;
} Windows;

typedef struct {
    const Settings *settings; /* borrowed */
    Model *model;
    Domain domain; /* of the whole model; under an aperture, a shot's has a smaller window */

    /* Time. dt is domain.dt_s. */
    int64_t asked_steps; /* `steps` in the report; no slice is later */
    int64_t steps;       /* to take: JobHead.steps */
    double duration_s;
    TraceTiming timing; /* samples is 0 when there are no receivers */

    Wavelet wavelet;
    int64_t source_count; /* of each shot */
    float *wavelets;      /* [source_count][steps + 1] */

    PointList shots;        /* all of the job's: shot `id` is points[id - 1] */
    ShotList chosen;        /* those that this run is to do */
    PointList receivers;    /* the fixed ones, whose traces come first */
    PointList streamer;     /* the moving ones */
    int64_t receiver_count; /* both together: the traces of each shot */
    Windows windows;

    PlanSlice *slices;
    int64_t slice_count;

    /* The workers of this coordinator. */
    Peers peers;
    DeviceList devices;
    BackendKind backend; /* BACKEND_CPU or BACKEND_CUDA */
    int32_t threads;     /* of each worker */
    int32_t workers;     /* team_count * team_size */
    int32_t team_size, team_count;
    TeamPlan *teams;

    DiskNeed disk;
    FingerprintEntry fingerprint[MAX_FINGERPRINT_ENTRIES]; /* the same for every shot, whichever are
                                                              chosen; see also Shot.fact */
    int fingerprint_size;
    char *text; /* the plan as it is printed: lines that each end in a newline */
} Plan;

typedef struct {
    const Settings *settings; /* must outlive the plan */
    const DeviceList *devices;
    const char *shots; /* as given to --shots; NULL for all */
    Peers peers;
    bool geometry_only; /* for a preview: no devices are needed, and no teams are formed */
} PlanRequest;

/* Loads the model and the survey, and checks everything that can be known before the run.
 * Warnings go to the log. */
MUST_CHECK Status plan_create(const PlanRequest *request, Plan **plan, Error *error);
void plan_destroy(Plan *plan);

/* The device with that Device.index. */
static inline const Device *plan_device(const Plan *plan, int index) {
    return index < 0 ? &plan->devices.cpu : &plan->devices.gpus[index];
}

/* Makes `smaller` from the members of `team` that are not on `device`, with ranks from the same
 * first_rank. Fails, saying why, when none is left or the job's shots do not fit on the rest. */
MUST_CHECK Status plan_team_without(const Plan *plan, const TeamPlan *team, int device,
                                    TeamPlan *smaller, Error *error);

#endif
