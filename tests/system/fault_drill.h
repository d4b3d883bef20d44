/* What the tests of faults, signals and teams share: one small job, and the checks after a run. */
#ifndef ISOFD_TESTS_SYSTEM_FAULT_DRILL_H
#define ISOFD_TESTS_SYSTEM_FAULT_DRILL_H

#include "tests/support/program.h"
#include "tests/support/results.h"

enum { DRILL_STEPS = 240 };

/* Arguments that take a checkpoint whenever the last is committed, the first at step 2. */
#define DRILL_CHECKPOINTS "--set", "run.checkpoint_interval=1e-6"

/* Writes run.yaml, for three workers in one team, and adopts any orphans of later runs. */
void drill_prepare(int shots);

/* Starts the job with its results in `folder`. `faults` is ISOFD_INJECT's rules, or NULL.
 * `arguments` may be NULL. */
Program *drill_start_list(const char *folder, const char *faults, const char *const *arguments);
#define drill_start(folder, faults, ...) drill_start_list(folder, faults, ARGUMENTS(__VA_ARGS__))

/* A run.stall_timeout that a loaded machine does not reach by accident, and its setting. */
int drill_stall_timeout_s(void);
const char *drill_stall_setting(void);

json_t *drill_report(const char *folder);

/* The steps of the newest whole checkpoint of a shot, or 0. */
int64_t drill_checkpoint_step(const char *folder, int shot);

/* Waits until the coordinator has a worker of that rank. */
pid_t drill_await_worker(Program *run, int rank);

/* Sends SIGSTOP, and returns whether it stopped rather than ended. */
bool drill_freeze(pid_t pid);

/* Whether every process of a run that has ended is gone. */
bool drill_is_all_gone(const Program *run);

/* Runs "./isofd-coord ...": a copy in the scratch folder, beside a shell script that stands in for
 * its worker, or with `script` NULL beside none. */
Program *drill_run_beside(const char *script, const char *const *arguments);

/* How many files match a shell pattern. */
int drill_count_files(const char *pattern);

/* The socket folders of runs that are going on, or were killed. */
int drill_socket_folders(void);

/* Waits for the run to end with `status`, leaving no process behind. Returns `run`. */
Program *drill_expect(Program *run, int status);

/* Checks that the message and the report both blame that rank alone, and returns the fault. */
json_t *drill_expect_blame(Program *run, const char *folder, int rank, const char *kind);

/* Checks that every shot's results are, to the bit, those of an unbroken run on one worker. */
void drill_assert_whole(const char *folder);

#endif
