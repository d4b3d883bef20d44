/* The requests that bring a job: open and run. */
#include "coordinator/cli/serve_session.h"

#include "coordinator/cli/run.h"
#include "coordinator/cli/serve_link.h"
#include "coordinator/log/log.h"
#include "coordinator/pool/probe.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/sidecar.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static Status list_inputs(Session *session, const RequestArray *words, Error *error) {
    InputArray *input = session->inputs;
    for (int i = 0; i < session->request.array_count; i++) {
        const RequestArray *array = &session->request.arrays[i];
        if (array == words)
            continue;
        if (array->type > ELEMENT_FLOAT64 || array->rank > (int)COUNT_OF(input->shape))
            return error_set(error, STATUS_INPUT,
                             "%s is not an array of reals with at most %zu axes", array->name,
                             COUNT_OF(input->shape));
        SharedArray shared = buffers_share(&session->buffers, array);
        *input =
            (InputArray){.name = array->name,
                         .fd = shared.fd,
                         .offset_bytes = shared.offset_bytes,
                         .dtype = array->type == ELEMENT_FLOAT64 ? DTYPE_FLOAT64 : DTYPE_FLOAT32,
                         .rank = array->rank};
        memcpy(input++->shape, array->shape, (size_t)array->rank * sizeof *array->shape);
    }
    return STATUS_OK;
}

Status serve_read_settings(Session *session, Error *error) {
    const RequestArray *words;
    TRY(request_find(&session->request, "words", ELEMENT_UINT8, &words, error));
    const char *text = words ? buffers_values(&session->buffers, words) : NULL;
    if (session->opening || !text || words->count > INT32_MAX || text[words->count - 1] != '\0')
        return request_refuse(error, "a session takes one job, in words that end with zero bytes");
    session->opening = json_incref(session->request.root);
    TRY(list_inputs(session, words, error));

    const char **overrides = calloc((size_t)words->count, sizeof *overrides);
    if (!overrides)
        return error_no_memory(error, "the keywords");
    int count = 0;
    for (const char *word = strchr(text, '\0') + 1; word < text + words->count;
         word += strlen(word) + 1)
        overrides[count++] = word;
    Status status = settings_from_keywords(text[0] ? text : NULL, overrides, count, session->inputs,
                                           &session->settings, error);
    free(overrides);
    return status;
}

/* All that results depend on, so that a client can tell whether it has got the same solver again.
 */
static json_t *describe_job(const Task *task) {
    Fingerprint job;
    uint64_t hash = 0;
    for (int64_t id = 1; id <= task->survey->shots.count; id++) {
        job.count = 0;
        fingerprint_add_shot(task, id, &job);
        for (const FingerprintEntry *entry = job.entries; entry < job.entries + job.count; entry++)
            hash = XXH3_64bits_withSeed(entry->value, strlen(entry->value), hash);
    }
    fingerprint_of_task(task, &job);
    fingerprint_add(&job, "shots", NULL, "%016" PRIx64, hash);
    return record_job(&job);
}

static Status refuse_passes(const Settings *settings, Error *error) {
    if (recording_subtracts(settings)) {
        error_set(error, STATUS_INPUT, "a Solver does not take output.traces.subtract");
        return error_hint(error, "subtract forward() of the direct wave's model, or use isofd.run");
    }
    if (!settings->reciprocity || component_count(settings->components) == 1)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "with reciprocity, a Solver takes one component");
    return error_hint(error, "make a solver for each component, or use isofd.run");
}

Status serve_open(Session *session, Error *error) {
    TRY(serve_read_settings(session, error));
    Settings *settings = session->settings;
    /* Each call brings its task. One that images `observed` has its traces' times from that. */
    if (!task_makes_images(settings->task) || settings->observed.files.count == 0)
        settings->task = TASK_FORWARD;
    /* A run file may ask for files, and a solver writes none. */
    settings->slice_count = settings->volume_count = 0;
    settings->trace_formats = TRACES_NPY;
    settings->merge_name = NULL;
    TRY(refuse_passes(settings, error));
    if (settings->notice)
        log_notice("%s", settings->notice);
    session->machine.peers = LONE_PEER;
    TRY(probe_devices(settings, &session->machine.devices, error));
    Solver *solver = &session->solver;
    TRY(solver_create(settings, &session->machine, NULL, solver, error));
    const TraceTiming *traces = &solver->scheme.timing.traces;
    if (traces->samples == 0) {
        error_set(error, STATUS_INPUT, "a Solver returns traces, but this job has no receivers");
        return error_hint(error, "give it receivers; for slices of the field, use isofd.run");
    }
    session->is_open = true;
    Task task = solver_task(solver, &solver->chosen);
    json_object_update_new(
        session->reply,
        json_pack("{si sI so sI sI sI sf so}", "components", solver->scheme.recording.count,
                  "wavelets", (json_int_t)solver->survey.wavelets.count, "plan",
                  sidecar_plan(&task, solver->resources.share.backend, solver->plan_text), "models",
                  (json_int_t)solver->model->member_count, "receivers",
                  (json_int_t)survey_most_receivers(&solver->survey), "samples",
                  (json_int_t)traces->samples, "interval", traces->interval_s, "fingerprint",
                  describe_job(&task)));
    return STATUS_OK;
}

static Status run_alone(const Arguments *arguments, RunClient *client, Error *error) {
    /* A launcher's variables are meant for the client, which may be one of its ranks. */
    setenv("ISOFD_MPI", "0", 1);
    Cluster *cluster = NULL;
    int signal;
    Status status = cluster_create(&cluster, error);
    if (status == STATUS_OK)
        status = run_job(arguments, cluster, client, &signal, error);
    cluster_destroy(cluster);
    return status;
}

json_t *serve_path(const char *path) {
    json_t *bytes = json_array();
    for (const char *byte = path; byte && *byte; byte++)
        json_array_append_new(bytes, json_integer((unsigned char)*byte));
    return bytes;
}

Status serve_run(Session *session, Error *error) {
    TRY(serve_read_settings(session, error));
    const json_t *options = session->request.options;
    Arguments arguments = {.shots = json_string_value(json_object_get(options, "shots"))};
    if (json_is_true(json_object_get(options, "resume")))
        arguments.policy = EXISTING_RESUME;
    else if (json_is_true(json_object_get(options, "overwrite")))
        arguments.policy = EXISTING_OVERWRITE;
    RunClient client = {.settings = session->settings, .show_progress = client_show_progress};
    Status status = run_alone(&arguments, &client, error);
    json_object_set_new(session->reply, "fault", client.fault);
    json_object_set_new(session->reply, "directory", serve_path(session->settings->directory));
    return status;
}
