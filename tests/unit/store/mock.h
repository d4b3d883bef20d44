/* Stands in for the pool: it feeds a Store made-up values whose right places
 * are known, so that any step of a shot's life can be reached exactly. */
#ifndef ISOFD_TESTS_UNIT_STORE_MOCK_H
#define ISOFD_TESTS_UNIT_STORE_MOCK_H

#include "coordinator/solver/solver.h"
#include "coordinator/store/store.h"
#include "tests/support/messages.h"
#include "tests/support/results.h"

#include <criterion/criterion.h>

/* The job: 3 shots on a 64 x 12 grid, 20 steps of 1 ms, frames at steps 0, 5, 10, 15 and 20, and 4
 * receivers in no order along x, sampled at every step. Three workers make one team. */
enum { MOCK_STEPS = 20, MOCK_RECEIVERS = 4, MOCK_FRAMES = 5 };
#define MOCK_SHOT "out/shot-0001/"

typedef struct {
    Settings *settings;
    Solver solver;
    Task task;
    Store store;
    Shot *shot;
    Decomposition *decomposition;
    SinkShot *files;
    StartPoint start;
    int64_t step; /* the last that was sent; -1 before any */
    TeamWork work;
    Error error;
} Mock;

/* Plans the job with these overrides, a list that ends with NULL. `shots` is as for --shots. */
Mock *mock_create_list(const char *shots, int rank, int ranks, const char *const *overrides);
#define mock_create(shots, ...)                                                                    \
    mock_create_list(shots, 0, 1, (const char *const[]){__VA_ARGS__, NULL})
#define mock_plain(shots) mock_create(shots, NULL)
void mock_destroy(Mock *mock);

#define MOCK_SINK(mock) ((mock)->store.sink.operations)
#define assert_ok(mock, call) cr_assert_eq(call, STATUS_OK, "%s", (mock)->error.fact)

Status mock_try_open(Mock *mock, ExistingPolicy policy);
/* Returns `mock`. */
Mock *mock_open(Mock *mock, ExistingPolicy policy);
void mock_begin(Mock *mock, int64_t id);
/* Sends every member's records up to `step`, one member's after another's. */
void mock_step(Mock *mock, int64_t step);
/* Steps, and writes the data file of a checkpoint there; the next also commits it. */
void mock_write_checkpoint(Mock *mock, int64_t step);
void mock_save(Mock *mock, int64_t step);
/* Returns the step of the newest checkpoint. */
int64_t mock_stop(Mock *mock, const Fault *fault);
/* Hands the shot over as it is, and waits until it is collected. */
Status mock_try_finish(Mock *mock, Fault *fault);
/* Steps to the end first. */
void mock_finish(Mock *mock);
/* Runs every chosen shot that is not kept. Returns `mock`. */
Mock *mock_run(Mock *mock);
/* Writes the report, destroys the mock, and gives the report. */
json_t *mock_end(Mock *mock, Outcome outcome);

float mock_sample(int64_t shot, int64_t step, int64_t receiver);
float mock_cell(int64_t shot, int64_t step, int64_t row, int64_t column);
/* Fails unless the job's shot has exactly the right traces and frames, and nothing partial. */
void assert_mock_results(int64_t shot);

/* Whether a warning of this process holds `text`. */
bool has_warned(const char *text);

#endif
