#include "proto/control.h"

#include "proto/futex.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

static uint64_t layout_of_this_build(void) {
    return XXH3_64bits_withSeed(ISOFD_VERSION, sizeof ISOFD_VERSION,
                                sizeof(ControlBlock) ^ sizeof(Ring) << 16 ^ sizeof(JobHead) << 44);
}

int64_t control_bytes(int members) {
    return round_up((int64_t)(sizeof(ControlBlock) + (size_t)members * sizeof(Ring)),
                    sysconf(_SC_PAGESIZE));
}

static Status map_control(int fd, int members, ControlBlock **control, Error *error) {
    void *memory =
        mmap(NULL, (size_t)control_bytes(members), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return error_set(error, STATUS_WORKER, "cannot map the workers' shared memory: %s",
                         strerror(errno));
    *control = memory;
    return STATUS_OK;
}

Status control_create(const Launch *launch, ControlBlock **control, int *fd, Error *error) {
    *control = NULL;
    *fd = memfd_create("isofd-control", MFD_CLOEXEC);
    Status status = *fd < 0 || ftruncate(*fd, control_bytes(launch->members)) != 0
                        ? error_set(error, STATUS_WORKER,
                                    "cannot make the workers' shared memory: %s", strerror(errno))
                        : map_control(*fd, launch->members, control, error);
    if (status != STATUS_OK) {
        if (*fd >= 0)
            close(*fd);
        *fd = -1;
        return status;
    }
    (*control)->layout = layout_of_this_build();
    (*control)->launch = *launch;
    return STATUS_OK;
}

Status control_attach(int fd, ControlBlock **control, Error *error) {
    struct {
        uint64_t layout;
        Launch launch;
    } head;
    struct stat file;
    if (pread(fd, &head, sizeof head, 0) != sizeof head || head.layout != layout_of_this_build() ||
        head.launch.members < 1 || head.launch.members > MAX_MEMBERS || fstat(fd, &file) != 0 ||
        file.st_size < control_bytes(head.launch.members)) {
        error_set(error, STATUS_WORKER,
                  "descriptor %d is not the control block of an isofd-coord %s", fd, ISOFD_VERSION);
        return error_hint(error, "install isofd-coord and isofd-worker from the same build");
    }
    return map_control(fd, head.launch.members, control, error);
}

void control_destroy(ControlBlock *control) {
    if (control)
        munmap(control, (size_t)control_bytes(control->launch.members));
}

void control_grant(ControlBlock *control, int64_t step) {
    atomic_store(&control->granted, (uint32_t)step);
    futex_wake_all(&control->granted);
}

void control_abort(ControlBlock *control) {
    atomic_store(&control->abort, 1);
    futex_wake_all(&control->granted);
    futex_wake_all(&control->barrier_generation);
}

FaultKind fault_kind_of(const Error *error) {
    if (error->status == STATUS_NUMERICAL)
        return FAULT_NUMERICAL;
    if (error->status == STATUS_OUTPUT || error->status == STATUS_INPUT)
        return FAULT_IO;
    return error->is_from_gpu ? FAULT_CUDA : FAULT_EXIT;
}

const char *phase_name(Phase phase) {
    static const char *const names[PHASES] = {"start-up",   "idle",     "loading", "linking",
                                              "restoring",  "stepping", "barrier", "output",
                                              "checkpoint", "shutdown"};
    return (unsigned)phase < PHASES ? names[phase] : "unknown";
}

const char *fault_kind_name(FaultKind kind) {
    static const char *const names[] = {"none",  "signal",    "exit", "cuda",
                                        "stall", "numerical", "io"};
    return (unsigned)kind < COUNT_OF(names) ? names[kind] : "unknown";
}
