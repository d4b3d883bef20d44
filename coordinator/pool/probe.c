#include "coordinator/pool/probe.h"

#include "coordinator/pool/child.h"
#include "proto/clock.h"
#include "proto/message.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double EXIT_S = 5;
enum { POLL_MS = 100, ANSWER_BYTES = 2 * sizeof(Message), PROBES_AT_ONCE = 8 };

typedef struct {
    Child child;
    int fd;
    Status status;
    Error error;
} Probe;

/* Reads to the end of the pipe, and returns false when `*left_s` runs out first. Only time spent in
 * poll counts, so that Ctrl-Z does not use it up. */
static bool read_answer(int fd, char *bytes, size_t *size, double *left_s) {
    for (;;) {
        struct pollfd watched = {.fd = fd, .events = POLLIN};
        if (poll(&watched, 1, *left_s > 0 ? POLL_MS : 0) <= 0) {
            if (*left_s <= 0)
                return false;
            *left_s -= 1e-3 * POLL_MS;
            continue;
        }
        ssize_t count = read(fd, bytes + *size, ANSWER_BYTES - *size);
        if (count == 0 || (count < 0 && errno != EINTR))
            return true;
        *size += count > 0 ? (size_t)count : 0;
    }
}

static void reap(Child *child) {
    double start_s = clock_now_s();
    for (child_poll(child); child->alive; child_poll(child)) {
        double waited_s = clock_now_s() - start_s;
        if (waited_s > EXIT_S && child->killed)
            return;
        if (waited_s > EXIT_S) {
            child_kill(child);
            start_s = clock_now_s();
        }
        clock_sleep(0.001);
    }
}

/* `gpus` is a set; with none, the probe looks at the CPU alone. */
static Probe begin(uint64_t gpus) {
    Probe probe = {.fd = -1};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        probe.status =
            error_set(&probe.error, STATUS_WORKER, "cannot look for devices: %s", strerror(errno));
        return probe;
    }
    char mask[24];
    snprintf(mask, sizeof mask, "%" PRIx64, gpus);
    ChildStart start = {.arguments = {"--probe"}, .output_fd = ends[1]};
    if (gpus != ALL_GPUS) {
        start.arguments[1] = gpus ? "--gpus" : "--cpu";
        start.arguments[2] = gpus ? mask : NULL;
    }
    probe.status = child_start(&start, &probe.child, &probe.error);
    close(ends[1]);
    probe.fd = ends[0];
    return probe;
}

static Status hear(Probe *probe, double *left_s, DeviceList *list, Error *error) {
    Child *child = &probe->child;
    _Alignas(Message) char bytes[ANSWER_BYTES];
    size_t size = 0;
    bool answered = read_answer(probe->fd, bytes, &size, left_s);
    if (!answered)
        child_kill(child);
    reap(child);

    /* A whole answer stands, whatever became of the process afterwards. */
    Message message;
    if (message_decode(bytes, size, &message, error) == STATUS_OK &&
        message.type == MESSAGE_DEVICES) {
        *list = message.devices;
        return list->has_failed ? error_set(error, STATUS_WORKER, "%s", list->gpu_trouble)
                                : STATUS_OK;
    }
    char end[96];
    child_describe_end(child, end, sizeof end);
    if (!answered)
        error_set(error, STATUS_WORKER, "isofd-worker --probe gave no answer in time");
    else if (child->signal || child->status)
        error_set(error, STATUS_WORKER, "isofd-worker --probe %s", end);
    else
        error_set(error, STATUS_WORKER, "isofd-worker --probe gave an answer that is not valid");
    return error_hint(error, "isofd-worker must come from the same build as isofd-coord");
}

static Status finish(Probe *probe, double *left_s, DeviceList *list, Error *error) {
    *error = probe->error;
    Status status = probe->status == STATUS_OK ? hear(probe, left_s, list, error) : probe->status;
    if (probe->fd >= 0)
        close(probe->fd);
    return status;
}

