#include "coordinator/store/existing.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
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
    json_t *record, *slices;
    OwnFiles files;
} Remains;

static void remains_create(const Plan *plan, int64_t id, Remains *remains) {
    *remains = (Remains){.id = id};
    remains->folder = layout_shot_folder(plan->settings->directory, id);
    remains->found = record_read(remains->folder.text, &remains->record, &remains->why);
    remains->slices = record_slice_names(plan, remains->record);
    remains->files = layout_find(remains->folder.text, remains->slices);
}

static void remains_destroy(Remains *remains) {
    json_decref(remains->record);
    json_decref(remains->slices);
}

static bool is_finished(const char *folder, const json_t *record) {
    return record_has_status(record, outcome_name(OUTCOME_OK)) && !record_lost_file(folder, record);
}

bool earlier_is_finished(const Plan *plan, int64_t id) {
    Path folder = layout_shot_folder(plan->settings->directory, id);
    json_t *record;
    Error why;
    record_read(folder.text, &record, &why);
    bool finished = is_finished(folder.text, record);
    json_decref(record);
    return finished;
}

static Status refuse_other_job(const Remains *remains, json_t *job, const json_t *earlier,
                               Error *error) {
    char differences[sizeof error->detail];
    if (record_compare_jobs(job, earlier, differences, sizeof differences) == 0)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "cannot resume: the job has changed since %s was written",
              remains->folder.text);
    error_detail(error, "%s", differences);
    return error_hint(error, "undo the change, start again with --overwrite, or set another "
                             "output.directory");
}

/* A damaged manifest is no refusal: it is passed over when the shot begins. */
static Status check_manifests(const Remains *remains, json_t *job, Error *error) {
    Numbers steps;
    Status status = layout_list_checkpoints(remains->folder.text, &steps, error);
    for (int64_t i = 0; status == STATUS_OK && i < steps.count; i++) {
        Manifest manifest;
        Path path = layout_manifest(remains->folder.text, steps.values[i]);
        Found found = manifest_read(path.text, &manifest, error);
        if (found == FOUND_NEWER)
            status = STATUS_INPUT;
        else if (found == FOUND_WHOLE)
            status = refuse_other_job(remains, job, manifest.job, error);
        manifest_destroy(&manifest);
    }
    free(steps.values);
    return status;
}

static Status check_resumable(const Plan *plan, const Remains *remains, Error *error) {
    if (remains->found == FOUND_NEWER) {
        *error = remains->why;
        return STATUS_INPUT;
    }
    if (!remains->record && (remains->files.kinds & OWN_RESULT)) {
        error_set(error, STATUS_INPUT, "cannot resume: there is no telling what job made %s",
                  remains->folder.text);
        error_detail(error, "%s", remains->why.fact);
        return error_hint(error, "run that shot again with --shots %" PRId64 " --overwrite",
                          remains->id);
    }
    Shot *shot;
    TRY(shot_create(plan, remains->id, &shot, error));
    json_t *job = record_job(plan, shot);
    shot_destroy(shot);
    Status status = STATUS_OK;
    if (remains->record)
        status = refuse_other_job(remains, job, json_object_get(remains->record, "job"), error);
    if (status == STATUS_OK && (remains->files.kinds & OWN_CHECKPOINT))
        status = check_manifests(remains, job, error);
    json_decref(job);
    return status;
}

static Status examine_shot(const Plan *plan, Earlier earlier, const Remains *remains,
                           Leftovers *leftovers, Error *error) {
    if (remains->files.kinds == 0)
        return STATUS_OK;
    leftovers->found_count++;
    bool finished = is_finished(remains->folder.text, remains->record);
    if (earlier == EARLIER_REFUSE) {
        error_set(error, STATUS_INPUT, "%s already holds %s of an earlier run",
                  remains->folder.text, finished ? "the results" : "files");
        return error_hint(error, "add --resume to keep them and do what is missing, add "
                                 "--overwrite to replace them, or set another output.directory");
    }
    if (earlier == EARLIER_RESUME)
        TRY(check_resumable(plan, remains, error));
    if (earlier == EARLIER_RESUME && finished)
        leftovers->kept_count++;
    else
        leftovers->spare_bytes += remains->files.bytes;
    return STATUS_OK;
}

/* Not even --overwrite replaces a user's file that happens to have one of these names. */
static Status refuse_foreign_files(const char *directory, Error *error) {
    static const char *const names[] = {REPORT_FILE, PLAN_FILE};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Path path = path_in(directory, "%s", names[i]);
        if (!stored_is_foreign(path.text))
            continue;
        error_set(error, STATUS_INPUT, "%s would be replaced, but isofd did not write it",
                  path.text);
        return error_hint(error, "move or remove it, or set another output.directory");
    }
    return STATUS_OK;
}

