#include "coordinator/store/existing.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/store/foreign.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/manifest.h"
#include "coordinator/store/shot_record.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One shot's folder, as it was found. */
typedef struct {
    int64_t id;
    Path folder;
    Found found;
    Error why; /* the record was not found whole */
    json_t *record;
    json_t *planned, *own; /* as from layout_names: what this job writes, and what isofd wrote */
    OwnFiles files;
} ShotFolder;

static void shot_folder_create(const Store *store, int64_t id, ShotFolder *existing) {
    *existing = (ShotFolder){.id = id};
    existing->folder = layout_shot_folder(store->directory, id);
    existing->found = record_read(existing->folder.text, &existing->record, &existing->why);
    existing->planned = record_planned_names(store);
    existing->own = foreign_own_names(existing->folder.text, existing->record, existing->planned);
    existing->files = layout_find(existing->folder.text, existing->own);
}

static void shot_folder_destroy(ShotFolder *existing) {
    json_decref(existing->record);
    json_decref(existing->planned);
    json_decref(existing->own);
}

static bool is_finished(const char *folder, const json_t *record) {
    Error why;
    return record_has_status(record, outcome_name(OUTCOME_OK)) &&
           record_has_files(folder, record, CHECK_SIZES, &why);
}

bool existing_is_finished(const Store *store, int64_t id) {
    Path folder = layout_shot_folder(store->directory, id);
    json_t *record;
    Error why;
    record_read(folder.text, &record, &why);
    bool finished = is_finished(folder.text, record);
    json_decref(record);
    return finished;
}

static Status refuse_other_job(const ShotFolder *existing, const Fingerprint *job,
                               const json_t *stored, Error *error) {
    char differences[sizeof error->detail];
    if (record_compare_jobs(job, stored, differences, sizeof differences) == 0)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "cannot resume: the job has changed since %s was written",
              existing->folder.text);
    error_detail(error, "%s", differences);
    return error_hint(error, "undo the change, start again with --overwrite, or set another "
                             "output.directory");
}

/* A damaged manifest is no refusal: it is passed over when the shot begins. */
static Status check_manifests(const ShotFolder *existing, const Fingerprint *job, Error *error) {
    Numbers steps;
    Status status = layout_list_checkpoints(existing->folder.text, &steps, error);
    for (int64_t i = 0; status == STATUS_OK && i < steps.count; i++) {
        Manifest manifest;
        Path path = layout_manifest(existing->folder.text, steps.values[i]);
        Found found = manifest_read(path.text, &manifest, error);
        if (found == FOUND_NEWER)
            status = STATUS_INPUT;
        else if (found == FOUND_WHOLE)
            status = refuse_other_job(existing, job, manifest.job, error);
        manifest_destroy(&manifest);
    }
    free(steps.values);
    return status;
}

static Status check_resumable(const Store *store, const ShotFolder *existing, Error *error) {
    if (existing->found == FOUND_NEWER) {
        *error = existing->why;
        return STATUS_INPUT;
    }
    if (!existing->record && (existing->files.kinds & OWN_RESULT)) {
        error_set(error, STATUS_INPUT, "cannot resume: there is no telling what job made %s",
                  existing->folder.text);
        error_detail(error, "%s", existing->why.fact);
        return error_hint(error, "run that shot again with --shots %" PRId64 " --overwrite",
                          existing->id);
    }
    Fingerprint job = store_shot_fingerprint(store, existing->id);
    if (existing->record)
        TRY(refuse_other_job(existing, &job, json_object_get(existing->record, "job"), error));
    return existing->files.kinds & OWN_CHECKPOINT ? check_manifests(existing, &job, error)
                                                  : STATUS_OK;
}

static Status examine_shot(const Store *store, const ShotFolder *existing, ExistingResults *found,
                           Error *error) {
    TRY(foreign_check_shot(existing->folder.text, existing->planned, existing->own, error));
    if (existing->files.kinds == 0)
        return STATUS_OK;
    found->found_count++;
    bool finished = is_finished(existing->folder.text, existing->record);
    if (store->policy == EXISTING_REFUSE) {
        error_set(error, STATUS_INPUT, "%s already holds %s of an earlier run",
                  existing->folder.text, finished ? "the results" : "files");
        return error_hint(error, "add --resume to keep them and do what is missing, add "
                                 "--overwrite to replace them, or set another output.directory");
    }
    if (store->policy == EXISTING_RESUME)
        TRY(check_resumable(store, existing, error));
    if (store->policy == EXISTING_RESUME && finished)
        found->kept_count++;
    else
        found->spare_bytes += existing->files.bytes;
    return STATUS_OK;
}

Status existing_examine(const Store *store, ExistingResults *found, Error *error) {
    *found = (ExistingResults){0};
    Status status = STATUS_OK;
    for (int64_t i = 0; status == STATUS_OK && i < store->task->shots->count; i++) {
        ShotFolder existing;
        shot_folder_create(store, store->task->shots->ids[i], &existing);
        status = examine_shot(store, &existing, found, error);
        shot_folder_destroy(&existing);
    }
    TRY(status);
    return foreign_check_folder(store->directory, found->found_count > 0, error);
}

