/* Running the real programs, in the scratch folder and with this process's environment (use
 * setenv for ISOFD_INJECT). Each leads a process group of its own, and dies with the test. */
#ifndef ISOFD_TESTS_SUPPORT_PROGRAM_H
#define ISOFD_TESTS_SUPPORT_PROGRAM_H

#include "proto/clock.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <sys/types.h>

/* How long any wait lasts before it fails the test. */
enum { PATIENCE_S = 120 };

typedef struct {
    pid_t pid;
    const char *command; /* for messages */
    const char *out_path, *err_path;
    /* Set once it has ended. */
    bool ended;
    int status;            /* the exit status, or minus the signal that killed it */
    const char *out, *err; /* all that it wrote */
    int64_t peak_bytes;    /* resident, of it or its largest child */
} Program;

/* "cpu" or "cuda", from ISOFD_TEST_BACKEND. */
const char *test_backend_name(void);
bool test_backend_is_cuda(void);
/* The number in an environment variable, or `otherwise` where that is unset or empty. */
int64_t test_option(const char *variable, int64_t otherwise);

/* The whole path of a program of this build, such as "isofd-worker". */
const char *program_path(const char *name);

/* `arguments` ends with NULL. The first is a path, or a name to look up in PATH. */
Program *program_start(const char *const *arguments);
/* Returns `program`, once it has ended. */
Program *program_wait(Program *program);
bool program_has_ended(Program *program);
/* Whether its standard error holds `text` by now. */
bool program_has_said(const Program *program, const char *text);
/* Fails the test, showing what it wrote, unless it ends with this status. Returns `program`. */
Program *program_expect(Program *program, int status);

/* The pid of a coordinator's worker of that rank, or 0 while there is none. */
pid_t program_worker(const Program *coordinator, int rank);

/* Starts isofd-coord. When the first argument is not a flag, "--set run.backend=..." is added for
 * the back end under test, unless an argument sets that key. */
Program *coord_start_list(const char *const *arguments);

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* coord_ok("run.yaml", "--set", "run.workers=3") */
#define coord_start(...) coord_start_list(ARGUMENTS(__VA_ARGS__))
#define coord_run(...) program_wait(coord_start(__VA_ARGS__))
#define coord_ok(...) program_expect(coord_start(__VA_ARGS__), 0)

#define assert_said(program, text)                                                                 \
    cr_assert(program_has_said(program, text), "no \"%s\" in:\n%s", text,                          \
              scratch_read((program)->err_path, NULL))

#define WAIT_UNTIL(condition)                                                                      \
    for (double give_up_s = clock_now_s() + PATIENCE_S; !(condition); clock_sleep(0.004))          \
        if (clock_now_s() > give_up_s)                                                             \
    cr_assert_fail("gave up waiting until %s", #condition)

#endif