static Status ask(uint64_t gpus, double wait_s, DeviceList *list, Error *error) {
    Probe probe = begin(gpus);
    return finish(&probe, &wait_s, list, error);
}

/* Asks about each GPU of a few in a process of its own. Adds what it learns to `list`, and returns
 * the GPUs that answered. `*is_past_end` is set when one of them does not exist. */
static uint64_t ask_side_by_side(uint64_t *unasked, double wait_s, DeviceList *list,
                                 bool *is_past_end) {
    Probe probes[PROBES_AT_ONCE];
    int indices[PROBES_AT_ONCE], count = 0;
    for (; *unasked && count < PROBES_AT_ONCE; *unasked &= *unasked - 1, count++) {
        indices[count] = __builtin_ctzll(*unasked);
        probes[count] = begin(UINT64_C(1) << indices[count]);
    }
    uint64_t answered = 0;
    for (int i = 0; i < count; i++) {
        int index = indices[i];
        DeviceList one;
        Error error;
        Device *gpu = &list->gpus[index];
        if (finish(&probes[i], &wait_s, &one, &error) != STATUS_OK) {
            *gpu = (Device){.index = index, .name = "unknown"};
            snprintf(gpu->trouble, sizeof gpu->trouble,
                     "%.90s; check nvidia-smi, and name the "
                     "others in run.devices",
                     error.fact);
        } else if (index < one.gpu_count) {
            *gpu = one.gpus[index];
            answered |= UINT64_C(1) << index;
        } else {
            *is_past_end = true;
        }
        if (!*is_past_end)
            list->gpu_count = index + 1;
    }
    return answered;
}

/* For when the GPUs cannot be looked at together. Returns false if none answers. */
static bool ask_one_by_one(uint64_t gpus, double wait_s, DeviceList *list) {
    uint64_t sound = 0;
    for (bool is_past_end = false; gpus && !is_past_end;) {
        uint64_t answered = ask_side_by_side(&gpus, wait_s, list, &is_past_end);
        is_past_end |= answered == 0;
        sound |= answered;
    }
    /* Only a look at several shows their links. */
    DeviceList together;
    Error error;
    if (__builtin_popcountll(sound) > 1 && ask(sound, wait_s, &together, &error) == STATUS_OK)
        for (int index = 0; index < together.gpu_count; index++)
            if (sound >> index & 1)
                list->gpus[index] = together.gpus[index];
    return sound != 0;
}

Status probe_gpus(uint64_t gpus, double patience_s, DeviceList *list, Error *error) {
    if (gpus == 0)
        return ask(0, PROBE_PATIENCE_S, list, error);
    Error trouble;
    if (ask(gpus, patience_s / 4, list, &trouble) == STATUS_OK)
        return STATUS_OK;
    TRY(ask(0, PROBE_PATIENCE_S, list, error));
    if (ask_one_by_one(gpus, 3 * patience_s / 4, list))
        return STATUS_OK;
    list->gpu_count = 0;
    snprintf(list->gpu_trouble, sizeof list->gpu_trouble, "%.200s; check nvidia-smi", trouble.fact);
    return STATUS_OK;
}

Status probe_devices(const Settings *settings, DeviceList *list, Error *error) {
    if (settings && settings->backend == BACKEND_CPU)
        return probe_gpus(0, PROBE_PATIENCE_S, list, error);
    uint64_t named = 0;
    for (int64_t i = 0; settings && i < settings->device_count; i++)
        named |= UINT64_C(1) << settings->devices[i];
    TRY(probe_gpus(named ? named : ALL_GPUS, PROBE_PATIENCE_S, list, error));
    /* A GPU that is named but missing is refused with the number that there are. */
    bool is_missing = list->gpu_count < MAX_DEVICES && named >> list->gpu_count;
    return is_missing ? probe_gpus(ALL_GPUS, PROBE_PATIENCE_S, list, error) : STATUS_OK;
}
