#include "coordinator/store/store.h"

#include "coordinator/log/log.h"
#include "coordinator/store/existing.h"
#include "coordinator/store/internal.h"
#include "coordinator/store/layout.h"
#include "proto/clock.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

/* Small shots are bound by the wait for each sync, so several are finished side by side. */
enum { SMALL_SPOOL_BYTES = 1 << 26, SMALL_SHOTS_AT_ONCE = 8, WANTED_OPEN_FILES = 1 << 16 };

void output_name_launch(char *name, size_t size) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(name, size, "%lld.%09ld-%d", (long long)now.tv_sec, now.tv_nsec, (int)getpid());
}

static Author make_author(const Plan *plan, const char *launch) {
    Author author = {.coordinator = plan->peers.rank};
    gethostname(author.host, sizeof author.host - 1);
    if (launch)
        snprintf(author.launch, sizeof author.launch, "%s", launch);
    else
        output_name_launch(author.launch, sizeof author.launch);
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

static void announce_resume(const Plan *plan, const ExistingResults *found) {
    if (found->found_count == 0)
        log_notice("there is nothing to resume in %s, so the run starts from the beginning",
                   plan->settings->directory);
    else if (found->kept_count == plan->chosen.count)
        log_notice("every chosen shot in %s is finished already", plan->settings->directory);
    else if (found->kept_count > 0)
        log_notice("keeping %" PRId64 " of the %" PRId64 " chosen shots, which are finished",
                   found->kept_count, plan->chosen.count);
}

/* Writes a file that every run in the folder writes, and takes `root`. Out of turn another may be
 * writing it too, so it is then made under a name that no other can have. */
static Status write_shared(const Output *output, const char *name, json_t *root, bool has_lock,
                           Error *error) {
    const char *directory = output->plan->settings->directory;
    const Author *author = &output->notes.author;
    Path path = path_in(directory, "%s", name);
    Path own = path_in(directory, "%s.%s-%d", name, author->host, (int)getpid());
    TRY(stored_write(has_lock ? path.text : own.text, root, NULL, 0, SYNCED, error));
    return has_lock ? STATUS_OK : disk_rename(own.text, path.text, error);
}

static Status write_plan(const Output *output, bool replaces_results, Error *error) {
    const char *directory = output->plan->settings->directory;
    /* Should this run be killed, the old report must not speak for it. */
    if (replaces_results)
        TRY(disk_remove(path_in(directory, REPORT_FILE).text, error));
    bool has_lock = lock_folder(&output->lock, NULL);
    Status status = write_shared(
        output, PLAN_FILE, stored_create("plan", sidecar_plan(output->plan)), has_lock, error);
    lock_release_folder(&output->lock);
    return status;
}

static Status claim_shots(Output *output, Error *error) {
    const Plan *plan = output->plan;
    ExistingResults found;
    /* In turn, so that of two runs that want the same shots, one gets them all. */
    lock_folder(&output->lock, NULL);
    Status status = lock_shots(&output->lock, &plan->chosen, error);
    lock_release_folder(&output->lock);
    TRY(status);
    TRY(existing_examine(plan, output->policy, &found, error));
    TRY(existing_check_room(plan, &found, error));
    existing_check_checkpoint_room(plan, &found);
    if (output->policy == EXISTING_RESUME)
        announce_resume(plan, &found);

    TRY(write_plan(output, found.found_count > found.kept_count, error));
    if (found.found_count > 0)
        TRY(existing_clear(plan, output->policy, error));
    lock_reserve_space(&output->lock);
    output->progress.shot_count =
        divide_up(plan->chosen.count - found.kept_count, max_i64(plan->peers.ranks, 1));
    return STATUS_OK;
}

static Status open_folder(Output *output, Error *error) {
    const Plan *plan = output->plan;
    const char *directory = plan->settings->directory;
    if (output->wake_fd < 0)
        return file_output_error(error, "watch", directory);
    /* A job that cannot fit leaves no empty folder behind. */
    if (access(directory, F_OK) != 0)
        TRY(existing_check_room(plan, &(ExistingResults){0}, error));
    TRY(disk_make_folder(directory, error));
    TRY(lock_open(&output->lock, directory, error));
    return plan->peers.rank == 0 ? claim_shots(output, error) : STATUS_OK;
}

Status output_open(const Plan *plan, const OutputOptions *options, Output **made, Error *error) {
    *made = NULL;
    Output *output = calloc(1, sizeof *output);
    if (!output)
        return disk_no_memory(plan->settings->directory, error);
    output->plan = plan;
    output->policy = options->policy;
    output->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    output->notes = (RunNotes){.author = make_author(plan, options->launch),
                               .workers = json_array(),
                               .recovered = json_array()};
    /* Coordinators that share the shots each expect an equal part of them. */
    output->progress.shot_count = divide_up(plan->chosen.count, max_i64(plan->peers.ranks, 1));
    output->progress.steps_a_shot = plan->steps;
    allow_many_files();
    Status status = open_folder(output, error);
    if (status == STATUS_OK)
        *made = output;
    else
        output_destroy(output);
    return status;
}

static void drop_finishing_shots(Output *output) {
    while (output->finishing) {
        ShotOutput *shot = output->finishing;
        output->finishing = shot->next;
        shot_output_destroy(shot);
    }
}

void output_destroy(Output *output) {
    if (!output)
        return;
    output_cancel(output);
    drop_finishing_shots(output);
    lock_close(&output->lock);
    if (output->wake_fd >= 0)
        close(output->wake_fd);
    json_decref(output->notes.workers);
    json_decref(output->notes.recovered);
    json_decref(output->notes.fault);
    free(output);
}

bool output_shot_is_kept(const Output *output, int64_t id) {
    return output->policy == EXISTING_RESUME && existing_is_finished(output->plan, id);
}

static int count_busy(const Output *output) {
    int count = 0;
    for (const ShotOutput *shot = output->finishing; shot; shot = shot->next)
        count += background_is_busy(&shot->finishing);
    return count;
}

bool output_has_room(const Output *output) {
    const Plan *plan = output->plan;
    int64_t least = plan->disk.spool_bytes < SMALL_SPOOL_BYTES ? SMALL_SHOTS_AT_ONCE : 1;
    return count_busy(output) < max_i64(plan->team_count, least);
}

static void clear_wake_fd(const Output *output) {
    eventfd_t count;
    eventfd_read(output->wake_fd, &count);
}

static void wait_for_room(const Output *output) {
    while (!output_has_room(output)) {
        poll(&(struct pollfd){.fd = output->wake_fd, .events = POLLIN}, 1, 100);
        clear_wake_fd(output);
    }
}

void output_finish_shot(ShotOutput *shot, const TeamWork *work) {
    Output *output = shot->output;
    const Plan *plan = output->plan;
    Progress *progress = &output->progress;
    record_end(shot->record, &output->notes.author, OUTCOME_OK, work, NULL);
    progress_start(progress, work->loop_start_s);
    progress->steps_done += plan->steps - shot->step;
    progress->steps_taken += plan->steps - shot->step;
    progress->cells_updated -= shot->cells_updated;
    for (int i = 0; i < work->members; i++)
        progress->cells_updated += work->member[i].cells_updated;
    progress->shot_count = max_i64(progress->shot_count, ++progress->shots_done);

    wait_for_room(output);
    int64_t sharers = (count_busy(output) + 1) * max_i64(plan->peers.core_ranks, 1);
    shot->finishing_threads = (int)max_i64(plan->devices.cpu.cores / sharers, 1);
    ShotOutput **end = &output->finishing;
    while (*end)
        end = &(*end)->next;
    *end = shot;
    background_start(&shot->finishing, finish_shot, shot, output->wake_fd);
}

int output_fd(const Output *output) {
    return output->wake_fd;
}

static void show_progress(Output *output) {
    bool is_terminal = log_is_terminal();
    double now_s = clock_now_s();
    if (!progress_is_due(&output->progress, now_s, is_terminal))
        return;
    char line[160];
    progress_format(&output->progress, now_s, is_terminal, line, sizeof line);
    if (is_terminal)
        log_progress(line);
    else
        log_notice("%s", line);
}

Status output_poll(Output *output, Fault *fault) {
    clear_wake_fd(output);
    show_progress(output);
    for (ShotOutput **link = &output->finishing; *link;) {
        ShotOutput *shot = *link;
        if (background_is_busy(&shot->finishing)) {
            link = &shot->next;
            continue;
        }
        *link = shot->next;
        Error error;
        Status status = background_collect(&shot->finishing, &error);
        bool has_failed = status != STATUS_OK && !atomic_load(&output->is_cancelled);
        if (has_failed)
            *fault = shot->fault;
        shot_output_destroy(shot);
        if (has_failed) {
            eventfd_write(output->wake_fd, 1); /* later shots may have ended too */
            return status;
        }
    }
    return STATUS_OK;
}

bool output_is_idle(const Output *output) {
    return output->finishing == NULL;
}

void output_cancel(Output *output) {
    atomic_store(&output->is_cancelled, true);
}

void output_note_worker(Output *output, const WorkerInfo *worker) {
    json_array_append_new(output->notes.workers, record_worker(&output->notes.author, worker));
}

void output_note_recovered(Output *output, const Fault *fault) {
    json_array_append_new(output->notes.recovered, record_fault(&output->notes.author, fault));
}

void output_note_fault(Output *output, const Fault *fault) {
    if (!output->notes.fault)
        output->notes.fault = record_fault(&output->notes.author, fault);
}

Status output_write_report(Output *output, Outcome outcome, const Error *cause, Error *error) {
    drop_finishing_shots(output);
    log_progress("");
    if (outcome == OUTCOME_FAILED && cause) {
        FaultKind kind = cause->status == STATUS_OUTPUT      ? FAULT_IO
                         : cause->status == STATUS_NUMERICAL ? FAULT_NUMERICAL
                                                             : FAULT_EXIT;
        output_note_fault(output, &(Fault){.kind = kind, .rank = -1, .error = *cause});
    }
    output->notes.outcome = outcome;
    lock_release_space(&output->lock);
    bool has_lock = lock_folder(&output->lock, &output->is_cancelled);
    json_t *report;
    Status status = report_merge(output->plan, &output->notes, &output->lock, &report, error);
    if (status == STATUS_OK)
        status = write_shared(output, REPORT_FILE, report, has_lock, error);
    lock_release_folder(&output->lock);
    TRY(status);
    return disk_sync_folder(output->plan->settings->directory, error);
}