typedef struct {
    double results, checkpoints, free;
} Room;

static Room measure_room(const Store *store, const ExistingResults *found) {
    const DiskNeed *need = &store->need;
    double shots = (double)(store->task->shots->count - found->kept_count);
    double teams = (double)store->resources->team_count * store->resources->machine.peers.ranks;
    /* Each team steps one shot while its last is being finished, and keeps its last checkpoint
     * until the next is whole. */
    return (Room){.results = (double)need->folder_bytes + shots * (double)need->result_bytes +
                             fmin(shots, 2 * teams) * (double)need->spool_bytes,
                  .checkpoints = fmin(shots, teams) * 2 * (double)need->checkpoint_bytes,
                  .free = disk_free_bytes(store->directory) + found->spare_bytes};
}

Status existing_check_room(const Store *store, const ExistingResults *found, Error *error) {
    Room room = measure_room(store, found);
    if (room.results <= room.free)
        return STATUS_OK;
    error_set(error, STATUS_OUTPUT, "not enough disk space in %s: the run needs %s, and %s is free",
              store->directory, wording_bytes(room.results).text, wording_bytes(room.free).text);
    error_detail(error, "each shot leaves %s, and takes %s more while it runs",
                 wording_bytes((double)store->need.result_bytes).text,
                 wording_bytes((double)store->need.spool_bytes).text);
    return error_hint(error, "make room, set output.directory to another disk, or %s",
                      task_makes_images(store->task->settings->task)
                          ? "narrow each shot's share of the images with model.aperture"
                          : "ask for fewer frames, receivers or shots");
}

void existing_check_checkpoint_room(const Store *store, const ExistingResults *found) {
    Room room = measure_room(store, found);
    if (store->task->settings->checkpoint_interval_s > 0 &&
        room.results + room.checkpoints > room.free)
        log_warning("%s has room for the results but not for checkpoints, which take %s; the run "
                    "fails if it lasts long enough to need them\n"
                    "  hint: make room, or set run.checkpoint_interval to 0",
                    store->directory, wording_bytes(room.checkpoints).text);
}

/* The record goes last, since it names the slices, and whatever stays must not be resumable. */
static Status remove_shot(const ShotFolder *existing, Error *error) {
    const char *folder = existing->folder.text;
    TRY(layout_remove(folder, existing->own, OWN_CHECKPOINT, error));
    TRY(layout_remove(folder, existing->own, OWN_ANY & ~OWN_RECORD, error));
    TRY(layout_remove(folder, existing->own, OWN_RECORD, error));
    rmdir(folder); /* fails, as it should, if the user has files there */
    return STATUS_OK;
}

/* Counts a shot that is kept, and that ran on another back end than this run's. */
static Status tidy_for_resume(const Store *store, const ShotFolder *existing,
                              ExistingResults *found, int64_t *on_other_backend, Error *error) {
    const char *folder = existing->folder.text;
    if (!record_has_status(existing->record, outcome_name(OUTCOME_OK)))
        return STATUS_OK;
    Error why;
    if (!record_has_files(folder, existing->record, CHECK_BYTES, &why)) {
        log_warning("shot %" PRId64 " was finished, but its %s, so it runs again", existing->id,
                    why.fact);
        found->kept_count -= is_finished(folder, existing->record);
        /* So that no coordinator need read its bytes again. */
        json_object_del(existing->record, "files");
        json_object_del(existing->record, "checksums");
        record_end(existing->record, &store->author, OUTCOME_INTERRUPTED, NULL, NULL);
        return record_write(folder, existing->record, SYNCED, error);
    }
    const char *backend = stored_get_text(existing->record, "backend");
    *on_other_backend += strcmp(backend, backend_name(store->resources->share.backend)) != 0;
    unsigned spent = existing->files.kinds & (OWN_PARTIAL | OWN_CHECKPOINT | OWN_DRAFT);
    return spent ? layout_remove(folder, existing->own, spent, error) : STATUS_OK;
}

Status existing_clear(const Store *store, ExistingResults *found, Error *error) {
    Status status = STATUS_OK;
    int64_t on_other_backend = 0;
    for (int64_t i = 0; status == STATUS_OK && i < store->task->shots->count; i++) {
        ShotFolder existing;
        shot_folder_create(store, store->task->shots->ids[i], &existing);
        if (store->policy == EXISTING_OVERWRITE && existing.files.kinds != 0)
            status = remove_shot(&existing, error);
        else if (store->policy == EXISTING_RESUME)
            status = tidy_for_resume(store, &existing, found, &on_other_backend, error);
        shot_folder_destroy(&existing);
    }
    if (on_other_backend > 0)
        log_notice("%" PRId64 " of the finished shots ran on another back end than %s; the two "
                   "differ by rounding",
                   on_other_backend, backend_name(store->resources->share.backend));
    return status;
}
