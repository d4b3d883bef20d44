/* One run's hold on a results folder, which the files behind store.h share. */
#ifndef ISOFD_COORDINATOR_STORE_FOLDER_H
#define ISOFD_COORDINATOR_STORE_FOLDER_H

#include "coordinator/store/disk_need.h"
#include "coordinator/store/lock.h"
#include "coordinator/task/fingerprint.h"
#include "coordinator/task/sink.h"

#include <jansson.h>

/* What to do about existing results of the chosen shots. */
typedef enum { EXISTING_REFUSE, EXISTING_RESUME, EXISTING_OVERWRITE } ExistingPolicy;

/* Which coordinator of which run this is. */
typedef struct {
    char launch[64];
    char host[128];
    int coordinator;
} Author;

typedef struct {
    int64_t found_count; /* chosen shots that have files */
    int64_t kept_count;  /* of those, the ones that are finished and stay */
    double spare_bytes;  /* in the files of the rest, which are either removed or carried on */
} ExistingResults;

typedef struct Store {
    Sink sink;
    const Task *task;
    const Resources *resources;
    const char *directory, *plan_text;
    Fingerprint fingerprint;
    DiskNeed need;
    ExistingPolicy policy;
    ExistingResults found;
    FolderLock lock;
    Author author;
    struct Stack *stack;     /* NULL unless the model is a stack */
    struct Store *next_pass; /* of the same run, or NULL */
    bool has_started;        /* earlier results are cleared, and shots may be written */

    /* What the report needs beyond the shots' records. */
    json_t *workers;   /* a list, as from record_worker, where later ones replace earlier */
    json_t *recovered; /* a list, as from record_fault */
    json_t *fault;     /* or NULL */
} Store;

static inline Fingerprint store_shot_fingerprint(const Store *store, int64_t id) {
    Fingerprint fingerprint = store->fingerprint;
    fingerprint_add_shot(store->task, id, &fingerprint);
    return fingerprint;
}

#endif
