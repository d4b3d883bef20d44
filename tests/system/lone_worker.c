#include "tests/system/lone_worker.h"

#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

static Error error;

static void take_records(LoneWorker *worker, float *samples) {
    Ring *ring = &worker->control->rings[0];
    for (const Record *record; (record = ring_peek(ring)); ring_release(ring))
        memcpy(samples + record->first_row * record->columns, record->values,
               (size_t)(record->rows * record->columns) * sizeof(float));
}

/* Returns false if the worker ends first. */
static bool await(LoneWorker *worker, MessageType type, float *samples) {
    for (double until_s = clock_now_s() + PATIENCE_S; clock_now_s() < until_s;) {
        Message message;
        int32_t sender;
        cr_assert_eq(channel_receive(worker->channel, &sender, &message, &error), STATUS_OK, "%s",
                     error.fact);
        if (samples)
            take_records(worker, samples);
        if (sender >= 0) {
            cr_assert_eq(message.type, type);
            if (type == MESSAGE_READY)
                worker->ready = message.ready;
            return true;
        }
        if (program_has_ended(worker->program))
            return false;
        channel_wait(worker->channel, NULL, 0, 0.002);
    }
    cr_assert_fail("message %d never came", type);
    return false;
}

LoneWorker lone_worker_start(void) {
    static int started;
    LoneWorker worker = {0};
    Launch launch = {.members = 1,
                     .backend = test_backend_is_cuda() ? BACKEND_CUDA : BACKEND_CPU,
                     .threads = 1,
                     .coordinator_pid = getpid(),
                     .doorbell_fd = eventfd(0, EFD_NONBLOCK),
                     .devices = {test_backend_is_cuda() ? 0 : -1}};
    snprintf(launch.socket_path, sizeof launch.socket_path, "@isofd-test-%d-%d", getpid(),
             started++);
    int fd;
    cr_assert_eq(channel_listen(launch.socket_path, &worker.channel, &error), STATUS_OK);
    cr_assert_eq(control_create(&launch, &worker.control, &fd, &error), STATUS_OK);
    fcntl(fd, F_SETFD, 0);
    worker.slot = &worker.control->slots[0];
    worker.program = program_start(ARGUMENTS(program_path("isofd-worker"), "--rank", "0",
                                             "--control", scratch_format("%d", fd)));
    close(fd);
    close(launch.doorbell_fd);
    cr_assert(await(&worker, MESSAGE_HELLO, NULL), "%s", worker.slot->error.fact);
    return worker;
}

void lone_worker_send(LoneWorker *worker, const Message *message) {
    cr_assert_eq(channel_send(worker->channel, worker->program->pid, message, &error), STATUS_OK,
                 "%s", error.fact);
}

void lone_worker_stop(LoneWorker *worker, int status) {
    if (!program_has_ended(worker->program))
        lone_worker_send(worker, &(Message){.type = MESSAGE_QUIT});
    program_expect(worker->program, status);
    channel_destroy(worker->channel);
    control_destroy(worker->control);
}

bool lone_worker_run_batch(LoneWorker *worker, const BatchRequest *batch) {
    lone_worker_send(worker, &(Message){.type = MESSAGE_BATCH, .batch = *batch});
    return await(worker, MESSAGE_READY, NULL) && await(worker, MESSAGE_DONE, NULL);
}

float *lone_worker_run_job(LoneWorker *worker, const Job *job) {
    float *samples =
        scratch_alloc((job->head.steps + 1) * job->head.receiver_count + 1, sizeof *samples);
    control_grant(worker->control, 0);
    lone_worker_send(worker, &(Message){.type = MESSAGE_JOB, .job = *job});
    cr_assert(await(worker, MESSAGE_READY, NULL), "%s", worker->slot->error.fact);
    control_grant(worker->control, job->head.steps);
    cr_assert(await(worker, MESSAGE_DONE, samples), "%s", worker->slot->error.fact);
    return samples;
}

float *shared_floats(int64_t count, SharedArray *array) {
    int64_t bytes = count * (int64_t)sizeof(float);
    *array = shared_array_name(getpid(), memfd_create("isofd-test", MFD_CLOEXEC));
    cr_assert_eq(ftruncate(array->fd, bytes), 0);
    void *values = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, array->fd, 0);
    cr_assert_neq(values, MAP_FAILED);
    return values;
}
