#include "coordinator/store/shot_record.h"

#include "coordinator/store/layout.h"
#include "coordinator/store/sidecar.h"
#include "proto/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *outcome_name(Outcome outcome) {
    return outcome == OUTCOME_OK ? "ok" : outcome == OUTCOME_FAILED ? "failed" : "interrupted";
}

json_t *record_job(const Fingerprint *job) {
    json_t *stored = json_object();
    for (int i = 0; i < job->count; i++)
        json_object_set_new(stored, job->entries[i].name, stored_text(job->entries[i].value));
    return stored;
}

int record_compare_jobs(const Fingerprint *job, const json_t *stored, char *text, size_t size) {
    int differences = 0;
    text[0] = '\0';
    for (const FingerprintEntry *entry = job->entries; entry < job->entries + job->count; entry++) {
        bool is_assumed = entry->by_default && !json_object_get(stored, entry->name);
        const char *was = is_assumed ? entry->by_default : stored_get_text(stored, entry->name);
        if (strcmp(was, entry->value) == 0)
            continue;
        size_t used = strlen(text);
        int length = snprintf(text + used, size - used, "%s%s was %.160s, and is now %s",
                              used > 0 ? "\n  " : "", entry->name, was[0] ? was : "not recorded",
                              entry->value);
        if ((size_t)length >= size - used)
            text[used] = '\0';
        differences++;
    }
    return differences;
}

bool record_is_of_job(const Store *store, int64_t id, const json_t *record) {
    if (id > store->task->survey->shots.count)
        return false;
    char differences[2];
    Fingerprint job = store_shot_fingerprint(store, id);
    return record_compare_jobs(&job, json_object_get(record, "job"), differences,
                               sizeof differences) == 0;
}

static void list_slice(json_t *record, const Slice *slice) {
    const char *key = slice->is_volume ? "volumes" : "slices";
    if (!json_object_get(record, key))
        json_object_set_new(record, key, json_array());
    json_array_append_new(json_object_get(record, key), json_string(slice->name));
}

json_t *record_create(const Store *store, const Shot *shot, int64_t start_step,
                      const json_t *earlier) {
    const Task *task = store->task;
    const Author *author = &store->author;
    Fingerprint job = store_shot_fingerprint(store, shot->id);
    json_t *tries = json_object_get(earlier, "tries");
    bool carries_on =
        json_is_array(tries) && strcmp(stored_get_text(earlier, "launch"), author->launch) == 0;
    json_t *body = json_pack(
        "{sI ss ss sf sI sI sI s[] so si so si so so}", "id", (json_int_t)shot->id, "status",
        RECORD_RUNNING, "backend", backend_name(store->resources->share.backend), "dt",
        task->scheme->domain.dt_s, "steps", (json_int_t)task->scheme->timing.asked_steps, "step",
        (json_int_t)start_step, "resumed_from_step", (json_int_t)start_step, "slices", "launch",
        stored_text(author->launch), "coordinator", author->coordinator, "host",
        stored_text(author->host), "pid", (int)getpid(), "job", record_job(&job), "tries",
        carries_on ? json_incref(tries) : json_array());
    for (int64_t i = 0; i < shot->slice_count; i++)
        list_slice(body, shot->slices[i].slice);
    sidecar_add_sources(body, shot);
    return stored_create("shot", body);
}

json_t *record_worker(const Author *author, const WorkerInfo *worker) {
    return json_pack("{si so si si so so si}", "rank", worker->rank, "host",
                     stored_text(author->host), "pid", worker->pid, "device", worker->device.index,
                     "device_name", stored_text(worker->device.name), "device_uuid",
                     stored_text(worker->device.uuid), "coordinator", author->coordinator);
}

