/* What a serving coordinator keeps between requests, and what each type of request does. */
#ifndef ISOFD_COORDINATOR_CLI_SERVE_SESSION_H
#define ISOFD_COORDINATOR_CLI_SERVE_SESSION_H

#include "coordinator/cli/serve_buffers.h"
#include "coordinator/solver/solver.h"
#include "coordinator/task/memory_sink.h"

typedef struct {
    ClientBuffers buffers;
    Request request; /* the one being obeyed */
    json_t *reply;   /* an object, to which a handler adds its results, or a `fault` */

    /* The job, from the one `open` or `run` that a session takes. */
    json_t *opening; /* that request, which owns the names of its arrays */
    InputArray inputs[MAX_REQUEST_ARRAYS + 1];
    Settings *settings;
    Machine machine;
    Solver solver;
    bool is_open;
    bool has_warned_of_sampling;
} Session;

/* These two take the array `words`: a run file's path, which may be empty, and then overrides as
 * for --set, each ended by a zero byte. Every other array is one that `{file: NAME}` may name. */

/* Makes the solver. Replies with `plan`, `models` (0 unless its own model is a stack), `receivers`,
 * `samples`, `interval` and `fingerprint`. */
MUST_CHECK Status serve_open(Session *session, Error *error);
/* As the command line, with the options `shots`, `resume` and `overwrite`. Replies with
 * `directory`, as a list of bytes, since a path need not be UTF-8. */
MUST_CHECK Status serve_run(Session *session, Error *error);

/* Fills `traces`, [model][shot][receiver][sample]. Without `v`, which is one velocity or a stack,
 * it takes the first model, and without `shots`, which are indices from 0, all. */
MUST_CHECK Status serve_forward(Session *session, Error *error);

/* For the requests that run tasks. The first gives the solver the models in `v`, and checks
 * `shots`; destroy `shots` whether or not it works. The second runs them into `sink`. */
MUST_CHECK Status serve_prepare_task(Session *session, ShotList *shots, Task *task, Error *error);
MUST_CHECK Status serve_run_task(Session *session, const Task *task, MemorySink *sink,
                                 Error *error);

#endif
