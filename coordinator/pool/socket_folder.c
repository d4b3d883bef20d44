#include "coordinator/pool/socket_folder.h"

#include "coordinator/log/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static const char SOCKET_NAME[] = "socket";
enum { PREFIX_BYTES = 32, FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

/* The host is in the name because a lock on a shared disk may not be seen from another host. */
static void write_prefix(char prefix[PREFIX_BYTES]) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    snprintf(prefix, PREFIX_BYTES, "isofd-socket-%08x-", XXH32(host, strlen(host), 0));
}

static void remove_if_abandoned(int parent_fd, const char *name) {
    int fd = openat(parent_fd, name, FOLDER_FLAGS);
    if (fd < 0)
        return;
    struct stat info;
    if (fstat(fd, &info) == 0 && info.st_uid == geteuid() && flock(fd, LOCK_EX | LOCK_NB) == 0) {
        unlinkat(fd, SOCKET_NAME, 0);
        unlinkat(parent_fd, name, AT_REMOVEDIR);
    }
    close(fd);
}

static void remove_abandoned(const char *parent, const char *prefix) {
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            remove_if_abandoned(dirfd(listing), entry->d_name);
    closedir(listing);
}

/* Returns -1 when another run took the folder for abandoned before it was locked. Where locks do
 * not work it stays unlocked, and no other run can lock it to remove it either. */
static int lock_new_folder(const char *path) {
    int fd = open(path, FOLDER_FLAGS);
    if (fd < 0)
        return -1;
    bool taken = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (taken || access(path, F_OK) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

Status socket_folder_create(const char *parent, SocketFolder *folder, Error *error) {
    char prefix[PREFIX_BYTES];
    write_prefix(prefix);
    remove_abandoned(parent, prefix);

    for (int attempt = 0; attempt < 10; attempt++) {
        SocketFolder made = {0};
        size_t room = sizeof made.path - sizeof SOCKET_NAME;
        if ((size_t)snprintf(made.path, room, "%s/%sXXXXXX", parent, prefix) >= room)
            return error_set(error, STATUS_WORKER, "%s is too long a path for a socket", parent);
        if (!mkdtemp(made.path))
            break;
        made.lock_fd = lock_new_folder(made.path);
        if (made.lock_fd >= 0) {
            stpcpy(stpcpy(stpcpy(made.socket_path, made.path), "/"), SOCKET_NAME);
            *folder = made;
            return STATUS_OK;
        }
        rmdir(made.path);
    }
    return error_set(error, STATUS_WORKER, "cannot make a folder in %s: %s", parent,
                     strerror(errno));
}

void socket_folder_destroy(SocketFolder *folder) {
    if (!folder->path[0])
        return;
    unlink(folder->socket_path);
    rmdir(folder->path);
    close(folder->lock_fd);
    *folder = (SocketFolder){0};
}

static Status listen_in(const char *parent, SocketFolder *folder, Channel **channel, Error *error) {
    TRY(socket_folder_create(parent, folder, error));
    Status status = channel_listen(folder->socket_path, channel, error);
    if (status != STATUS_OK)
        socket_folder_destroy(folder);
    return status;
}

Status socket_folder_listen(SocketFolder *folder, Channel **channel, Error *error) {
    const char *wanted = getenv("TMPDIR");
    if (listen_in(wanted && wanted[0] ? wanted : "/tmp", folder, channel, error) == STATUS_OK)
        return STATUS_OK;
    const char *others[] = {"/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        Error unused;
        if (listen_in(others[i], folder, channel, &unused) == STATUS_OK) {
            log_notice("the workers' socket is in %s, because %s", others[i], error->fact);
            return STATUS_OK;
        }
    }
    return error_hint(error, "set TMPDIR to a short path that can be written");
}
