#include "coordinator/store/report.h"

#include "coordinator/log/log.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/sidecar.h"
#include "coordinator/store/stack.h"
#include "coordinator/store/totals.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const Store *store;
    Outcome outcome; /* of this coordinator */
    json_t *peers;   /* the report of this launch's coordinators that have ended, or NULL */
    json_t *shots;
    Totals totals;
    double misfit;
    bool has_misfit;
    Outcome shots_outcome;
    json_t *shot_fault;                     /* of the first shot that failed */
    int64_t stranger_count, first_stranger; /* shots of another job */
} ReportMerge;

static Outcome worse(Outcome outcome, const char *status) {
    if (outcome == OUTCOME_FAILED || strcmp(status, outcome_name(OUTCOME_FAILED)) == 0)
        return OUTCOME_FAILED;
    return strcmp(status, outcome_name(OUTCOME_INTERRUPTED)) == 0 ? OUTCOME_INTERRUPTED : outcome;
}

/* A record that says `running` is true only while its coordinator is. */
static const char *true_status(const ReportMerge *merge, int64_t id, const json_t *record) {
    const Author *author = &merge->store->author;
    if (!record_has_status(record, RECORD_RUNNING))
        return stored_get_text(record, "status");
    if (strcmp(stored_get_text(record, "launch"), author->launch) != 0)
        return lock_is_held_by_another(&merge->store->lock, id) ? RECORD_RUNNING
                                                                : outcome_name(OUTCOME_INTERRUPTED);
    if (stored_get_integer(record, "coordinator") != author->coordinator)
        return RECORD_RUNNING;
    return outcome_name(merge->outcome == OUTCOME_FAILED ? OUTCOME_FAILED : OUTCOME_INTERRUPTED);
}

static json_t *last_ranks(const json_t *record) {
    const json_t *tries = json_object_get(record, "tries");
    const json_t *last = json_array_get(tries, json_array_size(tries) - 1);
    json_t *ranks = json_array(), *worker;
    size_t index;
    json_array_foreach (json_object_get(last, "workers"), index, worker)
        json_array_append(ranks, json_object_get(worker, "rank"));
    return ranks;
}

static void add_misfit(ReportMerge *merge, const json_t *record, json_t *shot) {
    json_t *misfit = json_object_get(record, "misfit");
    if (!json_is_number(misfit) || !record_has_status(record, outcome_name(OUTCOME_OK)))
        return;
    json_object_set(shot, "misfit", misfit);
    merge->misfit += json_number_value(misfit);
    merge->has_misfit = true;
}

static void add_shot(ReportMerge *merge, int64_t id, const json_t *record) {
    bool is_listed = id <= merge->store->task->survey->shots.count;
    bool is_stranger = !record_is_of_job(merge->store, id, record);
    if (is_stranger && merge->stranger_count++ == 0)
        merge->first_stranger = id;
    if (!is_listed)
        return;
    const char *status = true_status(merge, id, record);
    json_t *shot = json_pack(
        "{sI ss sI sI ss sI so}", "id", (json_int_t)id, "status", status, "resumed_from_step",
        (json_int_t)stored_get_integer(record, "resumed_from_step"), "step",
        (json_int_t)stored_get_integer(record, "step"), "host", stored_get_text(record, "host"),
        "coordinator", (json_int_t)stored_get_integer(record, "coordinator"), "ranks",
        last_ranks(record));
    if (is_stranger) {
        json_object_set_new(shot, "other_job", json_true());
    } else {
        json_object_set_new(shot, "loop_seconds",
                            stored_real(totals_add_record(&merge->totals, record)));
        add_misfit(merge, record, shot);
        merge->shots_outcome = worse(merge->shots_outcome, status);
        if (!merge->shot_fault && record_has_status(record, outcome_name(OUTCOME_FAILED)))
            merge->shot_fault = json_incref(json_object_get(record, "fault"));
    }
    json_array_append_new(merge->shots, shot);
}

static Status add_shots(ReportMerge *merge, Error *error) {
    const char *directory = merge->store->directory;
    Numbers ids;
    TRY(layout_list_shots(directory, &ids, error));
    for (int64_t i = 0; i < ids.count; i++) {
        json_t *record;
        Error why;
        Found found = record_read(layout_shot_folder(directory, ids.values[i]).text, &record, &why);
        if (found == FOUND_WHOLE)
            add_shot(merge, ids.values[i], record);
        else if (found != FOUND_NOTHING)
            log_warning("the report leaves out shot %" PRId64 ": %s", ids.values[i], why.fact);
        json_decref(record);
    }
    free(ids.values);
    if (merge->stranger_count > 0)
        log_warning("%s also holds results of another job, in %" PRId64
                    " of its shot folders; the first is that of shot %" PRId64 "\n"
                    "  hint: remove those folders, or keep each job in its own output.directory",
                    directory, merge->stranger_count, merge->first_stranger);
    return STATUS_OK;
}

static json_t *read_peers(const Store *store, const char *path) {
    json_t *report = NULL;
    Error why;
    if (store->resources->machine.peers.ranks > 1 &&
        stored_read(path, "report", &report, &why) == FOUND_WHOLE &&
        strcmp(stored_get_text(report, "launch"), store->author.launch) == 0)
        return report;
    json_decref(report);
    return NULL;
}

/* A new list that starts with what the peers have under `key`. */
static json_t *list_from_peers(const ReportMerge *merge, const char *key) {
    json_t *list = json_array();
    json_array_extend(list, json_object_get(merge->peers, key));
    return list;
}

static bool is_in(const json_t *list, const json_t *item) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), item))
            return true;
    return false;
}

