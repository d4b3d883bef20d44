#include "coordinator/pool/worker_group.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/task/stop.h"
#include "proto/clock.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* From the abort to SIGKILL. A GPU's worker needs a while to hand its context back. */
static const double CPU_GRACE_S = 0.3, GPU_GRACE_S = 1;
/* From then until a process that is stuck in a driver is left behind. */
static const double KILL_WAIT_S = 5;
/* How long a signal to a worker, or a breach of the protocol, waits for an explanation: the same
 * signal reaching the coordinator, or the worker's death. */
static const double DOUBT_S = 0.25;

static Status start_member(WorkerGroup *group, const Resources *resources, int control_fd,
                           Error *error) {
    const Launch *launch = &group->control->launch;
    int member = group->members, rank = launch->first_rank + member;
    char rank_text[16], fd_text[16];
    snprintf(rank_text, sizeof rank_text, "%d", rank);
    snprintf(fd_text, sizeof fd_text, "%d", control_fd);
    ChildStart start = {.arguments = {"--rank", rank_text, "--control", fd_text},
                        .inherited = {control_fd, launch->doorbell_fd},
                        .inherited_count = 2,
                        .output_fd = -1};
    TRY(child_start(&start, &group->children[member], error));
    group->workers[member] =
        (WorkerInfo){.rank = rank,
                     .pid = group->children[member].pid,
                     .device = *machine_device(&resources->machine, launch->devices[member])};
    group->members++;
    return STATUS_OK;
}

static Status check_file_size_limit(int members, Error *error) {
    struct rlimit limit;
    int64_t bytes = control_bytes(members);
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= (rlim_t)bytes)
        return STATUS_OK;
    error_set(error, STATUS_OUTPUT,
              "cannot make the workers' shared memory of %s: files are limited to %s",
              wording_bytes((double)bytes).text, wording_bytes((double)limit.rlim_cur).text);
    return error_hint(error, "raise `ulimit -f`, which applies to shared memory too");
}

Status group_start(WorkerGroup *group, const Resources *resources, const TeamPlan *team,
                   GroupStart start, Error *error) {
    group->stall_timeout_s = resources->workload.settings->stall_timeout_s;
    group->grace_s = resources->share.backend == BACKEND_CUDA ? GPU_GRACE_S : CPU_GRACE_S;
    group->watched_s = clock_now_s();

    Launch launch = {.members = team->members,
                     .first_rank = team->first_rank,
                     .backend = resources->share.backend,
                     .threads = resources->threads,
                     .restarts = start.restarts,
                     .coordinator_pid = getpid(),
                     .doorbell_fd = start.doorbell_fd};
    for (int i = 0; i < team->members; i++)
        launch.devices[i] = team->devices[i];
    snprintf(launch.socket_path, sizeof launch.socket_path, "%s", start.socket_path);
    int control_fd = -1;
    TRY(check_file_size_limit(team->members, error));
    TRY(control_create(&launch, &group->control, &control_fd, error));

    Status status = STATUS_OK;
    while (status == STATUS_OK && group->members < team->members)
        status = start_member(group, resources, control_fd, error);
    close(control_fd);
    return status;
}

void group_clear(WorkerGroup *group) {
    control_destroy(group->control);
    memset(group, 0, sizeof *group);
}

int group_find(const WorkerGroup *group, int32_t pid) {
    for (int i = 0; i < group->members; i++)
        if (group->children[i].pid == pid)
            return i;
    return -1;
}

void group_await_answers(WorkerGroup *group) {
    for (int i = 0; i < group->members; i++)
        group->answered[i] = false;
}

bool group_has_answered(const WorkerGroup *group) {
    for (int i = 0; i < group->members; i++)
        if (!group->answered[i])
            return false;
    return true;
}

int64_t group_step(const WorkerGroup *group) {
    int64_t step = MAX_STEPS;
    for (int i = 0; i < group->members; i++)
        step = clamp_i64(group->control->slots[i].step, 0, step);
    return step;
}

int64_t group_cells_updated(const WorkerGroup *group) {
    int64_t cells = 0;
    for (int i = 0; i < group->members; i++)
        cells += group->control->slots[i].cells_updated;
    return cells;
}

void group_read_work(const WorkerGroup *group, int member, MemberWork *work) {
    const WorkerSlot *slot = &group->control->slots[member];
    work->cells_updated = slot->cells_updated;
    for (int kind = 0; kind < SPENT_KINDS; kind++)
        work->spent_s[kind] = 1e-9 * (double)slot->spent_ns[kind];
}

static Phase phase_of(const WorkerSlot *slot) {
    return (Phase)clamp_i64(slot->phase, 0, PHASES - 1);
}

static bool is_in_doubt(const Symptom *symptom) {
    return symptom->sign == SIGN_SIGNALLED || symptom->sign == SIGN_NONSENSE;
}

/* The first symptom of a member stands, unless it is in doubt and the new one is certain. */
static void note(WorkerGroup *group, int member, Symptom symptom) {
    Symptom *noted = &group->symptoms[member];
    bool is_certain = symptom.sign == SIGN_DEATH || symptom.sign == SIGN_ERROR_RECORD;
    if (noted->sign != SIGN_NONE && !(is_in_doubt(noted) && is_certain))
        return;
    const WorkerSlot *slot = &group->control->slots[member];
    if (symptom.sign != SIGN_ERROR_RECORD)
        symptom.time_s = group->watched_s;
    symptom.phase = phase_of(slot);
    symptom.step = slot->step;
    symptom.was_copying = slot->is_copying;
    *noted = symptom;
}

