#include "coordinator/store/store.h"

#include "coordinator/log/log.h"
#include "coordinator/store/disk_sink.h"
#include "coordinator/store/existing.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/report.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/sidecar.h"

#include <inttypes.h>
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

/* Each slice of each open shot has a file open. */
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= WANTED_OPEN_FILES)
        return;
    limit.rlim_cur = limit.rlim_max < WANTED_OPEN_FILES ? limit.rlim_max : WANTED_OPEN_FILES;
    setrlimit(RLIMIT_NOFILE, &limit);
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

/* Writes a file that every run in the folder writes, and takes `root`. Without the lock another may
 * be writing it too, so it is then made under a name that no other can have. */
static Status write_shared(const Store *store, const char *name, json_t *root, bool has_lock,
                           Error *error) {
    const char *directory = store->directory;
    const Author *author = &store->author;
    Path path = path_in(directory, "%s", name);
    Path own = path_in(directory, "%s.%s-%d", name, author->host, (int)getpid());
    TRY(stored_write(has_lock ? path.text : own.text, root, NULL, 0, SYNCED, error));
    return has_lock ? STATUS_OK : disk_rename(own.text, path.text, error);
}

static Status write_plan(const Store *store, bool replaces_results, Error *error) {
    const char *directory = store->directory;
    /* Should this run be killed, the old report must not speak for it. */
    if (replaces_results)
        TRY(disk_remove(path_in(directory, REPORT_FILE).text, error));
    bool has_lock = lock_folder(&store->lock, NULL);
    Status status = write_shared(
        store, PLAN_FILE,
        stored_create("plan",
                      sidecar_plan(store->task, store->resources->share.backend, store->plan_text)),
        has_lock, error);
    lock_release_folder(&store->lock);
    return status;
}

static Status claim_shots(Store *store, Error *error) {
    ExistingResults found;
    /* Under one lock, so that of two runs that want the same shots, one gets them all. */
    lock_folder(&store->lock, NULL);
    Status status = lock_shots(&store->lock, store->task->shots, error);
    lock_release_folder(&store->lock);
    TRY(status);
    TRY(existing_examine(store, &found, error));
    TRY(existing_check_room(store, &found, error));
    existing_check_checkpoint_room(store, &found);
    if (store->policy == EXISTING_RESUME)
        announce_resume(store, &found);

    TRY(write_plan(store, found.found_count > found.kept_count, error));
    if (found.found_count > 0)
        TRY(existing_clear(store, error));
    lock_reserve_space(&store->lock);
    store->sink.kept_count = found.kept_count;
    return STATUS_OK;
}

Status store_open(Store *store, Error *error) {
    allow_many_files();
    /* A job that cannot fit leaves no empty folder behind. */
    if (access(store->directory, F_OK) != 0)
        TRY(existing_check_room(store, &(ExistingResults){0}, error));
    TRY(disk_make_folder(store->directory, error));
    TRY(lock_open(&store->lock, store->directory, error));
    return store->author.coordinator == 0 ? claim_shots(store, error) : STATUS_OK;
}

Status store_create(const Task *task, const Resources *resources, const StoreOptions *options,
                    Store *store, Error *error) {
    *store = (Store){.sink = {.operations = &DISK_SINK, .is_resumable = true},
                     .task = task,
                     .resources = resources,
                     .directory = task->settings->directory,
                     .plan_text = options->plan_text,
                     .need = disk_need_of(task),
                     .policy = options->policy,
                     .author = make_author(resources->machine.peers.rank, options->launch),
                     .workers = json_array(),
                     .recovered = json_array()};
    fingerprint_of_task(task, &store->fingerprint);
    return finisher_create(task, resources, &store->sink.finisher, error);
}

void store_destroy(Store *store) {
    finisher_destroy(&store->sink.finisher);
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
    lock_release_space(&store->lock);
    bool has_lock = lock_folder(&store->lock, &store->sink.finisher.is_cancelled);
    json_t *report;
    Status status = report_merge(store, outcome, &report, error);
    if (status == STATUS_OK)
        status = write_shared(store, REPORT_FILE, report, has_lock, error);
    lock_release_folder(&store->lock);
    TRY(status);
    return disk_sync_folder(store->directory, error);
}