/* A coordinator that writes the report again finds its own among the peers'. */
static json_t *list_recovered(const ReportMerge *merge) {
    json_t *recovered = list_from_peers(merge, "recovered"), *fault;
    size_t index;
    json_array_foreach (merge->store->recovered, index, fault) {
        if (!is_in(json_object_get(merge->peers, "recovered"), fault))
            json_array_append(recovered, fault);
    }
    return recovered;
}

static json_t *list_warnings(const ReportMerge *merge) {
    json_t *warnings = list_from_peers(merge, "warnings");
    for (int i = 0; log_kept_warning(i); i++) {
        json_t *warning = stored_text(log_kept_warning(i));
        if (!is_in(warnings, warning))
            json_array_append(warnings, warning);
        json_decref(warning);
    }
    return warnings;
}

static json_t *list_coordinators(const ReportMerge *merge) {
    const Store *store = merge->store;
    json_t *coordinators = list_from_peers(merge, "coordinators");
    for (size_t i = json_array_size(coordinators); i-- > 0;)
        if (stored_get_integer(json_array_get(coordinators, i), "coordinator") ==
            store->author.coordinator)
            json_array_remove(coordinators, i);
    json_array_append_new(coordinators,
                          json_pack("{si so si ss sO?}", "coordinator", store->author.coordinator,
                                    "host", stored_text(store->author.host), "pid", (int)getpid(),
                                    "status", outcome_name(merge->outcome), "fault", store->fault));
    return coordinators;
}

/* How this launch ended or, if that was well, how the folder's shots did. */
static void add_verdict(const ReportMerge *merge, const json_t *coordinators, json_t *report) {
    Outcome outcome = OUTCOME_OK;
    json_t *fault = NULL, *coordinator;
    size_t index;
    json_array_foreach (coordinators, index, coordinator) {
        outcome = worse(outcome, stored_get_text(coordinator, "status"));
        if (!json_is_object(fault))
            fault = json_object_get(coordinator, "fault");
    }
    if (outcome == OUTCOME_OK)
        outcome = merge->shots_outcome;
    if (outcome == OUTCOME_FAILED && !json_is_object(fault))
        fault = merge->shot_fault;
    json_object_set_new(report, "status", json_string(outcome_name(outcome)));
    json_object_set(report, "fault", fault ? fault : json_null());
}

static void add_workers(ReportMerge *merge, json_t *report) {
    const char *launch_name = merge->store->author.launch;
    json_t *worker, *halo = json_array();
    size_t index;
    json_array_foreach (json_object_get(merge->peers, "workers"), index, worker)
        totals_add_worker(&merge->totals, launch_name, worker);
    json_array_foreach (merge->store->workers, index, worker)
        totals_add_worker(&merge->totals, launch_name, worker);
    const json_t *launch = totals_find_launch(&merge->totals, launch_name);
    json_t *workers = totals_workers(launch);
    json_array_foreach (workers, index, worker) {
        if (json_is_string(json_object_get(worker, "halo")))
            json_array_append(halo, json_object_get(worker, "halo"));
    }
    const char *backend = stored_get_text(launch, "backend");
    json_object_update_new(
        report,
        json_pack("{ss ss so so}", "backend",
                  backend[0] ? backend : backend_name(merge->store->resources->share.backend),
                  "kernel", stored_get_text(launch, "kernel"), "workers", workers, "halo", halo));
}

static json_t *build_report(ReportMerge *merge) {
    const Store *store = merge->store;
    const Task *task = store->task;
    json_t *report = json_object(), *coordinators = list_coordinators(merge);
    add_verdict(merge, coordinators, report);
    json_object_set_new(report, "task", json_string(imaging_task_name(task->settings->task)));
    json_object_set_new(report, "misfit",
                        merge->has_misfit ? stored_real(merge->misfit) : json_null());
    add_workers(merge, report);
    double seconds = totals_loop_seconds(&merge->totals), cells = merge->totals.cells_updated;
    json_t *rest = json_pack(
        "{sf sI so so so so so sO so so so}", "dt", task->scheme->domain.dt_s, "steps",
        (json_int_t)task->scheme->timing.asked_steps, "loop_seconds", stored_real(seconds),
        "cells_updated",
        fabs(cells) < 0x1p63 ? json_integer((json_int_t)cells) : stored_real(cells),
        "gpoints_per_second", stored_real(seconds > 0 ? cells / seconds / 1e9 : 0), "recovered",
        list_recovered(merge), "warnings", list_warnings(merge), "shots", merge->shots, "launch",
        stored_text(merge->store->author.launch), "coordinators", coordinators, "plan",
        sidecar_plan(task, store->resources->share.backend, store->plan_text));
    if (json_object_update_new(report, rest) == 0)
        return stored_create("report", report);
    json_decref(report);
    return NULL;
}

Status report_merge(const Store *store, Outcome outcome, json_t **report, Error *error) {
    Path path = path_in(store->directory, REPORT_FILE);
    ReportMerge merge = {.store = store,
                         .outcome = outcome,
                         .peers = read_peers(store, path.text),
                         .shots = json_array(),
                         .totals = totals_create()};
    json_t *stack = store->stack ? stack_record(store) : NULL;
    totals_add_record(&merge.totals, stack);
    json_decref(stack);
    Status status = add_shots(&merge, error);
    *report = status == STATUS_OK ? build_report(&merge) : NULL;
    totals_destroy(&merge.totals);
    json_decref(merge.peers);
    json_decref(merge.shots);
    json_decref(merge.shot_fault);
    return status;
}
