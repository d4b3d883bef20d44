/* Messages over ZeroMQ: the coordinator's ROUTER, and a DEALER in each worker, known by its pid. */
#ifndef ISOFD_PROTO_CHANNEL_H
#define ISOFD_PROTO_CHANNEL_H

#include "proto/message.h"

enum { MAX_SOCKET_PATH = 107, MAX_WATCHED = 8 };

typedef struct Channel Channel;

/* `path` is a socket file in a private folder; binding replaces whatever is there. Block the
 * signals that a signalfd is to read before either call: ZeroMQ starts threads. */
MUST_CHECK Status channel_listen(const char *path, Channel **channel, Error *error);
MUST_CHECK Status channel_connect(const char *path, Channel **channel, Error *error);

/* Never waits for unsent messages. */
void channel_destroy(Channel *channel);

/* Queues a message and never blocks. Fails when worker `pid` is gone; a worker passes 0. */
MUST_CHECK Status channel_send(Channel *channel, int32_t pid, const Message *message, Error *error);

/* Takes a message if one has come. `*pid` is then its sender (0 in a worker), also when the
 * message is refused; it is -1 when none has come. */
MUST_CHECK Status channel_receive(Channel *channel, int32_t *pid, Message *message, Error *error);

/* Waits until a message has come, one of at most MAX_WATCHED `fds` can be read, a signal handler
 * has run, or the time is up. */
void channel_wait(Channel *channel, const int *fds, int fd_count, double timeout_s);

#endif
