#include "proto/file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

Status file_read_at(int fd, const char *path, void *bytes, int64_t size, int64_t offset,
                    Error *error) {
    for (int64_t done = 0; done < size;) {
        ssize_t count = pread(fd, (char *)bytes + done, (size_t)(size - done), offset + done);
        if (count == 0)
            return error_set(error, STATUS_INPUT, "%s ends before byte %" PRId64, path,
                             offset + size);
        if (count < 0 && errno != EINTR)
            return error_set(error, STATUS_INPUT, "cannot read %s: %s", path, strerror(errno));
        done += count > 0 ? count : 0;
    }
    return STATUS_OK;
}

Status file_write_at(int fd, const char *path, const void *bytes, int64_t size, int64_t offset,
                     Error *error) {
    for (int64_t done = 0; done < size;) {
        ssize_t count =
            pwrite(fd, (const char *)bytes + done, (size_t)(size - done), offset + done);
        if (count < 0 && errno != EINTR)
            return file_output_error(error, "write", path);
        done += count > 0 ? count : 0;
    }
    return STATUS_OK;
}

void file_describe_failure(Error *error, const char *action, const char *path) {
    int cause = errno;
    error_set(error, STATUS_OUTPUT, "cannot %s %s: %s", action, path, strerror(cause));
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        error_hint(error, "make room on that disk, then run again with --resume");
    else
        error_hint(error, "check that folder, or set output.directory to one that can be written");
}