static json_t *describe_member(const Author *author, const MemberWork *member, bool has_next) {
    const double *spent_s = member->spent_s;
    json_t *worker = record_worker(author, &member->worker);
    json_object_set_new(worker, "seconds",
                        json_pack("{so so so so}", "compute", stored_real(spent_s[SPENT_COMPUTE]),
                                  "halo", stored_real(spent_s[SPENT_HALO]), "barrier",
                                  stored_real(spent_s[SPENT_BARRIER]), "output",
                                  stored_real(spent_s[SPENT_OUTPUT])));
    const char *halo = member->ready.halo == HALO_DIRECT ? "direct" : "staged";
    bool is_linked = has_next && member->ready.halo != HALO_AUTO;
    json_object_set_new(worker, "halo", is_linked ? json_string(halo) : json_null());
    if (is_linked && member->ready.halo_reason[0])
        json_object_set_new(worker, "halo_reason", stored_text(member->ready.halo_reason));
    return worker;
}

static double unix_offset_s;

static void measure_unix_offset(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    unix_offset_s = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - clock_now_s();
}

/* One offset for the life of the process, so that loops which followed each other never seem to
 * overlap. */
static double unix_time_of(double clock_s) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure_unix_offset);
    return clock_s + unix_offset_s;
}

static json_t *describe_attempt(const Author *author, const TeamWork *work) {
    json_t *workers = json_array();
    int64_t cells = 0;
    for (int i = 0; i < work->members; i++) {
        json_array_append_new(workers,
                              describe_member(author, &work->member[i], i + 1 < work->members));
        cells += work->member[i].cells_updated;
    }
    bool has_looped = work->loop_end_s > work->loop_start_s;
    double start_s = has_looped ? work->loop_start_s : clock_now_s();
    return json_pack("{sf sf sI so so}", "loop_started", unix_time_of(start_s), "loop_seconds",
                     has_looped ? work->loop_end_s - start_s : 0.0, "cells_updated",
                     (json_int_t)cells, "kernel", stored_text(work->member[0].ready.kernel),
                     "workers", workers);
}

void record_end(json_t *record, const Author *author, Outcome outcome, const TeamWork *work,
                const Fault *fault) {
    json_object_set_new(record, "status", json_string(outcome_name(outcome)));
    if (fault)
        json_object_set_new(record, "fault", record_fault(author, fault));
    if (!work)
        return;
    /* Steps past those that were asked for serve only the dispersion correction. */
    int64_t step = min_i64(max_i64(work->step, stored_get_integer(record, "step")),
                           stored_get_integer(record, "steps"));
    json_object_set_new(record, "step", json_integer(step));
    json_array_append_new(json_object_get(record, "tries"), describe_attempt(author, work));
}

json_t *record_fault(const Author *author, const Fault *fault) {
    bool has_worker = fault->rank >= 0;
    const Device *device = &fault->device;
    return json_pack(
        "{ss so? so so? so? so? so? sI ss so so so so so*}", "kind", fault_kind_name(fault->kind),
        "rank", has_worker ? json_integer(fault->rank) : NULL, "host", stored_text(author->host),
        "device", has_worker ? json_integer(device->index) : NULL, "device_name",
        has_worker ? stored_text(device->name) : NULL, "device_uuid",
        has_worker ? stored_text(device->uuid) : NULL, "shot",
        fault->shot > 0 ? json_integer(fault->shot) : NULL, "step", (json_int_t)fault->step,
        "phase", phase_name(fault->phase), "message", stored_text(fault->error.fact), "detail",
        stored_text(fault->error.detail), "hint", stored_text(fault->error.hint), "consequences",
        stored_lines(fault->consequences), "model",
        fault->is_in_stack ? json_integer(fault->model) : NULL);
}

bool record_has_status(const json_t *record, const char *status) {
    return strcmp(stored_get_text(record, "status"), status) == 0;
}

