#include "coordinator/pool/worker_group.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/pool/interrupt.h"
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

static Status start_member(Crew *crew, const Plan *plan, int board_fd, Error *error) {
    const Launch *launch = &crew->board->launch;
    int member = crew->members, rank = launch->first_rank + member;
    char rank_text[16], fd_text[16];
    snprintf(rank_text, sizeof rank_text, "%d", rank);
    snprintf(fd_text, sizeof fd_text, "%d", board_fd);
    ChildStart start = {.arguments = {"--rank", rank_text, "--board", fd_text},
                        .inherited = {board_fd, launch->doorbell_fd,
                                      plan->model->velocity.shared.fd,
                                      plan->model->density.shared.fd},
                        .inherited_count = 4,
                        .output_fd = -1};
    TRY(child_start(&start, &crew->children[member], error));
    crew->workers[member] = (WorkerFacts){.rank = rank,
                                          .pid = crew->children[member].pid,
                                          .device = *plan_device(plan, launch->devices[member])};
    crew->members++;
    return STATUS_OK;
}

static Status check_file_size_limit(int members, Error *error) {
    struct rlimit limit;
    int64_t bytes = board_bytes(members);
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= (rlim_t)bytes)
        return STATUS_OK;
    error_set(error, STATUS_OUTPUT,
              "cannot make the workers' shared memory of %s: files are limited to %s",
              wording_bytes((double)bytes).text, wording_bytes((double)limit.rlim_cur).text);
    return error_hint(error, "raise `ulimit -f`, which applies to shared memory too");
}

Status crew_start(Crew *crew, const Plan *plan, const TeamPlan *team, CrewStart start,
                  Error *error) {
    crew->stall_timeout_s = plan->settings->stall_timeout_s;
    crew->grace_s = plan->backend == BACKEND_CUDA ? GPU_GRACE_S : CPU_GRACE_S;
    crew->watched_s = clock_now_s();

    Launch launch = {.members = team->members,
                     .first_rank = team->first_rank,
                     .backend = plan->backend,
                     .threads = plan->threads,
                     .attempt = start.attempt,
                     .coordinator_pid = getpid(),
                     .doorbell_fd = start.doorbell_fd};
    for (int i = 0; i < team->members; i++)
        launch.devices[i] = team->devices[i];
    snprintf(launch.socket_path, sizeof launch.socket_path, "%s", start.socket_path);
    int board_fd = -1;
    TRY(check_file_size_limit(team->members, error));
    TRY(board_create(&launch, &crew->board, &board_fd, error));

    Status status = STATUS_OK;
    while (status == STATUS_OK && crew->members < team->members)
        status = start_member(crew, plan, board_fd, error);
    close(board_fd);
    return status;
}

void crew_clear(Crew *crew) {
    board_destroy(crew->board);
    memset(crew, 0, sizeof *crew);
}

int crew_find(const Crew *crew, int32_t pid) {
    for (int i = 0; i < crew->members; i++)
        if (crew->children[i].pid == pid)
            return i;
    return -1;
}

void crew_await_answers(Crew *crew) {
    for (int i = 0; i < crew->members; i++)
        crew->answered[i] = false;
}

bool crew_has_answered(const Crew *crew) {
    for (int i = 0; i < crew->members; i++)
        if (!crew->answered[i])
            return false;
    return true;
}

int64_t crew_step(const Crew *crew) {
    int64_t step = MAX_STEPS;
    for (int i = 0; i < crew->members; i++)
        step = clamp_i64(crew->board->slots[i].step, 0, step);
    return step;
}

int64_t crew_cells_updated(const Crew *crew) {
    int64_t cells = 0;
    for (int i = 0; i < crew->members; i++)
        cells += crew->board->slots[i].cells_updated;
    return cells;
}

static Phase phase_of(const Slot *slot) {
    return (Phase)clamp_i64(slot->phase, 0, PHASES - 1);
}

static bool is_in_doubt(const Symptom *symptom) {
    return symptom->sign == SIGN_SIGNALLED || symptom->sign == SIGN_NONSENSE;
}

/* The first symptom of a member stands, unless it is in doubt and the new one is certain. */
static void note(Crew *crew, int member, Symptom symptom) {
    Symptom *noted = &crew->symptoms[member];
    bool is_certain = symptom.sign == SIGN_DEATH || symptom.sign == SIGN_LAST_WORDS;
    if (noted->sign != SIGN_NONE && !(is_in_doubt(noted) && is_certain))
        return;
    const Slot *slot = &crew->board->slots[member];
    if (symptom.sign != SIGN_LAST_WORDS)
        symptom.time_s = crew->watched_s;
    symptom.phase = phase_of(slot);
    symptom.step = slot->step;
    *noted = symptom;
}

void crew_accuse(Crew *crew, int member, const Error *error) {
    note(crew, member, symptom_of_nonsense(error));
}

