#include "coordinator/pool/interrupt.h"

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
static atomic_int first_signal, urgent;
static _Atomic double first_time_s;
static int wake_fd = -1;

static void wake(int signal) {
    (void)signal;
    int saved = errno;
    eventfd_write(wake_fd, 1);
    errno = saved;
}

static void on_request(int signal) {
    double now_s = clock_now_s(), before_s = 0;
    if (atomic_compare_exchange_strong(&first_time_s, &before_s, now_s)) {
        first_signal = signal;
    } else if (signal != SIGHUP && now_s - before_s > ECHO_S) {
        /* A closing terminal sends SIGHUP more than once, and nobody there is in a hurry. */
        if (!atomic_exchange(&urgent, 1))
            alarm(EXIT_DEADLINE_S);
    }
    wake(signal);
}

/* The way out when a disk holds the coordinator up. Workers die with their parent. */
static void on_alarm(int signal) {
    _exit(128 + (first_signal ? first_signal : signal));
}

static void handle(int signal, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(signal, &action, NULL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

Status interrupt_catch(Error *error) {
    if (wake_fd >= 0)
        return STATUS_OK;
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return error_set(error, STATUS_WORKER, "cannot watch for signals: %s", strerror(errno));
    /* A script's background job starts with SIGINT ignored, yet `kill -INT` should reach it. */
    handle(SIGINT, on_request);
    handle(SIGTERM, on_request);
    if (!interrupt_ignores(SIGHUP))
        handle(SIGHUP, on_request);
    handle(SIGCHLD, wake);
    handle(SIGALRM, on_alarm);
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
    return STATUS_OK;
}

int interrupt_signal(void) {
    return first_signal;
}

bool interrupt_is_urgent(void) {
    return urgent;
}

bool interrupt_ignores(int signal) {
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int interrupt_fd(void) {
    return wake_fd;
}
