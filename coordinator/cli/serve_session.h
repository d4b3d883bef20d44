/* What a serving coordinator keeps between requests, and what each type of request does. */
#ifndef ISOFD_COORDINATOR_CLI_SERVE_SESSION_H
#define ISOFD_COORDINATOR_CLI_SERVE_SESSION_H

#include "coordinator/cli/serve_buffers.h"
#include "coordinator/solver/solver.h"
#include "coordinator/task/memory_sink.h"

/* The solver's survey and scheme with a request's own wavelets. They borrow all else. */
typedef struct {
    Survey survey;
    Discretisation scheme;
} CallWavelets;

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

    /* What the task of the present request points to. */
    Imaging imaging;
    CallWavelets wavelets;
} Session;

/* A path as a list of bytes, since it need not be UTF-8. The list is empty for NULL. */
json_t *serve_path(const char *path);

/* These take the array `words`: a run file's path, which may be empty, and then overrides as
 * for --set, each ended by a zero byte. Every other array is one that `{file: NAME}` may name. */
MUST_CHECK Status serve_read_settings(Session *session, Error *error);
/* Opens nothing, and replies with the settings that isofd-invert acts on. */
MUST_CHECK Status serve_inversion(Session *session, Error *error);
/* Makes the solver. Replies with `plan`, `models` (0 unless its own model is a stack), `receivers`,
 * `components`, `wavelets`, `samples`, `interval` and `fingerprint`. */
MUST_CHECK Status serve_open(Session *session, Error *error);
/* As the command line, with the options `shots`, `resume` and `overwrite`. Replies with
 * `directory`. */
MUST_CHECK Status serve_run(Session *session, Error *error);

/* Fills `wavelet`, [1 or survey's shot][sample], with the solver's own at the traces' times. */
MUST_CHECK Status serve_wavelet(Session *session, Error *error);

/* Fills `volume` with the job's own that the option `name` gives: velocity, perturbation or mask.
 */
MUST_CHECK Status serve_volume(Session *session, Error *error);

/* Refuses a grid that SEG-Y cannot hold. With the options `path` and `title`, writes `volume` into
 * that file, which must exist. */
MUST_CHECK Status serve_segy(Session *session, Error *error);

/* The requests that run a task take `v`, which is one velocity or a stack, `shots`, which are
 * indices from 0, and `wavelet`, as above. Without them it is the first model, all shots and the
 * solver's wavelet. */

/* Fills `traces`, [model][shot][receiver][sample]. */
MUST_CHECK Status serve_forward(Session *session, Error *error);
/* The same for `dv`, which is one volume or one for each model. */
MUST_CHECK Status serve_born(Session *session, Error *error);
/* The requests adjoint, gradient and migrate take ClientGathers, or else the job's `observed`, and
 * fill `image` and `misfits` for each model. With the option `illuminates` they fill
 * `illumination`. The option `misfit` replaces the job's. */
MUST_CHECK Status serve_images(Session *session, Error *error);

/* Fills `observed`, [shot][receiver][sample], from the job's files, and `live`, which has a
 * TraceWindow for each of those traces. */
MUST_CHECK Status serve_observed(Session *session, Error *error);
/* For such a `live`, fills `weights` with what the misfit multiplies each sample by. */
MUST_CHECK Status serve_weights(Session *session, Error *error);
/* Refuses a job that has no `observed`. */
MUST_CHECK Status serve_open_observed(Session *session, Error *error);

/* Makes the request's task, and has `run` do it. */
MUST_CHECK Status serve_task(Session *session, Status (*run)(Session *, Task *, Error *),
                             Error *error);
MUST_CHECK Status serve_run_task(Session *session, const Task *task, MemorySink *sink,
                                 Error *error);
/* Runs it into the array `traces`. */
MUST_CHECK Status serve_fill_traces(Session *session, Task *task, Error *error);
/* Where an array of `count` values is mapped, which the request must have. */
MUST_CHECK Status serve_find_output(const Session *session, const char *name, ElementType type,
                                    int64_t count, void **values, Error *error);

/* Points `task` at the request's `wavelet`, if it has one. Drop them whether or not it works. */
MUST_CHECK Status serve_take_wavelets(Session *session, Task *task, Error *error);
void serve_drop_wavelets(Session *session);

/* The arrays `data`, `rows` and `live`, and the option `name`, by which messages call the data. */
typedef struct {
    const char *name;
    const RequestArray *array;
    const float *values;     /* [row][most receivers][sample] */
    const int64_t *rows;     /* [model][survey's shot]: the row of each item */
    const TraceWindow *live; /* [row][most receivers], sent as int64; or NULL for all samples */
} ClientGathers;

/* Leaves in each of `windows` what its fellow in `live` has too. */
void serve_narrow_windows(TraceWindow *windows, const TraceWindow *live, int64_t count);

/* Refuses values that are not finite. */
MUST_CHECK Status serve_find_gathers(const Session *session, const Task *task,
                                     ClientGathers *gathers, Error *error);

#endif