Found record_parse(const char *bytes, size_t size, const char *path, json_t **record, Error *why) {
    Found found = stored_parse(bytes, size, path, "shot", record, why);
    if (found != FOUND_WHOLE)
        return found;
    bool is_known = record_has_status(*record, RECORD_RUNNING);
    for (Outcome outcome = OUTCOME_OK; outcome <= OUTCOME_INTERRUPTED; outcome++)
        is_known = is_known || record_has_status(*record, outcome_name(outcome));
    if (is_known && stored_get_integer(*record, "id") > 0 &&
        json_is_object(json_object_get(*record, "job")))
        return FOUND_WHOLE;
    json_decref(*record);
    *record = NULL;
    error_set(why, STATUS_INPUT, "%s does not describe a shot", path);
    return FOUND_DAMAGED;
}

Found record_read(const char *folder, json_t **record, Error *why) {
    Path path = path_in(folder, RECORD_FILE);
    char *bytes;
    size_t size;
    *record = NULL;
    Found found = stored_read_bytes(path.text, &bytes, &size, why);
    if (found == FOUND_WHOLE)
        found = record_parse(bytes, size, path.text, record, why);
    free(bytes);
    return found;
}

Status record_write(const char *folder, json_t *record, Durability durability, Error *error) {
    return stored_write(path_in(folder, RECORD_FILE).text, json_incref(record), NULL, 0, durability,
                        error);
}

json_t *record_planned_names(const Store *store) {
    const Slices *planned = &store->task->scheme->slices;
    json_t *record = json_pack("{so}", "job", record_job(&store->fingerprint));
    for (int64_t i = 0; i < planned->count; i++)
        list_slice(record, &planned->items[i]);
    json_t *names = layout_names(record);
    json_decref(record);
    return names;
}

static json_t *member_object(json_t *record, const char *key) {
    if (!json_object_get(record, key))
        json_object_set_new(record, key, json_object());
    return json_object_get(record, key);
}

Status record_add_file(json_t *record, const char *folder, const char *name, Error *error) {
    Path path = path_in(folder, "%s", name);
    FileChecksum checksum;
    TRY(disk_checksum(path.text, &checksum, error));
    json_object_set_new(member_object(record, "files"), name,
                        json_integer(disk_file_bytes(path.text)));
    json_object_set_new(member_object(record, "checksums"), name, json_string(checksum.text));
    return STATUS_OK;
}

/* `size` and `checksum` may be NULL. */
static Status check_file(const char *folder, const char *name, const json_t *size,
                         const char *checksum, Error *why) {
    Path path = path_in(folder, "%s", name);
    int64_t bytes = disk_file_bytes(path.text);
    if (bytes < 0)
        return error_set(why, STATUS_INPUT, "%s is missing", name);
    if (size && bytes != json_integer_value(size))
        return error_set(why, STATUS_INPUT, "%s has changed in size", name);
    FileChecksum found;
    if (checksum &&
        (disk_checksum(path.text, &found, why) != STATUS_OK || strcmp(found.text, checksum) != 0))
        return error_set(why, STATUS_INPUT, "%s has changed", name);
    return STATUS_OK;
}

bool record_has_files(const char *folder, const json_t *record, Scrutiny scrutiny, Error *why) {
    json_t *files = json_object_get(record, "files"), *value;
    json_t *checksums = scrutiny == CHECK_BYTES ? json_object_get(record, "checksums") : NULL;
    if (!json_is_object(files)) {
        error_set(why, STATUS_INPUT, "list of files is missing");
        return false;
    }
    const char *name;
    json_object_foreach (files, name, value) {
        const char *checksum = json_string_value(json_object_get(checksums, name));
        if (check_file(folder, name, value, checksum, why) != STATUS_OK)
            return false;
    }
    /* The first release did not list the model's planes. */
    json_t *names = layout_names(record);
    bool has_planes = true;
    json_object_foreach (names, name, value) {
        if (has_planes && json_integer_value(value) == OWN_PLANE && !json_object_get(files, name))
            has_planes = check_file(folder, name, NULL, NULL, why) == STATUS_OK;
    }
    json_decref(names);
    return has_planes;
}
