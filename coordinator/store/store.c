#include "coordinator/store/store.h"

#include "coordinator/log/log.h"
#include "coordinator/store/disk_sink.h"
#include "coordinator/store/existing.h"
#include "coordinator/store/image_files.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/merge.h"
#include "coordinator/store/report.h"
#include "coordinator/store/shared_file.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/stack.h"
#include "coordinator/store/start.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { WANTED_OPEN_FILES = 1 << 16 };

void store_name_launch(char *name, size_t size) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(name, size, "%lld.%09ld-%d", (long long)now.tv_sec, now.tv_nsec, (int)getpid());
}

static Author make_author(int rank, const char *launch) {
    Author author = {.coordinator = rank};
    gethostname(author.host, sizeof author.host - 1);
    if (launch)
        snprintf(author.launch, sizeof author.launch, "%s", launch);
    else
        store_name_launch(author.launch, sizeof author.launch);
    return author;
}

/* Every worker, and every shot that is open, takes a few. */
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= WANTED_OPEN_FILES)
        return;
    limit.rlim_cur = limit.rlim_max < WANTED_OPEN_FILES ? limit.rlim_max : WANTED_OPEN_FILES;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool is_among_results(const Store *store, const char *path) {
    char folder[PATH_MAX], real[PATH_MAX];
    if (!realpath(store->directory, folder) || !realpath(path, real) ||
        strncmp(real, folder, strlen(folder)) != 0)
        return false;
    const char *rest = real + strlen(folder);
    return !rest[0] || strncmp(rest, "/shot-", strlen("/shot-")) == 0 ||
           (rest[0] == '/' && merge_lists(store, rest + 1));
}

/* It comes before the refusal of existing results, whose hint of --overwrite would lose the data.
 */
static Status check_observed_apart(const Store *store, Error *error) {
    const Settings *settings = store->task->settings;
    const PointsSpec *files = &settings->observed.files;
    if (!task_makes_images(settings->task) && !settings_observed_gives_points(settings))
        return STATUS_OK;
    for (int64_t i = 0; i < files->count; i++)
        if (is_among_results(store, files->items[i].path)) {
            error_at(error, settings->observed.where,
                     "observed is %s, but this run would replace the results in %s",
                     files->items[i].path, store->directory);
            return error_hint(error, "set another output.directory");
        }
    return STATUS_OK;
}

static Status claim_shots(Store *store, Error *error) {
    /* Under one lock, so that of two runs that want the same shots, one gets them all. */
    lock_folder(&store->lock, NULL);
    Status status = lock_shots(
        &store->lock, store->stack ? &(ShotList){(int64_t[]){1}, 1} : store->task->shots, error);
    lock_release_folder(&store->lock);
    TRY(status);
    TRY(check_observed_apart(store, error));
    TRY(existing_examine(store, &store->found, error));
    double merged_bytes;
    TRY(merge_examine(store, &merged_bytes, error));
    store->found.spare_bytes += merged_bytes;
    TRY(image_files_examine(store, &store->found.spare_bytes, error));
    if (store->stack)
        TRY(stack_examine(store, &store->found.spare_bytes, error));
    TRY(existing_check_room(store, &store->found, error));
    existing_check_checkpoint_room(store, &store->found);
    /* Other coordinators write as soon as they have a shot, and cannot wait for this one. */
    bool can_wait = store->resources->machine.peers.ranks <= 1;
    if (store->policy == EXISTING_OVERWRITE &&
        (store->found.found_count > 0 || store->found.spare_bytes > 0) && can_wait)
        return STATUS_OK;
    return store_start(store, error);
}

Status store_open(Store *store, Error *error) {
    allow_many_files();
    /* A job that cannot fit leaves no empty folder behind. */
    if (access(store->directory, F_OK) != 0)
        TRY(existing_check_room(store, &(ExistingResults){0}, error));
    TRY(disk_make_folder(store->directory, error));
    TRY(lock_open(&store->lock, store->directory, error));
    store->has_started = store->author.coordinator != 0;
    return store->has_started ? STATUS_OK : claim_shots(store, error);
}

Status store_create(const Task *task, const Resources *resources, const StoreOptions *options,
                    Store *store, Error *error) {
    *store = (Store){.sink = {.operations = task->model->members                      ? &STACK_SINK
                                            : task_makes_images(task->settings->task) ? &SHARE_SINK
                                                                                      : &DISK_SINK,
                              .is_resumable = true},
                     .task = task,
                     .resources = resources,
                     .directory = task->settings->directory,
                     .plan_text = options->plan_text,
                     .need = disk_need_of(task, resources),
                     .policy = options->policy,
                     .author = make_author(resources->machine.peers.rank, options->launch),
                     .workers = json_array(),
                     .recovered = json_array()};
    fingerprint_of_task(task, &store->fingerprint);
    if (task->model->members)
        TRY(stack_create(store, error));
    return finisher_create(task, resources, &store->sink.finisher, error);
}

void store_destroy(Store *store) {
    finisher_destroy(&store->sink.finisher);
    stack_destroy(store);
    lock_close(&store->lock);
    json_decref(store->workers);
    json_decref(store->recovered);
    json_decref(store->fault);
}

Status store_write_report(Store *store, Outcome outcome, const Error *cause, Error *error) {
    if (outcome == OUTCOME_FAILED && cause && !store->fault) {
        FaultKind kind = cause->status == STATUS_OUTPUT      ? FAULT_IO
                         : cause->status == STATUS_NUMERICAL ? FAULT_NUMERICAL
                                                             : FAULT_EXIT;
        store->fault =
            record_fault(&store->author, &(Fault){.kind = kind, .rank = -1, .error = *cause});
    }
    if (!store->has_started)
        log_notice("the run did not start, so the earlier results in %s are kept",
                   store->directory);
    if (store->stack)
        TRY(stack_finish(store, error));
    lock_release_space(&store->lock);
    bool has_lock = lock_folder(&store->lock, &store->sink.finisher.is_cancelled);
    json_t *report;
    Status status = report_merge(store, outcome, &report, error);
    if (status == STATUS_OK)
        status = store_write_shared(store, REPORT_FILE, report, has_lock, error);
    lock_release_folder(&store->lock);
    TRY(status);
    return disk_sync_folder(store->directory, error);
}
