/* The socket to the client, which is the parent process and gave it as standard input. There is
 * one for the process, since the log and the progress hook have no context. */
#ifndef ISOFD_COORDINATOR_CLI_SERVE_LINK_H
#define ISOFD_COORDINATOR_CLI_SERVE_LINK_H

#include "coordinator/cli/serve_request.h"
#include "coordinator/log/progress.h"

typedef struct {
    size_t size;
    char text[MAX_REQUEST_BYTES];
    int fd_count;
    int fds[MAX_REQUEST_BUFFERS]; /* the receiver's to close */
} ClientPacket;

/* Takes the socket, and sends the log to it. From here on the process ends within seconds of the
 * client's closing the socket or dying, whatever it is doing. */
MUST_CHECK Status client_connect(Error *error);

/* Waits for a packet, or for a child to end, which gives a packet of size 0. False once the client
 * is gone or a signal has asked for an end. */
bool client_receive(ClientPacket *packet);

/* Takes `message`. A client that is gone is noticed by the next client_receive. */
void client_send(json_t *message);

/* A task's progress hook. Any packet that comes while a task runs stops it, as Ctrl-C would, and is
 * then received in its turn. */
void client_show_progress(Progress *progress);

#endif
