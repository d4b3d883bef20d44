#include "coordinator/store/start.h"

#include "coordinator/log/log.h"
#include "coordinator/store/existing.h"
#include "coordinator/store/image_files.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/merge.h"
#include "coordinator/store/shared_file.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/sidecar.h"
#include "coordinator/store/stack.h"

#include <inttypes.h>
#include <stdlib.h>

/* By its number, the launch that made each shot of another job. A later run may replace it. */
static Status list_other_jobs(const Store *store, json_t *list, Error *error) {
    Numbers ids;
    TRY(layout_list_shots(store->directory, &ids, error));
    for (int64_t i = 0; i < ids.count; i++) {
        json_t *record;
        Error why;
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, ids.values[i]);
        record_read(layout_shot_folder(store->directory, ids.values[i]).text, &record, &why);
        if (record && !record_is_of_job(store, ids.values[i], record))
            json_object_set(list, number, json_object_get(record, "launch"));
        json_decref(record);
    }
    free(ids.values);
    return STATUS_OK;
}

static Status write_plan(const Store *store, Error *error) {
    json_t *others = json_object();
    json_t *plan = stored_create(
        "plan", sidecar_plan(store->task, store->resources->share.backend, store->plan_text));
    Status status = list_other_jobs(store, others, error);
    json_object_set_new(plan, "other_jobs", others);
    if (store->stack)
        json_object_set_new(plan, "models", json_integer(store->task->model_count));
    if (status != STATUS_OK) {
        json_decref(plan);
        return status;
    }
    bool has_lock = lock_folder(&store->lock, NULL);
    status = store_write_shared(store, PLAN_FILE, plan, has_lock, error);
    lock_release_folder(&store->lock);
    return status;
}

static void announce_resume(const Store *store, const ExistingResults *found) {
    if (found->found_count == 0)
        log_notice("there is nothing to resume in %s, so the run starts from the beginning",
                   store->directory);
    else if (found->kept_count == store->task->shots->count)
        log_notice("every chosen shot in %s is finished already", store->directory);
    else if (found->kept_count > 0)
        log_notice("keeping %" PRId64 " of the %" PRId64 " chosen shots, which are finished",
                   found->kept_count, store->task->shots->count);
}

/* Should this run be killed, the old report, merged files and images must not speak for it. */
static Status remove_summaries(const Store *store, Error *error) {
    if (store->found.kept_count < store->task->shots->count) {
        TRY(merge_remove(store, error));
        TRY(image_files_remove(store, error));
    }
    if (store->found.found_count == store->found.kept_count)
        return STATUS_OK;
    return disk_remove(path_in(store->directory, REPORT_FILE).text, error);
}

static Status take_over(Store *store, Error *error) {
    ExistingResults *found = &store->found;
    /* Only a resume's reading shows which shots stay. */
    bool resumes = store->policy == EXISTING_RESUME;
    if (!resumes)
        TRY(remove_summaries(store, error));
    if (found->found_count > 0)
        TRY(existing_clear(store, found, error));
    if (resumes) {
        if (!store->stack)
            announce_resume(store, found);
        TRY(remove_summaries(store, error));
    }
    TRY(write_plan(store, error));
    lock_reserve_space(&store->lock);
    store->sink.kept_count = found->kept_count;
    if (store->stack)
        TRY(stack_start(store, error));
    store->has_started = true;
    return STATUS_OK;
}

Status store_start(Store *store, Error *error) {
    for (; store; store = store->next_pass)
        if (!store->has_started)
            TRY(take_over(store, error));
    return STATUS_OK;
}
