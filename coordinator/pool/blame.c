#include "coordinator/pool/blame.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

/* The system tells of a death only once the process's memory is released. By then a neighbour may
 * have failed on that memory and said so. A death is therefore taken to be this much older. */
static const double DEATH_LAG_S = 1;

static void append_list(char *text, size_t size, const char *joint, const char *format,
                        va_list arguments) {
    size_t used = strlen(text);
    if (used > 0)
        snprintf(text + used, size - used, "%s", joint);
    used = strlen(text);
    vsnprintf(text + used, size - used, format, arguments);
}

PRINTF_LIKE(4, 5)
static void append(char *text, size_t size, const char *joint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_list(text, size, joint, format, arguments);
    va_end(arguments);
}

void blame_add_hint(Fault *fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_list(fault->error.hint, sizeof fault->error.hint, "; ", format, arguments);
    va_end(arguments);
}

void blame_add_detail(Fault *fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_list(fault->error.detail, sizeof fault->error.detail, "\n  ", format, arguments);
    va_end(arguments);
}

Symptom symptom_of_death(const Child *child) {
    Symptom symptom = {.sign = SIGN_DEATH,
                       .kind = child->signal ? FAULT_SIGNAL : FAULT_EXIT,
                       .signal = child->signal};
    child_describe_end(child, symptom.deed, sizeof symptom.deed);
    int signal = child->signal;
    if (signal == SIGKILL)
        error_write_hint(&symptom.error, "if nobody killed it, look in dmesg for a lack of memory");
    else if (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
             signal == SIGABRT)
        error_write_hint(&symptom.error, "a crash that comes back at the same step is a bug in "
                                         "isofd; one that does not points to the hardware");
    else if (signal == 0)
        error_write_hint(&symptom.error, "see whether it printed anything above");
    return symptom;
}

Symptom symptom_of_error_record(const WorkerSlot *slot) {
    /* A worker that is failing may have written anything. */
    int32_t kind = slot->fault;
    Symptom symptom = {.sign = SIGN_ERROR_RECORD,
                       .kind = kind > FAULT_NONE && kind <= FAULT_IO ? kind : FAULT_EXIT,
                       .time_s = slot->fault_time_s,
                       .deed = "failed",
                       .error = slot->error};
    symptom.error.fact[sizeof symptom.error.fact - 1] = '\0';
    symptom.error.detail[sizeof symptom.error.detail - 1] = '\0';
    symptom.error.hint[sizeof symptom.error.hint - 1] = '\0';
    memcpy(symptom.cell, slot->fault_cell, sizeof symptom.cell);
    if (symptom.kind == FAULT_CUDA && !symptom.error.hint[0])
        error_write_hint(&symptom.error, "check that GPU with nvidia-smi and look in dmesg for Xid "
                                         "errors, or leave it out with run.devices");
    if (symptom.kind == FAULT_NUMERICAL && !symptom.error.hint[0])
        error_write_hint(&symptom.error,
                         "check the wavelet's amplitude and the model, or try a smaller time.dt");
    return symptom;
}

Symptom symptom_of_stall(double for_s, double timeout_s, bool stopped, bool is_deadlock) {
    Symptom symptom = {
        .sign = SIGN_STALL, .kind = FAULT_STALL, .was_suspended = stopped, .deed = "stalled"};
    error_write(&symptom.error, STATUS_WORKER, (Where){0},
                "%s for %.1f s, and run.stall_timeout is %g s",
                stopped       ? "it was suspended by a signal"
                : is_deadlock ? "its team waited for it"
                              : "it gave no sign of life",
                for_s, timeout_s);
    error_write_hint(&symptom.error, "%s",
                     stopped ? "to pause a run, suspend the coordinator too, as Ctrl-Z does"
                             : "check its device, or raise run.stall_timeout on a slow machine");
    return symptom;
}

Symptom symptom_of_signal(int signal) {
    Symptom symptom = {.sign = SIGN_SIGNALLED, .kind = FAULT_SIGNAL, .signal = signal};
    char name[48];
    child_describe_signal(signal, name, sizeof name);
    snprintf(symptom.deed, sizeof symptom.deed, "was told to end by %s", name);
    error_write_hint(&symptom.error, "to stop a run with a checkpoint, signal the coordinator");
    return symptom;
}

Symptom symptom_of_nonsense(const Error *error) {
    return (Symptom){
        .sign = SIGN_NONSENSE, .kind = FAULT_EXIT, .deed = "broke the protocol", .error = *error};
}

