#include "tests/support/program.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_START = 127 };

const char *test_backend_name(void) {
    const char *name = getenv("ISOFD_TEST_BACKEND");
    if (!name || !name[0])
        return "cpu";
    if (strcmp(name, "cpu") != 0 && strcmp(name, "cuda") != 0)
        cr_assert_fail("ISOFD_TEST_BACKEND is \"%s\", not cpu or cuda", name);
    return name;
}

bool test_backend_is_cuda(void) {
    return strcmp(test_backend_name(), "cuda") == 0;
}

int64_t test_option(const char *variable, int64_t otherwise) {
    const char *text = getenv(variable);
    return text && text[0] ? strtoll(text, NULL, 10) : otherwise;
}

const char *program_path(const char *name) {
    char own[PATH_MAX];
    cr_assert_not_null(realpath("/proc/self/exe", own));
    return scratch_format("%s/bin/%s", dirname(dirname(own)), name);
}

static bool redirect(int fd, const char *path, int flags) {
    int opened = open(path, flags);
    return opened >= 0 && dup2(opened, fd) == fd && close(opened) == 0;
}

/* Gives the program what a shell would, whatever the test runner has blocked or ignored. */
static _Noreturn void become(const Program *program, const char *const *arguments,
                             const char *folder) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
        redirect(STDOUT_FILENO, program->out_path, O_WRONLY | O_APPEND) &&
        redirect(STDERR_FILENO, program->err_path, O_WRONLY | O_APPEND) && chdir(folder) == 0)
        execvp(arguments[0], (char *const *)arguments);
    perror(arguments[0]);
    _exit(CANNOT_START);
}

Program *program_start(const char *const *arguments) {
    static int started;
    started++;
    Program *program = scratch_alloc(1, sizeof *program);
    program->command = arguments[0];
    for (int i = 1; arguments[i]; i++)
        program->command = scratch_format("%s %s", program->command, arguments[i]);
    program->out_path = scratch_write_bytes(scratch_format(".logs/%d.out", started), "", 0);
    program->err_path = scratch_write_bytes(scratch_format(".logs/%d.err", started), "", 0);
    const char *folder = scratch_folder();
    program->pid = fork();
    if (program->pid == 0)
        become(program, arguments, folder);
    cr_assert_gt(program->pid, 0, "cannot fork");
    /* Here too, so that the group exists whichever process runs first. */
    setpgid(program->pid, program->pid);
    return program;
}

bool program_has_ended(Program *program) {
    int how;
    struct rusage usage;
    if (!program->ended && wait4(program->pid, &how, WNOHANG, &usage) == program->pid) {
        program->ended = true;
        program->status = WIFEXITED(how) ? WEXITSTATUS(how) : -WTERMSIG(how);
        program->out = scratch_read(program->out_path, NULL);
        program->err = scratch_read(program->err_path, NULL);
        program->peak_bytes = (int64_t)usage.ru_maxrss * 1024;
    }
    return program->ended;
}

Program *program_wait(Program *program) {
    double give_up_s = clock_now_s() + PATIENCE_S;
    while (!program_has_ended(program)) {
        if (clock_now_s() > give_up_s) {
            kill(-program->pid, SIGKILL);
            cr_assert_fail("%s did not end; it said:\n%s", program->command,
                           scratch_read(program->err_path, NULL));
        }
        clock_sleep(0.002);
    }
    return program;
}

bool program_has_said(const Program *program, const char *text) {
    char *said = scratch_read(program->err_path, NULL);
    bool found = strstr(said, text) != NULL;
    scratch_free(said);
    return found;
}

Program *program_expect(Program *program, int status) {
    program_wait(program);
    cr_assert_eq(program->status, status, "%s ended with %d, not %d; it said:\n%s",
                 program->command, program->status, status, program->err);
    return program;
}

pid_t program_worker(const Program *coordinator, int rank) {
    char wanted[64];
    snprintf(wanted, sizeof wanted, "isofd-worker --rank %d ", rank);
    return process_find_child(coordinator->pid, wanted);
}

Program *coord_start_list(const char *const *arguments) {
    int count = 0;
    bool needs_backend = arguments[0] && arguments[0][0] != '-';
    for (; arguments[count]; count++)
        if (strstr(arguments[count], "run.backend="))
            needs_backend = false;
    const char **all = scratch_alloc(count + 4, sizeof *all);
    all[0] = program_path("isofd-coord");
    memcpy(all + 1, arguments, count * sizeof *all);
    if (needs_backend) {
        all[count + 1] = "--set";
        all[count + 2] = scratch_format("run.backend=%s", test_backend_name());
    }
    return program_start(all);
}