static bool ended_as_told(const Crew *crew, const Child *child) {
    if (child->signal)
        return child->killed && child->signal == SIGKILL;
    return child->status == 0 && (crew->has_quit || crew->aborted_s > 0);
}

static void examine(Crew *crew, int member) {
    Child *child = &crew->children[member];
    const Slot *slot = &crew->board->slots[member];
    /* In this order: a worker writes its last words before it exits. */
    child_poll(child);
    if (slot->fault != FAULT_NONE)
        note(crew, member, symptom_of_last_words(slot));
    else if (!child->alive && !ended_as_told(crew, child))
        note(crew, member, symptom_of_death(child));
    else if (slot->signal && !interrupt_signal() && !interrupt_ignores(slot->signal))
        note(crew, member, symptom_of_signal(slot->signal));
}

static bool has_failed(Crew *crew) {
    bool failed = false;
    for (int i = 0; i < crew->members; i++) {
        Symptom *symptom = &crew->symptoms[i];
        if (symptom->sign == SIGN_SIGNALLED && interrupt_signal())
            symptom->sign = SIGN_NONE;
        if (symptom->sign != SIGN_NONE)
            failed |= !is_in_doubt(symptom) || crew->watched_s - symptom->time_s >= DOUBT_S;
    }
    return failed;
}

static void tell_of_slow_disks(Crew *crew) {
    for (int i = 0; i < crew->members; i++) {
        if (crew->watch.disk_s[i] < crew->stall_timeout_s || crew->told_of_disk[i])
            continue;
        crew->told_of_disk[i] = true;
        log_notice("rank %d has waited %.1f s for the disk; the run waits with it",
                   crew->workers[i].rank, crew->watch.disk_s[i]);
    }
}

static void look_for_stall(Crew *crew, double elapsed_s) {
    Vitals vitals[MAX_MEMBERS];
    for (int i = 0; i < crew->members; i++) {
        const Slot *slot = &crew->board->slots[i];
        bool is_cpu = crew->workers[i].device.index < 0;
        vitals[i] = (Vitals){.beat = slot->beat,
                             .cpu_s = is_cpu ? child_cpu_s(&crew->children[i]) : 0,
                             .step = slot->step,
                             .arrivals = slot->arrivals,
                             .phase = phase_of(slot),
                             .alive = crew->children[i].alive,
                             .stopped = crew->children[i].stopped,
                             .on_disk = slot->on_disk,
                             .answered = crew->answered[i]};
    }
    Stall stall =
        stall_watch(&crew->watch, vitals, crew->members, elapsed_s, crew->stall_timeout_s);
    if (stall.member >= 0)
        note(crew, stall.member,
             symptom_of_stall(stall.for_s, crew->stall_timeout_s, vitals[stall.member].stopped,
                              stall.is_deadlock));
    tell_of_slow_disks(crew);
}

static void kill_lingerers(Crew *crew, double elapsed_s) {
    double waited_s = crew->lingered_s += fmin(elapsed_s, LONGEST_GAP_S);
    for (int i = 0; i < crew->members; i++) {
        Child *child = &crew->children[i];
        if (!child->alive)
            continue;
        if (!child->killed && waited_s >= crew->grace_s) {
            note(crew, i, symptom_of_lingering());
            child_kill(child);
        } else if (waited_s >= crew->grace_s + KILL_WAIT_S) {
            log_warning("rank %d (pid %d) is stuck in the kernel, and will end when its device or "
                        "disk lets it",
                        crew->workers[i].rank, child->pid);
            *child = (Child){.pid = child->pid, .killed = true, .signal = SIGKILL};
        }
    }
}

bool crew_watch(Crew *crew, double now_s) {
    double elapsed_s = now_s - crew->watched_s;
    crew->watched_s = now_s;
    for (int i = 0; i < crew->members; i++)
        examine(crew, i);
    if (crew->aborted_s > 0)
        kill_lingerers(crew, elapsed_s);
    else if (!has_failed(crew))
        look_for_stall(crew, elapsed_s);
    return has_failed(crew);
}

void crew_abort(Crew *crew, double now_s, bool kill_now) {
    if (crew->aborted_s == 0) {
        crew->aborted_s = now_s;
        if (crew->board)
            board_abort(crew->board);
    }
    for (int i = 0; i < crew->members; i++)
        if (kill_now || crew->children[i].stopped || crew->symptoms[i].sign == SIGN_STALL)
            child_kill(&crew->children[i]);
}

bool crew_is_gone(const Crew *crew) {
    for (int i = 0; i < crew->members; i++)
        if (crew->children[i].alive)
            return false;
    return true;
}

int crew_blame(Crew *crew) {
    /* Ctrl-C kills a worker that is too young to have its handlers. */
    for (int i = 0; i < crew->members; i++)
        if (interrupt_signal() && crew->symptoms[i].signal == interrupt_signal())
            crew->symptoms[i].sign = SIGN_NONE;
    return blame_first(crew->symptoms, crew->members);
}