Status earlier_examine(const Plan *plan, Earlier earlier, Leftovers *leftovers, Error *error) {
    *leftovers = (Leftovers){0};
    Status status = STATUS_OK;
    for (int64_t i = 0; status == STATUS_OK && i < plan->chosen.count; i++) {
        Remains remains;
        remains_create(plan, plan->chosen.ids[i], &remains);
        status = examine_shot(plan, earlier, &remains, leftovers, error);
        remains_destroy(&remains);
    }
    /* Beside isofd's shots, a report that it does not know is its own, damaged. */
    if (status == STATUS_OK && leftovers->found_count == 0)
        status = refuse_foreign_files(plan->settings->directory, error);
    return status;
}

typedef struct {
    double results, checkpoints, free;
} Room;

static Room measure_room(const Plan *plan, const Leftovers *leftovers) {
    const DiskNeed *need = &plan->disk;
    double shots = (double)(plan->chosen.count - leftovers->kept_count);
    double teams = (double)plan->team_count * plan->peers.ranks;
    /* Each team steps one shot while its last is being finished, and keeps its last checkpoint
     * until the next is whole. */
    return (Room){.results = shots * (double)need->result_bytes +
                             fmin(shots, 2 * teams) * (double)need->spool_bytes,
                  .checkpoints = fmin(shots, teams) * 2 * (double)need->checkpoint_bytes,
                  .free = disk_free_bytes(plan->settings->directory) + leftovers->spare_bytes};
}

Status earlier_check_room(const Plan *plan, const Leftovers *leftovers, Error *error) {
    Room room = measure_room(plan, leftovers);
    if (room.results <= room.free)
        return STATUS_OK;
    error_set(error, STATUS_OUTPUT, "not enough disk space in %s: the run needs %s, and %s is free",
              plan->settings->directory, wording_bytes(room.results).text,
              wording_bytes(room.free).text);
    error_detail(error, "each shot leaves %s, and takes %s more while it runs",
                 wording_bytes((double)plan->disk.result_bytes).text,
                 wording_bytes((double)plan->disk.spool_bytes).text);
    return error_hint(error, "make room, set output.directory to another disk, or ask for fewer "
                             "frames, receivers or shots");
}

void earlier_check_checkpoint_room(const Plan *plan, const Leftovers *leftovers) {
    Room room = measure_room(plan, leftovers);
    if (plan->settings->checkpoint_interval_s > 0 && room.results + room.checkpoints > room.free)
        log_warning("%s has room for the results but not for checkpoints, which take %s; the run "
                    "fails if it lasts long enough to need them\n"
                    "  hint: make room, or set run.checkpoint_interval to 0",
                    plan->settings->directory, wording_bytes(room.checkpoints).text);
}

/* The record goes last, since it names the slices, and whatever stays must not be resumable. */
static Status remove_shot(const Remains *remains, Error *error) {
    const char *folder = remains->folder.text;
    TRY(layout_remove(folder, remains->slices, OWN_CHECKPOINT, error));
    TRY(layout_remove(folder, remains->slices, OWN_ANY & ~OWN_RECORD, error));
    TRY(layout_remove(folder, remains->slices, OWN_RECORD, error));
    rmdir(folder); /* fails, as it should, if the user has files there */
    return STATUS_OK;
}

/* Counts a shot that is kept, and that ran on another back end than this run's. */
static Status tidy_for_resume(const Plan *plan, const Remains *remains, int64_t *on_other_backend,
                              Error *error) {
    const char *folder = remains->folder.text;
    if (!record_has_status(remains->record, outcome_name(OUTCOME_OK)))
        return STATUS_OK;
    const char *lost = record_lost_file(folder, remains->record);
    if (lost) {
        log_warning("shot %" PRId64 " was finished, but its %s is missing or has changed in size, "
                    "so it runs again",
                    remains->id, lost);
        return STATUS_OK;
    }
    const char *backend = stored_get_text(remains->record, "backend");
    *on_other_backend += strcmp(backend, backend_name(plan->backend)) != 0;
    unsigned spent = remains->files.kinds & (OWN_PARTIAL | OWN_CHECKPOINT | OWN_DRAFT);
    return spent ? layout_remove(folder, remains->slices, spent, error) : STATUS_OK;
}

Status earlier_clear(const Plan *plan, Earlier earlier, Error *error) {
    Status status = STATUS_OK;
    int64_t on_other_backend = 0;
    for (int64_t i = 0; status == STATUS_OK && i < plan->chosen.count; i++) {
        Remains remains;
        remains_create(plan, plan->chosen.ids[i], &remains);
        if (earlier == EARLIER_OVERWRITE && remains.files.kinds != 0)
            status = remove_shot(&remains, error);
        else if (earlier == EARLIER_RESUME)
            status = tidy_for_resume(plan, &remains, &on_other_backend, error);
        remains_destroy(&remains);
    }
    if (on_other_backend > 0)
        log_notice("%" PRId64 " of the finished shots ran on another back end than %s; the two "
                   "differ by rounding",
                   on_other_backend, backend_name(plan->backend));
    return status;
}
