#include "coordinator/store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

enum { LEAST_BLOCK_BYTES = 4096, MOST_BLOCK_BYTES = 1 << 16 };

Path path_in(const char *folder, const char *format, ...) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/", folder);
    size_t used = strlen(path.text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text + used, sizeof path.text - used, format, arguments);
    va_end(arguments);
    return path;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

Status disk_make_folder(const char *folder, Error *error) {
    if (strlen(folder) + NAME_MAX + sizeof "/" DRAFT_SUFFIX > MAX_PATH_BYTES) {
        errno = ENAMETOOLONG;
        return file_output_error(error, "make the folder", folder);
    }
    if (mkdir(folder, 0777) == 0 || is_folder(folder))
        return STATUS_OK;
    Path path = path_in(folder, "%s", "");
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int cause = mkdir(path.text, 0777) == 0 ? 0 : errno;
        if (cause != 0 && !is_folder(path.text)) {
            errno = cause == EEXIST ? ENOTDIR : cause;
            return file_output_error(error, "make the folder", folder);
        }
        *slash = '/';
    }
    return STATUS_OK;
}

Status disk_sync(int fd, const char *path, Error *error) {
    /* EINVAL: this file system has nothing to sync. */
    if (fsync(fd) != 0 && errno != EINVAL)
        return file_output_error(error, "write", path);
    return STATUS_OK;
}

Status disk_sync_folder(const char *folder, Error *error) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return file_output_error(error, "open the folder", folder);
    Status status = disk_sync(fd, folder, error);
    close(fd);
    return status;
}

/* Open for reading and writing, in the place of any other. A link is replaced, not followed. */
static Status create_anew(const char *path, int *fd, Error *error) {
    int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    *fd = open(path, flags, 0666);
    if (*fd < 0 && errno == EEXIST && unlink(path) == 0)
        *fd = open(path, flags, 0666);
    return *fd < 0 ? file_output_error(error, "create", path) : STATUS_OK;
}

Status disk_rename(const char *from, const char *to, Error *error) {
    return rename(from, to) == 0 ? STATUS_OK : file_output_error(error, "write", to);
}

Status disk_remove(const char *path, Error *error) {
    if (unlink(path) != 0 && errno != ENOENT)
        return file_output_error(error, "remove", path);
    return STATUS_OK;
}

int64_t disk_file_bytes(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

Status disk_checksum(const char *path, FileChecksum *checksum, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return file_output_error(error, "read", path);
    XXH3_state_t *state = XXH3_createState();
    ssize_t size = state && XXH3_64bits_reset(state) == XXH_OK ? 1 : -1;
    char piece[1 << 16];
    while (size > 0 && (size = read(fd, piece, sizeof piece)) > 0)
        XXH3_64bits_update(state, piece, (size_t)size);
    Status status = size == 0 ? STATUS_OK : file_output_error(error, "read", path);
    if (status == STATUS_OK)
        snprintf(checksum->text, sizeof checksum->text, "%016" PRIx64,
                 (uint64_t)XXH3_64bits_digest(state));
    XXH3_freeState(state);
    close(fd);
    return status;
}

/* Zeroed when the system does not say. */
static struct statvfs find_disk(const char *folder) {
    Path path = folder[0] == '/' ? path_in(folder, ".") : path_in(".", "%s", folder);
    struct statvfs disk;
    while (statvfs(path.text[0] ? path.text : "/", &disk) != 0) {
        char *slash = strrchr(path.text, '/');
        if (!slash)
            return (struct statvfs){0};
        *slash = '\0';
    }
    return disk;
}

double disk_free_bytes(const char *folder) {
    struct statvfs disk = find_disk(folder);
    return disk.f_blocks == 0 ? INFINITY : (double)disk.f_bavail * (double)disk.f_frsize;
}

/* Network file systems give the size of a transfer here, which no small file takes up. */
int64_t disk_block_bytes(const char *folder) {
    return clamp_i64((int64_t)find_disk(folder).f_frsize, LEAST_BLOCK_BYTES, MOST_BLOCK_BYTES);
}

Path draft_path_of(const char *final_path) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s" DRAFT_SUFFIX, final_path);
    return path;
}

Status draft_create(Draft *draft, const char *final_path, Error *error) {
    snprintf(draft->final_path.text, sizeof draft->final_path.text, "%s", final_path);
    draft->path = draft_path_of(final_path);
    draft->is_open = false;
    TRY(create_anew(draft->path.text, &draft->fd, error));
    draft->is_open = true;
    return STATUS_OK;
}

Status draft_commit(Draft *draft, Durability durability, Error *error) {
    if (durability == SYNCED)
        TRY(disk_sync(draft->fd, draft->path.text, error));
    draft->is_open = false;
    /* A network file system may report a failed write only here. */
    Status status = close(draft->fd) == 0
                        ? disk_rename(draft->path.text, draft->final_path.text, error)
                        : file_output_error(error, "write", draft->path.text);
    if (status != STATUS_OK)
        unlink(draft->path.text);
    return status;
}

void draft_destroy(Draft *draft) {
    if (!draft->is_open)
        return;
    unlink(draft->path.text);
    close(draft->fd);
    draft->is_open = false;
}
