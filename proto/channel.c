#include "proto/channel.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

struct Channel {
    void *context, *socket;
    bool is_router;
};

/* ZeroMQ keeps identities that start with a zero byte for itself. */
typedef struct {
    int32_t tag, pid;
} Identity;
enum { IDENTITY_TAG = 0x57575757 };

static Status zmq_failure(Error *error, const char *action) {
    return error_set(error, STATUS_WORKER, "cannot %s: %s", action, zmq_strerror(zmq_errno()));
}

static bool set_option(const Channel *channel, int option, int value) {
    return zmq_setsockopt(channel->socket, option, &value, sizeof value) == 0;
}

static bool open_socket(Channel *channel, const char *path) {
    char address[MAX_SOCKET_PATH + sizeof "ipc://"];
    snprintf(address, sizeof address, "ipc://%s", path);
    channel->context = zmq_ctx_new();
    if (channel->context)
        channel->socket =
            zmq_socket(channel->context, channel->is_router ? ZMQ_ROUTER : ZMQ_DEALER);
    if (!channel->socket || !set_option(channel, ZMQ_LINGER, 0) ||
        !set_option(channel, ZMQ_SNDHWM, 0))
        return false;
    if (channel->is_router)
        return set_option(channel, ZMQ_ROUTER_MANDATORY, 1) &&
               set_option(channel, ZMQ_ROUTER_HANDOVER, 1) &&
               zmq_bind(channel->socket, address) == 0;
    Identity identity = {IDENTITY_TAG, getpid()};
    return zmq_setsockopt(channel->socket, ZMQ_ROUTING_ID, &identity, sizeof identity) == 0 &&
           zmq_connect(channel->socket, address) == 0;
}

static Status create(const char *path, bool is_router, Channel **channel, Error *error) {
    *channel = NULL;
    if (strlen(path) > MAX_SOCKET_PATH)
        return error_set(error, STATUS_WORKER, "the socket path %s is longer than %d bytes", path,
                         MAX_SOCKET_PATH);
    Channel *made = calloc(1, sizeof *made);
    if (!made)
        return error_set(error, STATUS_WORKER, "no memory for a channel");
    made->is_router = is_router;
    if (!open_socket(made, path)) {
        error_set(error, STATUS_WORKER, "cannot open the socket %s: %s", path,
                  zmq_strerror(zmq_errno()));
        channel_destroy(made);
        return error_status(error);
    }
    *channel = made;
    return STATUS_OK;
}

Status channel_listen(const char *path, Channel **channel, Error *error) {
    return create(path, true, channel, error);
}

Status channel_connect(const char *path, Channel **channel, Error *error) {
    return create(path, false, channel, error);
}

void channel_destroy(Channel *channel) {
    if (!channel)
        return;
    if (channel->socket)
        zmq_close(channel->socket);
    while (channel->context && zmq_ctx_term(channel->context) != 0 && zmq_errno() == EINTR)
        continue;
    free(channel);
}

static bool send_part(const Channel *channel, const void *bytes, size_t size, int flags) {
    while (zmq_send(channel->socket, bytes, size, flags | ZMQ_DONTWAIT) < 0)
        if (zmq_errno() != EINTR)
            return false;
    return true;
}

Status channel_send(Channel *channel, int32_t pid, const Message *message, Error *error) {
    void *bytes;
    size_t size;
    TRY(message_encode(message, &bytes, &size, error));
    Identity identity = {IDENTITY_TAG, pid};
    bool sent =
        (!channel->is_router || send_part(channel, &identity, sizeof identity, ZMQ_SNDMORE)) &&
        send_part(channel, bytes, size, 0);
    Status status = sent ? STATUS_OK : zmq_failure(error, "send a message");
    free(bytes);
    return status;
}

static bool receive_part(const Channel *channel, zmq_msg_t *part) {
    while (zmq_msg_recv(part, channel->socket, ZMQ_DONTWAIT) < 0)
        if (zmq_errno() != EINTR)
            return false;
    return true;
}

/* Decodes a copy, since ZeroMQ does not promise alignment. */
static Status decode_part(zmq_msg_t *part, Message *message, Error *error) {
    size_t size = zmq_msg_size(part);
    void *bytes = malloc(size + 1);
    if (!bytes)
        return error_set(error, STATUS_WORKER, "no memory for a message of %zu bytes", size);
    memcpy(bytes, zmq_msg_data(part), size);
    Status status = message_decode(bytes, size, message, error);
    if (status == STATUS_OK && (message->type == MESSAGE_JOB || message->type == MESSAGE_BATCH))
        message->storage = bytes;
    else
        free(bytes);
    return status;
}

Status channel_receive(Channel *channel, int32_t *pid, Message *message, Error *error) {
    *pid = -1;
    message->storage = NULL;
    zmq_msg_t part;
    zmq_msg_init(&part);
    Status status = STATUS_OK;
    if (receive_part(channel, &part)) {
        Identity identity = {0};
        if (channel->is_router && zmq_msg_size(&part) == sizeof identity)
            memcpy(&identity, zmq_msg_data(&part), sizeof identity);
        *pid = identity.pid;
        /* The parts of a message arrive together; the last is its body. */
        while (zmq_msg_more(&part) && receive_part(channel, &part))
            continue;
        status = decode_part(&part, message, error);
    } else if (zmq_errno() != EAGAIN) {
        status = zmq_failure(error, "receive a message");
    }
    zmq_msg_close(&part);
    return status;
}

void channel_wait(Channel *channel, const int *fds, int fd_count, double timeout_s) {
    zmq_pollitem_t items[MAX_WATCHED + 1] = {{.socket = channel->socket, .events = ZMQ_POLLIN}};
    int count = 1;
    for (int i = 0; i < fd_count && i < MAX_WATCHED; i++)
        if (fds[i] >= 0)
            items[count++] = (zmq_pollitem_t){.fd = fds[i], .events = ZMQ_POLLIN};
    zmq_poll(items, count, timeout_s > 0 ? (long)ceil(timeout_s * 1e3) : 0);
}
