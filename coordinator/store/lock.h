/* Locks on a results folder: POSIX record locks on the file `.lock`, where byte N stands for shot N
 * and byte 0 for the folder's own files. The system lets go of them however the process ends.
 *
 * The file also holds a little disk space in reserve, so that a full disk can still be reported. */
#ifndef ISOFD_COORDINATOR_STORE_LOCK_H
#define ISOFD_COORDINATOR_STORE_LOCK_H

#include "coordinator/store/disk.h"
#include "coordinator/survey/shot_list.h"
#include "coordinator/task/stop.h"

enum { LOCK_RESERVE_BYTES = 1 << 16 };

typedef struct {
    const char *directory; /* borrowed; NULL until it is open */
    int fd;
    bool is_foreign; /* the file holds something, which is left as it is */
} FolderLock;

/* A process may have only one open on a folder. */
MUST_CHECK Status lock_open(FolderLock *lock, const char *directory, Error *error);
void lock_close(FolderLock *lock); /* accepts a zeroed FolderLock */

/* Fails with STATUS_INPUT if another process holds one of them. Warns where the file system has no
 * locks. */
MUST_CHECK Status lock_shots(const FolderLock *lock, const ShotList *shots, Error *error);
bool lock_is_held_by_another(const FolderLock *lock, int64_t id);

/* Takes turns over the folder's own files. After a long wait, or once `give_up` is true, it goes on
 * without its turn and returns false, as it does where there are no locks. `give_up` may be NULL.
 */
bool lock_folder(const FolderLock *lock, const _Atomic bool *give_up);
void lock_release_folder(const FolderLock *lock);

/* Takes turns at writing the merged files, on a byte past every shot's. It
 * waits until `stop` is asked, and returns false then, or where there are no locks. */
bool lock_merging(const FolderLock *lock, const StopRequest *stop);
void lock_release_merging(const FolderLock *lock);

void lock_reserve_space(const FolderLock *lock);
void lock_release_space(const FolderLock *lock);

#endif
