#include "coordinator/formats/input.h"

#include "proto/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { GZIP_BLOCK_BYTES = 1 << 20 };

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

static const char *scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static Status refuse_scratch(const char *path, Error *error) {
    error_set(error, STATUS_INPUT, "cannot unpack %s in %s: %s", path, scratch_folder(),
              strerror(errno));
    return error_hint(error, "set TMPDIR to a folder with room for the unpacked values");
}

Status input_create_scratch(const char *path, int *fd, Error *error) {
    char name[MAX_PATH_BYTES];
    snprintf(name, sizeof name, "%s/isofd-XXXXXX", scratch_folder());
    *fd = mkostemp(name, O_CLOEXEC);
    if (*fd < 0)
        return refuse_scratch(path, error);
    unlink(name);
    return STATUS_OK;
}

Status input_write_scratch(const char *path, int fd, const void *bytes, int64_t size,
                           int64_t offset, Error *error) {
    return file_write_at(fd, path, bytes, size, offset, error) == STATUS_OK
               ? STATUS_OK
               : refuse_scratch(path, error);
}

static Status inflate_into(const char *path, gzFile packed, int fd, int64_t *size, Error *error) {
    char *block = malloc(GZIP_BLOCK_BYTES);
    Status status = block ? STATUS_OK : input_no_memory(error, path);
    gzbuffer(packed, GZIP_BLOCK_BYTES);
    for (int count; status == STATUS_OK && (count = gzread(packed, block, GZIP_BLOCK_BYTES)) > 0;
         *size += count)
        status = input_write_scratch(path, fd, block, count, *size, error);
    free(block);
    int code;
    gzerror(packed, &code);
    if (status != STATUS_OK || (code == Z_OK && *size > 0))
        return status;
    error_set(error, STATUS_INPUT, "the gzip file %s is %s", path,
              code == Z_OK          ? "empty"
              : code == Z_BUF_ERROR ? "cut short"
                                    : "damaged");
    return error_hint(error, "copy or pack it again");
}

Status input_gunzip(const char *path, int *fd, int64_t *size, bool *was_packed, Error *error) {
    char start[3];
    if (pread(*fd, start, sizeof start, 0) != sizeof start ||
        memcmp(start, "\x1f\x8b\x08", sizeof start) != 0)
        return STATUS_OK;
    int unpacked;
    int64_t unpacked_size = 0;
    TRY(input_create_scratch(path, &unpacked, error));
    gzFile packed = gzdopen(fcntl(*fd, F_DUPFD_CLOEXEC, 0), "rb");
    Status status = packed ? inflate_into(path, packed, unpacked, &unpacked_size, error)
                           : input_no_memory(error, path);
    gzclose(packed);
    if (status != STATUS_OK) {
        close(unpacked);
        /* Bare numbers may start with the same bytes. */
        bool may_be_bare =
            fnmatch("*.@(gz|sgy|segy|npy|rsf|h5)", path, FNM_EXTMATCH | FNM_CASEFOLD) != 0;
        return may_be_bare && unpacked_size == 0 ? STATUS_OK : status;
    }
    close(*fd);
    *fd = unpacked;
    *size = unpacked_size;
    *was_packed = true;
    return STATUS_OK;
}