void group_accuse(WorkerGroup *group, int member, const Error *error) {
    note(group, member, symptom_of_nonsense(error));
}

static bool ended_as_told(const WorkerGroup *group, const Child *child) {
    if (child->signal)
        return child->killed && child->signal == SIGKILL;
    return child->status == 0 && (group->has_quit || group->aborted_s > 0);
}

static void examine(WorkerGroup *group, int member) {
    Child *child = &group->children[member];
    const WorkerSlot *slot = &group->control->slots[member];
    /* In this order: a worker writes its error record before it exits. */
    child_poll(child);
    if (slot->fault != FAULT_NONE)
        note(group, member, symptom_of_error_record(slot));
    else if (!child->alive && !ended_as_told(group, child))
        note(group, member, symptom_of_death(child));
    else if (slot->signal && !group->stop_signal && !stop_ignores(slot->signal))
        note(group, member, symptom_of_signal(slot->signal));
}

static bool has_failed(WorkerGroup *group) {
    bool failed = false;
    for (int i = 0; i < group->members; i++) {
        Symptom *symptom = &group->symptoms[i];
        if (symptom->sign == SIGN_SIGNALLED && group->stop_signal)
            symptom->sign = SIGN_NONE;
        if (symptom->sign != SIGN_NONE)
            failed |= !is_in_doubt(symptom) || group->watched_s - symptom->time_s >= DOUBT_S;
    }
    return failed;
}

static void tell_of_slow_disks(WorkerGroup *group) {
    for (int i = 0; i < group->members; i++) {
        if (group->watch.disk_s[i] < group->stall_timeout_s || group->told_of_disk[i])
            continue;
        group->told_of_disk[i] = true;
        log_notice("rank %d has waited %.1f s for the disk; the run waits with it",
                   group->workers[i].rank, group->watch.disk_s[i]);
    }
}

static void tell_of_unpinned_memory(WorkerGroup *group) {
    for (int i = 0; i < group->members && !group->told_of_pinning; i++) {
        const WorkerSlot *slot = &group->control->slots[i];
        group->told_of_pinning = slot->is_unpinned;
        if (group->told_of_pinning)
            log_warning("rank %d cannot pin host memory, so its copies are slower: %.*s",
                        group->workers[i].rank, (int)sizeof slot->pin_trouble, slot->pin_trouble);
    }
}

static void look_for_stall(WorkerGroup *group, double elapsed_s) {
    WorkerSample samples[MAX_MEMBERS];
    for (int i = 0; i < group->members; i++) {
        const WorkerSlot *slot = &group->control->slots[i];
        bool is_cpu = group->workers[i].device.index < 0;
        samples[i] = (WorkerSample){.heartbeat = slot->heartbeat,
                                    .cpu_s = is_cpu ? child_cpu_s(&group->children[i]) : 0,
                                    .step = slot->step,
                                    .arrivals = slot->arrivals,
                                    .phase = phase_of(slot),
                                    .alive = group->children[i].alive,
                                    .stopped = group->children[i].stopped,
                                    .on_disk = slot->on_disk,
                                    .answered = group->answered[i]};
    }
    Stall stall =
        stall_watch(&group->watch, samples, group->members, elapsed_s, group->stall_timeout_s);
    if (stall.member >= 0)
        note(group, stall.member,
             symptom_of_stall(stall.for_s, group->stall_timeout_s, samples[stall.member].stopped,
                              stall.is_deadlock));
    tell_of_slow_disks(group);
}

static void kill_lingerers(WorkerGroup *group, double elapsed_s) {
    double waited_s = group->lingered_s += fmin(elapsed_s, LONGEST_GAP_S);
    for (int i = 0; i < group->members; i++) {
        Child *child = &group->children[i];
        if (!child->alive)
            continue;
        if (!child->killed && waited_s >= group->grace_s) {
            note(group, i, symptom_of_lingering());
            child_kill(child);
        } else if (waited_s >= group->grace_s + KILL_WAIT_S) {
            log_warning("rank %d (pid %d) is stuck in the kernel, and will end when its device or "
                        "disk lets it",
                        group->workers[i].rank, child->pid);
            *child = (Child){.pid = child->pid, .killed = true, .signal = SIGKILL};
        }
    }
}

bool group_watch(WorkerGroup *group, double now_s, int stop_signal) {
    group->stop_signal = stop_signal;
    double elapsed_s = now_s - group->watched_s;
    group->watched_s = now_s;
    for (int i = 0; i < group->members; i++)
        examine(group, i);
    tell_of_unpinned_memory(group);
    if (group->aborted_s > 0)
        kill_lingerers(group, elapsed_s);
    else if (!has_failed(group))
        look_for_stall(group, elapsed_s);
    return has_failed(group);
}

void group_abort(WorkerGroup *group, double now_s, bool kill_now) {
    if (group->aborted_s == 0) {
        group->aborted_s = now_s;
        if (group->control)
            control_abort(group->control);
    }
    for (int i = 0; i < group->members; i++)
        if (kill_now || group->children[i].stopped || group->symptoms[i].sign == SIGN_STALL)
            child_kill(&group->children[i]);
}

bool group_is_gone(const WorkerGroup *group) {
    for (int i = 0; i < group->members; i++)
        if (group->children[i].alive)
            return false;
    return true;
}

int group_blame(WorkerGroup *group) {
    /* Ctrl-C kills a worker that is too young to have its handlers. */
    for (int i = 0; i < group->members; i++)
        if (group->stop_signal && group->symptoms[i].signal == group->stop_signal)
            group->symptoms[i].sign = SIGN_NONE;
    return blame_first(group->symptoms, group->members);
}
