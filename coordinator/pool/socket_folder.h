/* The private folder that holds the coordinator's socket. Its owner keeps it locked, so a folder
 * that nobody has locked was left by a coordinator that was killed. */
#ifndef ISOFD_COORDINATOR_POOL_SOCKET_FOLDER_H
#define ISOFD_COORDINATOR_POOL_SOCKET_FOLDER_H

#include "proto/channel.h"

typedef struct {
    char path[MAX_SOCKET_PATH + 1]; /* empty when there is no folder */
    char socket_path[MAX_SOCKET_PATH + 1];
    int lock_fd;
} SocketFolder;

/* Makes it in `parent`, after removing this user's abandoned ones there. Fails when `parent` cannot
 * be written, or is too long for a socket's address. */
MUST_CHECK Status socket_folder_create(const char *parent, SocketFolder *folder, Error *error);

/* Accepts a zeroed folder. */
void socket_folder_destroy(SocketFolder *folder);

/* Listens in a new folder in $TMPDIR, or else, saying so, in /tmp or /dev/shm. */
MUST_CHECK Status socket_folder_listen(SocketFolder *folder, Channel **channel, Error *error);

#endif
