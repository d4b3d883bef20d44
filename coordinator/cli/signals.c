#include "coordinator/cli/signals.h"

#include "proto/clock.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* timeout(1) and job schedulers signal the process and then its whole group: that is one request.
 */
static const double ECHO_S = 0.1;
enum { EXIT_DEADLINE_S = 2 };

/* A handler can reach nothing but globals. It may run on any thread. */
static StopRequest request = {.wake_fd = -1};
static _Atomic double first_time_s;

static void wake(int signal) {
    (void)signal;
    int saved = errno;
    eventfd_write(request.wake_fd, 1);
    errno = saved;
}

static void on_request(int signal) {
    double now_s = clock_now_s(), before_s = 0;
    if (atomic_compare_exchange_strong(&first_time_s, &before_s, now_s)) {
        request.signal = signal;
    } else if ((signal == SIGINT || signal == SIGTERM) && now_s - before_s > ECHO_S) {
        /* The others repeat with nobody in a hurry: SIGHUP as a terminal closes, and SIGXCPU every
         * second. */
        if (!atomic_exchange(&request.is_urgent, 1))
            alarm(EXIT_DEADLINE_S);
    }
    wake(signal);
}

/* The way out when a disk holds the coordinator up. Workers die with their parent. */
static void on_alarm(int signal) {
    _exit(128 + (request.signal ? request.signal : signal));
}

static void handle(int signal, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(signal, &action, NULL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

Status signals_catch(Error *error) {
    if (request.wake_fd >= 0)
        return STATUS_OK;
    request.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (request.wake_fd < 0)
        return error_set(error, STATUS_WORKER, "cannot watch for signals: %s", strerror(errno));
    /* A script's background job starts with SIGINT ignored, yet `kill -INT` should reach it. */
    handle(SIGINT, on_request);
    handle(SIGTERM, on_request);
    static const int WARNINGS[] = {SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(WARNINGS); i++)
        if (!stop_ignores(WARNINGS[i]))
            handle(WARNINGS[i], on_request);
    handle(SIGCHLD, wake);
    handle(SIGALRM, on_alarm);
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
    return STATUS_OK;
}

void signals_forget(void) {
    request.signal = 0;
    first_time_s = 0;
}

const StopRequest *signals_request(void) {
    return &request;
}
