/* Paths, folders, and files that take their names only once they are whole. Every failure is
 * STATUS_OUTPUT, and names the path. */
#ifndef ISOFD_COORDINATOR_STORE_DISK_H
#define ISOFD_COORDINATOR_STORE_DISK_H

#include "proto/file.h"
#include "proto/job.h"

#define DRAFT_SUFFIX ".tmp"

typedef struct {
    char text[MAX_PATH_BYTES];
} Path;

/* `folder`, a slash and a formatted name. disk_make_folder refuses a folder that leaves no room. */
Path path_in(const char *folder, const char *format, ...) PRINTF_LIKE(2, 3);

/* Makes the folders on the way too, and accepts one that is there. */
MUST_CHECK Status disk_make_folder(const char *folder, Error *error);
/* Makes the names in a folder last through a power cut. */
MUST_CHECK Status disk_sync_folder(const char *folder, Error *error);
MUST_CHECK Status disk_sync(int fd, const char *path, Error *error);

MUST_CHECK Status disk_rename(const char *from, const char *to, Error *error);
/* Accepts a file that is not there. */
MUST_CHECK Status disk_remove(const char *path, Error *error);

#define disk_no_memory(path, error)                                                                \
    error_set(error, STATUS_OUTPUT, "cannot write %s: out of memory", path)

/* -1 when there is no such regular file. */
int64_t disk_file_bytes(const char *path);
typedef struct {
    char text[17];
} FileChecksum;

/* XXH3 of all of a file's bytes, as `xxhsum -H3` prints it. */
MUST_CHECK Status disk_checksum(const char *path, FileChecksum *checksum, Error *error);

/* On the disk where `folder` is or would be; infinite when the system does not say. */
double disk_free_bytes(const char *folder);
/* The unit in which that disk gives room to a file. */
int64_t disk_block_bytes(const char *folder);

/* A file that is written under its name and DRAFT_SUFFIX. */
typedef struct {
    int fd;
    bool is_open;
    Path path, final_path;
} Draft;

typedef enum { UNSYNCED, SYNCED } Durability;

Path draft_path_of(const char *final_path);

MUST_CHECK Status draft_create(Draft *draft, const char *final_path, Error *error);
/* Closes the file and gives it its name. */
MUST_CHECK Status draft_commit(Draft *draft, Durability durability, Error *error);
/* Removes the file unless it was committed. Accepts a zeroed Draft. */
void draft_destroy(Draft *draft);

#endif
