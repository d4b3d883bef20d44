#include "coordinator/cli/serve_link.h"

#include "coordinator/cli/signals.h"
#include "coordinator/log/log.h"
#include "coordinator/store/stored.h"
#include "proto/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PARENT_POLL_MS = 200 };
static const double EXIT_DEADLINE_S = 3, PROGRESS_PERIOD_S = 0.1;

static struct {
    int fd;
    pid_t parent;
    bool has_stopped_task;
} client = {.fd = -1};

/* The parent is watched too, since a process that it forked may keep the socket open. A
 * parent-death signal would not do: it comes when the thread that started this process ends. */
static void *watch(void *unused) {
    struct pollfd socket = {.fd = client.fd, .events = POLLRDHUP};
    while (poll(&socket, 1, PARENT_POLL_MS) <= 0 && getppid() == client.parent)
        continue;
    shutdown(client.fd, SHUT_RDWR);
    clock_sleep(EXIT_DEADLINE_S);
    _exit(EXIT_FAILURE); /* workers die with their parent */
    return unused;
}

static void send_with(json_t *message, int flags) {
    char *text = json_dumps(message, JSON_COMPACT);
    ssize_t sent = -1;
    while (text && (sent = send(client.fd, text, strlen(text), flags | MSG_NOSIGNAL)) < 0 &&
           errno == EINTR)
        continue;
    /* Else the client would wait for ever. */
    if (sent < 0 && !(flags & MSG_DONTWAIT))
        shutdown(client.fd, SHUT_RDWR);
    free(text);
    json_decref(message);
}

void client_send(json_t *message) {
    send_with(message, 0);
}

static void forward_log(bool is_warning, const char *text) {
    client_send(json_pack("{so}", is_warning ? "warning" : "notice", stored_text(text)));
}

Status client_connect(Error *error) {
    int type = 0;
    if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        type != SOCK_SEQPACKET) {
        error_set(error, STATUS_INPUT, "--serve needs a client's socket as its standard input");
        return error_hint(error, "it is for the Python package: use isofd.Solver or isofd.run");
    }
    TRY(signals_catch(error));
    client.parent = getppid();
    client.fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (client.fd < 0 || !freopen("/dev/null", "r", stdin))
        return error_set(error, STATUS_WORKER, "cannot take the socket: %s", strerror(errno));

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t watcher;
    int cause = pthread_create(&watcher, NULL, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause)
        return error_set(error, STATUS_WORKER, "cannot watch the client: %s", strerror(cause));
    pthread_detach(watcher);
    log_redirect(forward_log);
    return STATUS_OK;
}

static bool read_packet(ClientPacket *packet) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof packet->fds)];
    struct msghdr message = {.msg_iov = &(struct iovec){packet->text, sizeof packet->text},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(client.fd, &message, MSG_CMSG_CLOEXEC);
    if (size <= 0)
        return false;
    /* What was cut off, of the text or of the descriptors, makes the request fail its checks. */
    packet->size = (size_t)size;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    packet->fd_count = rights ? (int)((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int)) : 0;
    if (rights)
        memcpy(packet->fds, CMSG_DATA(rights), (size_t)packet->fd_count * sizeof(int));
    return true;
}

bool client_receive(ClientPacket *packet) {
    const StopRequest *stop = signals_request();
    if (client.has_stopped_task)
        signals_forget();
    client.has_stopped_task = false;
    struct pollfd fds[] = {{.fd = client.fd, .events = POLLIN},
                           {.fd = stop->wake_fd, .events = POLLIN}};
    if (!stop->signal && poll(fds, COUNT_OF(fds), -1) > 0 && fds[0].revents)
        return read_packet(packet);
    eventfd_read(stop->wake_fd, &(eventfd_t){0});
    packet->size = 0;
    return !stop->signal;
}

void client_show_progress(Progress *progress) {
    if (!signals_request()->signal &&
        poll(&(struct pollfd){.fd = client.fd, .events = POLLIN}, 1, 0) > 0) {
        client.has_stopped_task = true;
        raise(SIGINT);
    }
    /* Also before any step is known of, since a batch tells only of finished shots. */
    double now_s = clock_now_s();
    if (progress->next_show_s == 0)
        progress->next_show_s = now_s + PROGRESS_PERIOD_S;
    if (now_s < progress->next_show_s)
        return;
    progress->next_show_s = now_s + PROGRESS_PERIOD_S;
    /* A client that is suspended must not hold the task up. */
    double done = (double)progress->steps_done / (double)progress->steps_a_shot;
    send_with(json_pack("{s{sf sI}}", "progress", "done", done, "shots",
                        (json_int_t)progress->shot_count),
              MSG_DONTWAIT);
}
