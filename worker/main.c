/* isofd-worker: advances one slab for isofd-coord, or tells it of this machine's devices. */
#include "proto/address_space.h"
#include "worker/serve.h"
#include "worker/visible_gpus.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char USAGE[] = "isofd-worker is started by isofd-coord; run that instead.\n"
                            "usage: isofd-worker --rank N --control FD\n"
                            "       isofd-worker --probe [--cpu | --gpus MASK]\n"
                            "       isofd-worker --version | --help\n";

static WorkerSlot *own_slot;

static void note_signal(int number) {
    atomic_store(&own_slot->signal, number);
    /* A limit on CPU time is each process's own, and a worker reaches it first. */
    if (number == SIGXCPU)
        kill(getppid(), SIGXCPU);
}

static void note_signals(WorkerSlot *slot) {
    own_slot = slot;
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    static const int REQUESTS[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(REQUESTS); i++)
        sigaction(REQUESTS[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* so that a file-size limit is an error with a path */
    signal(SIGPIPE, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static Status probe(uint64_t gpus, Error *error) {
    bool wants_gpus = gpus != 0;
    if (gpus != ALL_GPUS)
        visible_gpus_keep(gpus);
    Message message = {.type = MESSAGE_DEVICES};
    cpu_list_devices(&message.devices);
    snprintf(message.devices.gpu_trouble, sizeof message.devices.gpu_trouble, "%s",
             wants_gpus ? "isofd was built without CUDA" : "GPUs were not looked for");
#if ISOFD_CUDA
    if (wants_gpus)
        cuda_list_devices(&message.devices);
#endif
    visible_gpus_renumber(gpus, &message.devices);
    if (isatty(STDOUT_FILENO))
        return error_set(error, STATUS_INPUT,
                         "the probe's answer is binary; isofd-coord --devices "
                         "prints it");
    void *bytes;
    size_t size;
    TRY(message_encode(&message, &bytes, &size, error));
    bool written = fwrite(bytes, 1, size, stdout) == size && fflush(stdout) == 0;
    free(bytes);
    return written ? STATUS_OK : error_set(error, STATUS_OUTPUT, "cannot write the device list");
}

static Status work(int rank, int control_fd, Error *error) {
    Member member = {.control_fd = control_fd};
    TRY(control_attach(control_fd, &member.control, error));
    const Launch *launch = &member.control->launch;
    member.index = rank - launch->first_rank;
    if (member.index < 0 || member.index >= launch->members)
        return error_set(error, STATUS_WORKER, "rank %d is not in this control block's team", rank);
    /* The parent-death signal never comes if the coordinator died before it was asked for. */
    if (getppid() != launch->coordinator_pid)
        return error_set(error, STATUS_WORKER, "the coordinator of rank %d is gone", rank);
    member.slot = &member.control->slots[member.index];
    note_signals(member.slot);
    if (serve(&member, error) != STATUS_OK)
        member_fail(&member, error);
    return STATUS_OK;
}

static bool is(int count, char **words, int index, const char *word) {
    return index < count && strcmp(words[index], word) == 0;
}

int main(int count, char **words) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    address_space_spare();
    Error error;
    Status status = STATUS_OK;
    if (is(count, words, 1, "--probe")) {
        bool is_named = count == 4 && is(count, words, 2, "--gpus");
        uint64_t gpus = is_named ? strtoull(words[3], NULL, 16) : ALL_GPUS;
        status = probe(is(count, words, 2, "--cpu") ? 0 : gpus, &error);
    } else if (count == 5 && is(count, words, 1, "--rank") && is(count, words, 3, "--control")) {
        status = work((int)strtol(words[2], NULL, 10), (int)strtol(words[4], NULL, 10), &error);
    } else if (is(count, words, 1, "--version")) {
        puts("isofd-worker " ISOFD_VERSION);
    } else if (is(count, words, 1, "--help")) {
        fputs(USAGE, stdout);
    } else {
        fputs(USAGE, stderr);
        return STATUS_INPUT;
    }
    if (status != STATUS_OK)
        error_print(&error, stderr);
    return (int)status;
}
