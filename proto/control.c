#include "proto/control.h"

#include "proto/futex.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

static uint64_t layout_of_this_build(void) {
    return XXH3_64bits_withSeed(ISOFD_VERSION, sizeof ISOFD_VERSION,
                                sizeof(Board) ^ sizeof(Ring) << 16 ^ sizeof(JobHead) << 44);
}

int64_t board_bytes(int members) {
    return round_up((int64_t)(sizeof(Board) + (size_t)members * sizeof(Ring)),
                    sysconf(_SC_PAGESIZE));
}

static Status map_board(int fd, int members, Board **board, Error *error) {
    void *memory =
        mmap(NULL, (size_t)board_bytes(members), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return error_set(error, STATUS_WORKER, "cannot map the workers' shared memory: %s",
                         strerror(errno));
    *board = memory;
    return STATUS_OK;
}

Status board_create(const Launch *launch, Board **board, int *fd, Error *error) {
    *board = NULL;
    *fd = memfd_create("isofd-board", MFD_CLOEXEC);
    Status status = *fd < 0 || ftruncate(*fd, board_bytes(launch->members)) != 0
                        ? error_set(error, STATUS_WORKER,
                                    "cannot make the workers' shared memory: %s", strerror(errno))
                        : map_board(*fd, launch->members, board, error);
    if (status != STATUS_OK) {
        if (*fd >= 0)
            close(*fd);
        *fd = -1;
        return status;
    }
    (*board)->layout = layout_of_this_build();
    (*board)->launch = *launch;
    return STATUS_OK;
}

Status board_attach(int fd, Board **board, Error *error) {
    struct {
        uint64_t layout;
        Launch launch;
    } head;
    struct stat file;
    if (pread(fd, &head, sizeof head, 0) != sizeof head || head.layout != layout_of_this_build() ||
        head.launch.members < 1 || head.launch.members > MAX_MEMBERS || fstat(fd, &file) != 0 ||
        file.st_size < board_bytes(head.launch.members)) {
        error_set(error, STATUS_WORKER, "descriptor %d is not the board of an isofd-coord %s", fd,
                  ISOFD_VERSION);
        return error_hint(error, "install isofd-coord and isofd-worker from the same build");
    }
    return map_board(fd, head.launch.members, board, error);
}

void board_destroy(Board *board) {
    if (board)
        munmap(board, (size_t)board_bytes(board->launch.members));
}

void board_grant(Board *board, int64_t step) {
    atomic_store(&board->granted, (uint32_t)step);
    futex_wake_all(&board->granted);
}

void board_abort(Board *board) {
    atomic_store(&board->abort, 1);
    futex_wake_all(&board->granted);
    futex_wake_all(&board->barrier_turn);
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
