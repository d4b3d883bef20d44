#include "coordinator/store/lock.h"

#include "coordinator/log/log.h"
#include "proto/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { FOLDER_BYTE = 0, MERGE_BYTE = INT32_MAX - 1, LOCK_PATIENCE_S = 60 };

static struct flock range(short type, int64_t first, int64_t count) {
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
}

/* 0, or the cause of the failure, which is EAGAIN when another process is in the way. */
static int set_range(const FolderLock *lock, short type, int64_t first, int64_t count) {
    struct flock wanted = range(type, first, count);
    if (fcntl(lock->fd, F_SETLK, &wanted) == 0)
        return 0;
    return errno == EACCES ? EAGAIN : errno;
}

Status lock_open(FolderLock *lock, const char *directory, Error *error) {
    Path path = path_in(directory, ".lock");
    lock->fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (lock->fd < 0)
        return file_output_error(error, "write", path.text);
    lock->directory = directory;
    /* The reserve is all zeros. Another program's file of this name still serves for the locks. */
    char first = 0;
    lock->is_foreign = pread(lock->fd, &first, 1, 0) == 1 && first != 0;
    return STATUS_OK;
}

void lock_close(FolderLock *lock) {
    if (lock->directory)
        close(lock->fd);
    lock->directory = NULL;
}

static Status refuse_locked(const FolderLock *lock, int64_t first, int64_t count, Error *error) {
    struct flock holder = range(F_WRLCK, first, count);
    bool is_known = fcntl(lock->fd, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    error_set(error, STATUS_INPUT, "shot %" PRId64 " in %s is locked by another run",
              is_known ? max_i64(holder.l_start, first) : first, lock->directory);
    if (is_known && holder.l_pid > 0)
        error_detail(error, "process %d is writing it", (int)holder.l_pid);
    return error_hint(error, "wait for that run, choose other shots with --shots, or set another "
                             "output.directory");
}

Status lock_shots(const FolderLock *lock, const ShotList *shots, Error *error) {
    for (int64_t i = 0, count; i < shots->count; i += count) {
        int64_t first = shots->ids[i];
        for (count = 1; i + count < shots->count && shots->ids[i + count] == first + count;)
            count++;
        int cause = set_range(lock, F_WRLCK, first, count);
        if (cause == EAGAIN)
            return refuse_locked(lock, first, count, error);
        if (cause != 0) {
            log_warning("cannot lock the shots in %s: %s\n"
                        "  hint: see to it that no other run writes the same shots there",
                        lock->directory, strerror(cause));
            break;
        }
    }
    return STATUS_OK;
}

bool lock_is_held_by_another(const FolderLock *lock, int64_t id) {
    struct flock holder = range(F_WRLCK, id, 1);
    return fcntl(lock->fd, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
}

bool lock_folder(const FolderLock *lock, const _Atomic bool *give_up) {
    for (double deadline_s = clock_now_s() + LOCK_PATIENCE_S; clock_now_s() < deadline_s;) {
        int cause = set_range(lock, F_WRLCK, FOLDER_BYTE, 1);
        if (cause != EAGAIN || (give_up && *give_up))
            return cause == 0;
        clock_sleep(0.005);
    }
    log_warning("another run has held %s for %d s; going on without waiting for it",
                lock->directory, LOCK_PATIENCE_S);
    return false;
}

void lock_release_folder(const FolderLock *lock) {
    set_range(lock, F_UNLCK, FOLDER_BYTE, 1);
}

bool lock_merging(const FolderLock *lock, const StopRequest *stop) {
    int cause = set_range(lock, F_WRLCK, MERGE_BYTE, 1);
    if (cause == EAGAIN)
        log_notice("waiting for another run, which is merging the shots in %s", lock->directory);
    while (cause == EAGAIN && !stop->signal) {
        clock_sleep(0.02);
        cause = set_range(lock, F_WRLCK, MERGE_BYTE, 1);
    }
    return cause == 0;
}

void lock_release_merging(const FolderLock *lock) {
    set_range(lock, F_UNLCK, MERGE_BYTE, 1);
}

/* Neither has to work: without the reserve, a full disk only costs the report. */
void lock_reserve_space(const FolderLock *lock) {
    if (!lock->is_foreign)
        fallocate(lock->fd, 0, 0, LOCK_RESERVE_BYTES);
}

void lock_release_space(const FolderLock *lock) {
    if (lock->is_foreign || ftruncate(lock->fd, 0) != 0)
        return;
}
