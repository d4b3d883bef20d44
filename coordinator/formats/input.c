#include "coordinator/formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Status measure(int fd, const char *path, int64_t *size, Error *error) {
    struct stat info;
    if (fstat(fd, &info) != 0)
        return error_set(error, STATUS_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(info.st_mode))
        return error_set(error, STATUS_INPUT, "%s is %s, not a file", path,
                         S_ISDIR(info.st_mode) ? "a folder" : "a pipe or a device");
    if (info.st_size == 0)
        return error_set(error, STATUS_INPUT, "%s is empty", path);
    *size = info.st_size;
    return STATUS_OK;
}

Status input_open(const char *path, const InputArray *array, int *fd, int64_t *size, Error *error) {
    *fd = array ? fcntl(array->fd, F_DUPFD_CLOEXEC, 0)
                : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (*fd < 0)
        return error_set(error, STATUS_INPUT, "cannot open %s: %s", path, strerror(errno));
    Status status = measure(*fd, path, size, error);
    if (status != STATUS_OK) {
        close(*fd);
        *fd = -1;
    }
    return status;
}
