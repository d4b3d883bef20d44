#include "coordinator/pool/probe.h"

#include "coordinator/pool/child.h"
#include "proto/clock.h"
#include "proto/message.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A driver that is not kept loaded takes a few seconds to wake each GPU. */
static const double ANSWER_S = 60, EXIT_S = 5;
enum { POLL_MS = 100, ANSWER_BYTES = 2 * sizeof(Message) };

/* Reads to the end of the pipe, and returns false when the time runs out first. Only time spent in
 * poll counts, so that Ctrl-Z does not use it up. */
static bool read_answer(int fd, char *bytes, size_t *size) {
    for (int waited_ms = 0; waited_ms < ANSWER_S * 1000;) {
        struct pollfd watched = {.fd = fd, .events = POLLIN};
        if (poll(&watched, 1, POLL_MS) <= 0) {
            waited_ms += POLL_MS;
            continue;
        }
        ssize_t count = read(fd, bytes + *size, ANSWER_BYTES - *size);
        if (count == 0 || (count < 0 && errno != EINTR))
            return true;
        *size += count > 0 ? (size_t)count : 0;
    }
    return false;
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

static Status hear(Child *child, int fd, char *bytes, DeviceList *list, Error *error) {
    size_t size = 0;
    bool answered = read_answer(fd, bytes, &size);
    if (!answered)
        child_kill(child);
    reap(child);

    /* A whole answer stands, whatever became of the process afterwards. */
    Message message;
    if (message_decode(bytes, size, &message, error) == STATUS_OK &&
        message.type == MESSAGE_DEVICES) {
        *list = message.devices;
        return STATUS_OK;
    }
    char end[96];
    child_describe_end(child, end, sizeof end);
    if (!answered)
        error_set(error, STATUS_WORKER, "isofd-worker --probe gave no answer in %g s", ANSWER_S);
    else if (child->signal || child->status)
        error_set(error, STATUS_WORKER, "isofd-worker --probe %s", end);
    else
        error_set(error, STATUS_WORKER, "isofd-worker --probe gave an answer that is not valid");
    return error_hint(error, "isofd-worker must come from the same build as isofd-coord");
}

static Status ask(bool cpu_only, DeviceList *list, Error *error) {
    int ends[2];
    char *bytes = malloc(ANSWER_BYTES);
    if (!bytes || pipe2(ends, O_CLOEXEC) != 0) {
        error_set(error, STATUS_WORKER, "cannot look for devices: %s", strerror(errno));
        free(bytes);
        return STATUS_WORKER;
    }
    ChildStart start = {.arguments = {"--probe", cpu_only ? "--cpu" : NULL}, .output_fd = ends[1]};
    Child child;
    Status status = child_start(&start, &child, error);
    close(ends[1]);
    if (status == STATUS_OK)
        status = hear(&child, ends[0], bytes, list, error);
    close(ends[0]);
    free(bytes);
    return status;
}

Status probe_devices(BackendKind backend, DeviceList *list, Error *error) {
    if (backend == BACKEND_CPU)
        return ask(true, list, error);
    Error trouble;
    if (ask(false, list, &trouble) == STATUS_OK)
        return STATUS_OK;
    TRY(ask(true, list, error));
    snprintf(list->gpu_trouble, sizeof list->gpu_trouble, "%.200s; check nvidia-smi", trouble.fact);
    return STATUS_OK;
}
