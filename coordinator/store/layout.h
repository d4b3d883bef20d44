/* The names in a results folder, and which of them are isofd's own. They are part of the stored
 * format. A slice's name always follows a prefix, so it can never make another file's name. */
#ifndef ISOFD_COORDINATOR_STORE_LAYOUT_H
#define ISOFD_COORDINATOR_STORE_LAYOUT_H

#include "coordinator/plan/recording.h"
#include "coordinator/plan/slices.h"
#include "coordinator/store/disk.h"

#include <jansson.h>

#define REPORT_FILE "report.json"
#define PLAN_FILE "plan.json"
#define MERGE_FILE "merge.json"
#define RECORD_FILE "shot.json"
#define SHARE_FILE "share.npy"
#define TRACES_NAME "traces"
#define SLICE_PREFIX "slice-"
#define VOLUME_PREFIX "volume-"
#define PARTIAL_PREFIX "partial-"
#define VELOCITY_PREFIX "velocity-"
#define DENSITY_PREFIX "density-"

Path layout_shot_folder(const char *directory, int64_t id);
/* `ending` is ".npy", ".sgy" or ".json". */
Path layout_traces(const char *folder, Component component, const char *ending);
Path layout_slice(const char *folder, const Slice *slice, bool is_partial, const char *ending);
/* The results folders of a run's earlier passes. */
Path layout_direct_pass(const char *directory);
Path layout_component_pass(const char *directory, Component component);
Path layout_checkpoint_data(const char *folder, int64_t step);
Path layout_manifest(const char *folder, int64_t step);

typedef enum {
    OWN_RECORD = 1,
    OWN_RESULT = 2,
    OWN_PLANE = 4,
    OWN_PARTIAL = 8,
    OWN_CHECKPOINT = 16,
    OWN_DRAFT = 32,
    OWN_ANY = 63
} OwnKind;

typedef struct {
    unsigned kinds; /* of OwnKind: those that are there */
    double bytes;
} OwnFiles;

/* The files that a shot writes, but for checkpoints and drafts, as an object of their OwnKinds by
 * name. It reads `slices`, `volumes` and `job` of a shot's record, which may be of any type. */
json_t *layout_names(const json_t *record);

/* These look at checkpoints, at the files in `names`, and at the drafts of both. */
OwnFiles layout_find(const char *folder, const json_t *names);
MUST_CHECK Status layout_remove(const char *folder, const json_t *names, unsigned kinds,
                                Error *error);

typedef struct {
    int64_t *values; /* ascending, each once; the caller frees them */
    int64_t count;
} Numbers;

/* The ids of the shots that have folders, and the steps of a shot's checkpoints, whole or not.
 * A folder that is not there has none. */
MUST_CHECK Status layout_list_shots(const char *directory, Numbers *ids, Error *error);
MUST_CHECK Status layout_list_checkpoints(const char *folder, Numbers *steps, Error *error);

#endif