Symptom symptom_of_lingering(void) {
    return (Symptom){.sign = SIGN_LINGERED, .deed = "did not stop when asked, and was killed"};
}

static double onset_s(const Symptom *symptom) {
    /* A stall is declared only while nothing else is wrong. */
    if (symptom->sign == SIGN_STALL)
        return -INFINITY;
    return symptom->time_s - (symptom->sign == SIGN_DEATH ? DEATH_LAG_S : 0);
}

int blame_first(const Symptom *symptoms, int members) {
    int first = -1;
    for (int i = 0; i < members; i++) {
        bool is_cause = symptoms[i].sign != SIGN_NONE && symptoms[i].sign != SIGN_LINGERED;
        if (is_cause && (first < 0 || onset_s(&symptoms[i]) < onset_s(&symptoms[first])))
            first = i;
    }
    return first;
}

static Status status_of(FaultKind kind) {
    if (kind == FAULT_NUMERICAL)
        return STATUS_NUMERICAL;
    return kind == FAULT_IO ? STATUS_OUTPUT : STATUS_WORKER;
}

static void write_fact(const Symptom *symptom, const char *shot_name, Fault *fault) {
    char *fact = fault->error.fact;
    size_t size = sizeof fault->error.fact;
    const Device *device = &fault->device;
    snprintf(fact, size, "rank %d", fault->rank);
    if (device->index < 0)
        append(fact, size, " ", "on the CPU");
    else
        append(fact, size, " ", "on GPU %d (%s, %s)", device->index, device->name, device->uuid);
    append(fact, size, " ", "%s", symptom->deed);
    append(fact, size, " ", "%s %s at step %" PRId64 " (phase: %s)",
           symptom->phase == PHASE_SHUTDOWN ? "after" : "in", shot_name, fault->step,
           phase_name(fault->phase));
    if (symptom->error.fact[0])
        append(fact, size, ": ", "%s", symptom->error.fact);
}

/* Under an IOMMU, a copy between GPUs hangs or faults though both are sound. */
static bool may_be_link(const Symptom *cause) {
    bool hung = cause->kind == FAULT_STALL && !cause->was_suspended;
    bool faulted = cause->kind == FAULT_CUDA || cause->signal == SIGSEGV || cause->signal == SIGBUS;
    return (hung || faulted) && (cause->was_copying || cause->phase == PHASE_LINKING);
}

void blame_link(Fault *fault) {
    Fault cause = *fault;
    fault->rank = -1;
    fault->device = (Device){.index = -1};
    fault->consequences[0] = '\0';
    error_write(&fault->error, STATUS_WORKER, (Where){0},
                "a direct copy between workers %s at step %" PRId64 " (phase: %s)",
                cause.kind == FAULT_STALL ? "hung" : "failed", cause.step, phase_name(cause.phase));
    error_write_hint(&fault->error, "an IOMMU that translates between the GPUs does this; "
                                    "run.halo: staged avoids it from the start");
}

void blame_describe(const Symptom *symptoms, const WorkerInfo *workers, int members, int first,
                    int64_t shot, const char *shot_name, Fault *fault) {
    const Symptom *cause = &symptoms[first];
    *fault = (Fault){.kind = cause->kind,
                     .rank = workers[first].rank,
                     .device = workers[first].device,
                     .shot = shot,
                     .step = cause->step,
                     .phase = cause->phase,
                     .may_be_link = members > 1 && may_be_link(cause),
                     .error = cause->error};
    fault->error.status = status_of(cause->kind);
    write_fact(cause, shot_name, fault);
    for (int i = 0; i < members; i++) {
        const Symptom *later = &symptoms[i];
        if (i != first && later->sign != SIGN_NONE)
            append(fault->consequences, sizeof fault->consequences, "\n", "rank %d %s%s%.160s",
                   workers[i].rank, later->deed, later->error.fact[0] ? ": " : "",
                   later->error.fact);
    }
}

void blame_coordinator(const Error *error, int64_t shot, int64_t step, Phase phase, Fault *fault) {
    *fault = (Fault){.kind = fault_kind_of(error),
                     .rank = -1,
                     .device = {.index = -1},
                     .shot = shot,
                     .step = step,
                     .phase = phase,
                     .error = *error};
}

Error blame_message(const Fault *fault) {
    Error error = fault->error;
    for (const char *line = fault->consequences; *line;) {
        size_t length = strcspn(line, "\n");
        append(error.detail, sizeof error.detail, "\n  ", "afterwards: %.*s", (int)length, line);
        line += length + (line[length] == '\n');
    }
    return error;
}
