#include "coordinator/task/finisher.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Small shots are bound by the wait for each sync, so several are finished side by side. */
enum { SMALL_SHOT_SAMPLES = 1 << 24, SMALL_SHOTS_AT_ONCE = 8 };

Status finisher_create(const Task *task, const Resources *resources, Finisher *finisher,
                       Error *error) {
    const Timing *timing = &task->scheme->timing;
    const Machine *machine = &resources->machine;
    bool is_small = task_most_traces(task) * (timing->steps + 1) < SMALL_SHOT_SAMPLES &&
                    (!task->imaging ||
                     box_cells(domain_window(&resources->workload.largest)) < SMALL_SHOT_SAMPLES);
    *finisher = (Finisher){
        .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .cores = machine->devices.cpu.cores / max_i64(machine->peers.core_ranks, 1),
        .most_at_once = max_i64(resources->team_count, is_small ? SMALL_SHOTS_AT_ONCE : 1),
        .last_step = timing->asked_steps};
    if (finisher->wake_fd < 0)
        return error_set(error, STATUS_OUTPUT, "cannot watch background work: %s", strerror(errno));
    return STATUS_OK;
}

/* Takes the shot at `*link` out of the list, once its work has ended. */
static Status collect(Finishing **link, Error *error) {
    Finishing *finishing = *link;
    *link = finishing->next;
    Status status = background_collect(&finishing->background, error);
    finishing->destroy(finishing->context);
    return status;
}

void finisher_destroy(Finisher *finisher) {
    finisher->is_cancelled = true;
    for (Error unheard; finisher->first;)
        collect(&finisher->first, &unheard);
    if (finisher->wake_fd > 0)
        close(finisher->wake_fd);
}

static int count_busy(const Finisher *finisher) {
    int count = 0;
    for (const Finishing *finishing = finisher->first; finishing; finishing = finishing->next)
        count += background_is_busy(&finishing->background);
    return count;
}

bool finisher_has_room(const Finisher *finisher) {
    return count_busy(finisher) < finisher->most_at_once;
}

static void clear_wake_fd(const Finisher *finisher) {
    eventfd_t count;
    eventfd_read(finisher->wake_fd, &count);
}

void finisher_add(Finisher *finisher, Finishing *finishing) {
    while (!finisher_has_room(finisher)) {
        poll(&(struct pollfd){.fd = finisher->wake_fd, .events = POLLIN}, 1, 100);
        clear_wake_fd(finisher);
    }
    finishing->threads = (int)max_i64(finisher->cores / (count_busy(finisher) + 1), 1);
    Finishing **end = &finisher->first;
    while (*end)
        end = &(*end)->next;
    *end = finishing;
    background_start(&finishing->background, finishing->work, finishing->context,
                     finisher->wake_fd);
}

Fault finisher_fault(const Finisher *finisher, int64_t shot, const Error *error) {
    return (Fault){.kind = fault_kind_of(error),
                   .rank = -1,
                   .shot = shot,
                   .step = finisher->last_step,
                   .phase = PHASE_OUTPUT,
                   .error = *error};
}

Status finisher_poll(Finisher *finisher, Fault *fault) {
    clear_wake_fd(finisher);
    for (Finishing **link = &finisher->first; *link;) {
        if (background_is_busy(&(*link)->background)) {
            link = &(*link)->next;
            continue;
        }
        Error error;
        int64_t shot = (*link)->shot;
        if (collect(link, &error) != STATUS_OK && !finisher->is_cancelled) {
            *fault = finisher_fault(finisher, shot, &error);
            eventfd_write(finisher->wake_fd, 1); /* later shots may have ended too */
            return error_status(&error);
        }
    }
    return STATUS_OK;
}
