/* The requests that run a task in the solver. */
#include "coordinator/cli/serve_session.h"

#include "coordinator/cli/serve_link.h"
#include "coordinator/cli/signals.h"
#include "coordinator/store/shot_record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static bool has_grid_shape(const RequestArray *array, const Grid *grid) {
    int at = array->rank - grid->dimensions;
    bool is_same = at == 0 || at == 1;
    for (int axis = 0; is_same && axis < AXES; axis++)
        if (grid_has_axis(grid, axis))
            is_same = array->shape[at++] == grid->shape[axis];
    return is_same;
}

static Status make_model(const Session *session, const RequestArray *v, int64_t index,
                         Model **model, Error *error) {
    const Solver *solver = &session->solver;
    const Grid *grid = &solver->scheme.grid;
    char name[32] = "v";
    if (v->rank > grid->dimensions)
        snprintf(name, sizeof name, "v[%" PRId64 "]", index);
    RequestArray one = *v;
    one.offset_bytes += index * grid_nodes(grid) * (int64_t)sizeof(float);
    SharedVolume shared = {.array = buffers_share(&session->buffers, &one)};
    return model_with_velocity(solver->model, name, shared, buffers_values(&session->buffers, &one),
                               solver->scheme.domain.dt_s, model, error);
}

/* Once, since an inversion brings a slightly different model with every call. */
static void advise_on_sampling(Session *session, const Task *task) {
    const Model *slowest = task->model;
    for (int64_t i = 1; i < task->model_count; i++)
        if (task->models[i]->velocity.least < slowest->velocity.least)
            slowest = task->models[i];
    if (!session->has_warned_of_sampling && !task->scheme->has_warned_of_error)
        session->has_warned_of_sampling =
            discretisation_advise_on_model(task->scheme, task->settings, task->survey, slowest);
}

static Status set_models(Session *session, Error *error) {
    Solver *solver = &session->solver;
    /* The last request's models borrowed its buffer. */
    TRY(solver_set_models(solver, NULL, 0, error));
    const RequestArray *v;
    TRY(request_find(&session->request, "v", ELEMENT_FLOAT32, &v, error));
    if (!v)
        return STATUS_OK;
    if (!has_grid_shape(v, &solver->scheme.grid))
        return request_refuse(error, "v does not have the grid's shape");
    int64_t count = v->count / grid_nodes(&solver->scheme.grid);
    Model **models = calloc((size_t)count, sizeof(Model *));
    if (!models)
        return error_no_memory(error, "the models");
    Status status = STATUS_OK;
    for (int64_t i = 0; status == STATUS_OK && i < count; i++)
        status = make_model(session, v, i, &models[i], error);
    if (status == STATUS_OK)
        status = solver_set_models(solver, models, count, error);
    else
        for (int64_t i = 0; i < count; i++)
            model_destroy(models[i]);
    free(models);
    return status;
}

static Status choose_shots(const Session *session, ShotList *shots, Error *error) {
    int64_t count = session->solver.survey.shots.count;
    const RequestArray *array;
    TRY(request_find(&session->request, "shots", ELEMENT_INT64, &array, error));
    TRY(shot_list_create(NULL, count, shots, error));
    if (!array)
        return STATUS_OK;
    bool *is_taken = calloc((size_t)count, sizeof *is_taken);
    if (!is_taken)
        return error_no_memory(error, "the list of shots");
    const int64_t *indices = buffers_values(&session->buffers, array);
    for (shots->count = 0; shots->count < array->count; shots->count++) {
        int64_t index = indices[shots->count];
        if (index < 0 || index >= count || is_taken[index])
            break;
        is_taken[index] = true;
        shots->ids[shots->count] = index + 1;
    }
    free(is_taken);
    return shots->count == array->count
               ? STATUS_OK
               : request_refuse(error, "a shot is not the survey's, or comes twice");
}

static Status prepare_task(Session *session, ShotList *shots, Task *task, Error *error) {
    if (!session->is_open)
        return request_refuse(error, "there is no solver yet");
    TRY(choose_shots(session, shots, error));
    TRY(set_models(session, error));
    *task = solver_task(&session->solver, shots);
    advise_on_sampling(session, task);
    TRY(serve_take_wavelets(session, task, error));
    if (solver_grow(&session->solver, task))
        json_object_set_new(session->reply, "plan_text", stored_lines(session->solver.plan_text));
    return STATUS_OK;
}

Status serve_task(Session *session, Status (*run)(Session *, Task *, Error *), Error *error) {
    ShotList shots = {0};
    Task task;
    Status status = prepare_task(session, &shots, &task, error);
    if (status == STATUS_OK)
        status = run(session, &task, error);
    serve_drop_wavelets(session);
    shot_list_destroy(&shots);
    return status;
}

Status serve_run_task(Session *session, const Task *task, MemorySink *sink, Error *error) {
    TaskRun run = {.task = task,
                   .sink = &sink->sink,
                   .stop = signals_request(),
                   .show_progress = client_show_progress};
    Status status = solver_run(&session->solver, &run, error);
    if (status != STATUS_OK && sink->has_failed) {
        Author author = {0};
        gethostname(author.host, sizeof author.host - 1);
        json_object_set_new(session->reply, "fault", record_fault(&author, &sink->fault));
    }
    return status;
}

Status serve_find_output(const Session *session, const char *name, ElementType type, int64_t count,
                         void **values, Error *error) {
    const RequestArray *array;
    TRY(request_find(&session->request, name, type, &array, error));
    if (!array || array->count != count)
        return request_refuse(error, "it has no array %s of the right size", name);
    *values = buffers_values(&session->buffers, array);
    return STATUS_OK;
}

Status serve_fill_traces(Session *session, Task *task, Error *error) {
    const RequestArray *traces;
    TRY(request_find(&session->request, "traces", ELEMENT_FLOAT32, &traces, error));
    int64_t gather = task_gather_values(task);
    if (!traces || traces->count % gather != 0 || traces->count / gather != task_item_count(task))
        return request_refuse(error, "it has no array of the traces' size");
    MemorySink memory;
    Status status = memory_sink_create(task, &session->solver.resources,
                                       buffers_share(&session->buffers, traces),
                                       buffers_values(&session->buffers, traces), &memory, error);
    if (status == STATUS_OK)
        status = serve_run_task(session, task, &memory, error);
    memory_sink_destroy(&memory);
    return status;
}

Status serve_forward(Session *session, Error *error) {
    return serve_task(session, serve_fill_traces, error);
}
