#include "proto/shared_array.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char text[48];
} ProcPath;

static ProcPath path_of(SharedArray array) {
    ProcPath path;
    snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", array.pid, array.fd);
    return path;
}

SharedArray shared_array_name(int32_t pid, int32_t fd) {
    static _Atomic uint64_t latest;
    return (SharedArray){pid, fd, 0, ++latest};
}

/* A mapping keeps its file alive, so no other file can have that inode. */
bool shared_array_is_mapped(SharedArray array, const SharedMapping *mapping) {
    struct stat file;
    return mapping->base && stat(path_of(array).text, &file) == 0 &&
           file.st_dev == mapping->device && file.st_ino == mapping->inode &&
           file.st_size == mapping->bytes;
}

/* Leaves errno set when it fails. */
static bool map_file(SharedArray array, bool is_writable, SharedMapping *mapping) {
    int fd = open(path_of(array).text, (is_writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat file;
    void *base = MAP_FAILED;
    if (fstat(fd, &file) == 0)
        base = mmap(NULL, (size_t)file.st_size, PROT_READ | (is_writable ? PROT_WRITE : 0),
                    MAP_SHARED, fd, 0);
    int cause = errno;
    close(fd);
    errno = cause;
    if (base != MAP_FAILED)
        *mapping = (SharedMapping){base, file.st_size, file.st_dev, file.st_ino};
    return base != MAP_FAILED;
}

Status shared_array_map(SharedArray array, int64_t bytes, bool is_writable, const char *name,
                        SharedMapping *mapping, Error *error) {
    if (!shared_array_is_mapped(array, mapping)) {
        shared_array_unmap(mapping);
        if (!map_file(array, is_writable, mapping))
            return error_set(error, STATUS_WORKER, "cannot map the %s at %s: %s", name,
                             path_of(array).text, strerror(errno));
    }
    if (array.offset_bytes < 0 || array.offset_bytes > mapping->bytes - bytes)
        return error_set(error, STATUS_WORKER,
                         "the shared memory of the %s has %" PRId64 " bytes, too few for %" PRId64
                         " from offset %" PRId64,
                         name, mapping->bytes, bytes, array.offset_bytes);
    return STATUS_OK;
}

void shared_array_unmap(SharedMapping *mapping) {
    if (mapping->base)
        munmap(mapping->base, (size_t)mapping->bytes);
    *mapping = (SharedMapping){0};
}
