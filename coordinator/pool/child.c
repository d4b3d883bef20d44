#include "coordinator/pool/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char WORKER_NAME[] = "isofd-worker";

static Status find_worker(char path[PATH_MAX], Error *error) {
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof WORKER_NAME);
    char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
    if (!slash)
        return error_set(error, STATUS_WORKER, "cannot find %s: /proc/self/exe cannot be read",
                         WORKER_NAME);
    memcpy(slash + 1, WORKER_NAME, sizeof WORKER_NAME);
    return STATUS_OK;
}

/* Ours, with a short spin for OpenMP's idle threads, which would otherwise hold cores that other
 * workers need. libgomp reads it before a worker's main. The caller frees the array. */
static char **make_environment(void) {
    size_t count = 0;
    while (environ[count])
        count++;
    char **environment = calloc(count + 2, sizeof *environment);
    if (!environment)
        return NULL;
    memcpy(environment, environ, count * sizeof *environment);
    if (!getenv("GOMP_SPINCOUNT") && !getenv("OMP_WAIT_POLICY"))
        environment[count] = "GOMP_SPINCOUNT=3000";
    return environment;
}

/* Returns 0 or an errno. */
static int spawn(const char *path, const ChildStart *start, char **environment, pid_t *pid) {
    char *arguments[COUNT_OF(start->arguments) + 2] = {(char *)WORKER_NAME};
    for (size_t i = 0; i < COUNT_OF(start->arguments); i++)
        arguments[i + 1] = (char *)start->arguments[i];

    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause)
        return cause;
    /* Duplicating onto a descriptor clears its close-on-exec, in the child alone. It takes a copy:
     * before glibc 2.29, duplicating one onto itself does nothing. */
    int copies[COUNT_OF(start->inherited)], copy_count = 0;
    for (int i = 0; i < start->inherited_count && !cause; i++) {
        int fd = start->inherited[i];
        if (fd < 0)
            continue;
        int copy = copies[copy_count++] = fcntl(fd, F_DUPFD_CLOEXEC, 0);
        cause = copy < 0 ? errno : posix_spawn_file_actions_adddup2(&actions, copy, fd);
    }
    if (start->output_fd >= 0 && !cause)
        cause = posix_spawn_file_actions_adddup2(&actions, start->output_fd, STDOUT_FILENO);
    if (!cause)
        cause = posix_spawn(pid, path, &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < copy_count; i++)
        if (copies[i] >= 0)
            close(copies[i]);
    return cause;
}

Status child_start(const ChildStart *start, Child *child, Error *error) {
    /* With SIGCHLD ignored, as some launchers leave it, the system keeps no exit status. */
    struct sigaction action;
    if (sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        signal(SIGCHLD, SIG_DFL);

    char path[PATH_MAX];
    TRY(find_worker(path, error));
    pid_t pid = 0;
    char **environment = make_environment();
    int cause = environment ? spawn(path, start, environment, &pid) : ENOMEM;
    free(environment);
    if (cause) {
        error_set(error, STATUS_WORKER, "cannot start %s: %s", path, strerror(cause));
        if (cause == EAGAIN || cause == ENOMEM)
            return error_hint(error, "lower run.workers, or raise this user's limit on processes");
        if (cause == EMFILE)
            return error_hint(error, "lower run.workers, or raise the limit on open files");
        return error_hint(error, "isofd-worker must lie beside isofd-coord; build or install both");
    }
    *child = (Child){.pid = pid, .alive = true};
    return STATUS_OK;
}

void child_poll(Child *child) {
    while (child->alive) {
        int status = 0;
        pid_t found = waitpid(child->pid, &status, WNOHANG | WUNTRACED | WCONTINUED);
        if (found == 0)
            return;
        if (found < 0) { /* a library has taken its status */
            child->alive = false;
            return;
        }
        child->stopped = WIFSTOPPED(status);
        child->alive = WIFSTOPPED(status) || WIFCONTINUED(status);
        child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        child->status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    }
}

bool child_is_being_killed(const Child *child) {
    static const char PENDING[] = "ShdPnd:";
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/status", child->pid);
    FILE *file = child->alive ? fopen(text, "re") : NULL;
    if (!file)
        return false;
    unsigned long long signals = 0;
    while (fgets(text, sizeof text, file))
        if (strncmp(text, PENDING, strlen(PENDING)) == 0)
            signals = strtoull(text + strlen(PENDING), NULL, 16);
    fclose(file);
    return signals >> (SIGKILL - 1) & 1;
}

double child_cpu_s(const Child *child) {
    clockid_t clock;
    struct timespec used;
    if (!child->alive || clock_getcpuclockid(child->pid, &clock) != 0 ||
        clock_gettime(clock, &used) != 0)
        return 0;
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

void child_kill(Child *child) {
    /* Until it is reaped, its pid cannot be another process's. */
    if (!child->alive || child->killed)
        return;
    kill(child->pid, SIGKILL);
    child->killed = true;
}

/* glibc has these names only from 2.32. */
#define NAMED(signal) [signal] = #signal
static const char *const SIGNAL_NAMES[NSIG] = {
    NAMED(SIGHUP),  NAMED(SIGINT),   NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
    NAMED(SIGABRT), NAMED(SIGBUS),   NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
    NAMED(SIGSEGV), NAMED(SIGUSR2),  NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
    NAMED(SIGCHLD), NAMED(SIGCONT),  NAMED(SIGSTOP), NAMED(SIGTSTP), NAMED(SIGTTIN),
    NAMED(SIGTTOU), NAMED(SIGURG),   NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM),
    NAMED(SIGPROF), NAMED(SIGWINCH), NAMED(SIGPOLL), NAMED(SIGPWR),  NAMED(SIGSYS)};

void child_describe_signal(int signal, char *text, size_t size) {
    const char *name = signal > 0 && signal < NSIG ? SIGNAL_NAMES[signal] : NULL;
    if (name)
        snprintf(text, size, "%s (signal %d)", name, signal);
    else
        snprintf(text, size, "signal %d", signal);
}

void child_describe_end(const Child *child, char *text, size_t size) {
    char signal[48];
    child_describe_signal(child->signal, signal, sizeof signal);
    if (child->signal)
        snprintf(text, size, "was killed by %s", signal);
    else
        snprintf(text, size, "exited with status %d", child->status);
}
