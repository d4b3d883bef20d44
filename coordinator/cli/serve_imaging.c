/* The requests that take derivatives: born, adjoint, gradient and migrate. */
#include "coordinator/cli/serve_session.h"

#include "coordinator/cli/signals.h"
#include "coordinator/task/image_sink.h"
#include "coordinator/task/observed_data.h"

#include <inttypes.h>
#include <string.h>

/* Recorded traces in the client's memory. */
typedef struct {
    RecordedData base;
    SharedArray shared;
    const ClientGathers *gathers;
} ClientData;

/* The index of the first value that is not finite, or -1. */
static int64_t find_non_finite(const float *values, int64_t count) {
    int is_bad = 0;
#pragma omp simd reduction(| : is_bad)
    for (int64_t i = 0; i < count; i++)
        is_bad |= !isfinite(values[i]);
    for (int64_t i = 0; is_bad && i < count; i++)
        if (!isfinite(values[i]))
            return i;
    return -1;
}

static Status check_perturbation(const Task *task, const RequestArray *dv, const float *values,
                                 Error *error) {
    const Grid *grid = &task->scheme->grid;
    int64_t depth = grid->shape[AXIS_Z], first = INT64_MAX;
#pragma omp parallel for reduction(min : first) num_threads(volume_threads(dv->count))
    for (int64_t at = 0; at < dv->count; at += depth) {
        int64_t z = find_non_finite(values + at, depth);
        first = z < 0 ? first : min_i64(first, at + z);
    }
    if (first == INT64_MAX)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "dv is %g at the index %s", values[first],
              request_index_text(dv, first).text);
    return error_hint(error, "pass finite values that float32 can hold");
}

static Status run_born(Session *session, Task *task, Error *error) {
    const RequestArray *dv;
    TRY(request_find(&session->request, "dv", ELEMENT_FLOAT32, &dv, error));
    int64_t nodes = grid_nodes(&task->scheme->grid);
    if (!dv || (dv->count != nodes && dv->count != task->model_count * nodes))
        return request_refuse(error, "it has no dv of the model's size");
    TRY(check_perturbation(task, dv, buffers_values(&session->buffers, dv), error));
    TRY(imaging_create(task, TASK_BORN, &session->imaging, error));
    session->imaging.perturbation = buffers_share(&session->buffers, dv);
    session->imaging.perturbation_stride_bytes =
        dv->count > nodes ? nodes * (int64_t)sizeof(float) : 0;
    task->imaging = &session->imaging;
    return serve_fill_traces(session, task, error);
}

Status serve_born(Session *session, Error *error) {
    return serve_task(session, run_born, error);
}

static SharedArray locate(const RecordedData *base, const Task *task, int64_t item) {
    const ClientData *data = (const ClientData *)base;
    SharedArray shared = data->shared;
    shared.offset_bytes +=
        data->gathers->rows[item - 1] * task_gather_values(task) * (int64_t)sizeof(float);
    return shared;
}

static void narrow(const RecordedData *base, const Task *task, int64_t item, TraceWindow *windows) {
    const ClientGathers *gathers = ((const ClientData *)base)->gathers;
    serve_narrow_windows(windows, gathers->live + gathers->rows[item - 1] * task_most_traces(task),
                         survey_receiver_count(task->survey, task_shot_of(task, item)));
}

/* The first value that is not finite in the traces that an item reads, or INT64_MAX. */
static int64_t scan_gather(const ClientGathers *gathers, const Task *task, int64_t item,
                           int64_t part, int64_t parts) {
    int64_t samples = task->scheme->timing.traces.samples;
    int64_t count = survey_receiver_count(task->survey, task_shot_of(task, item)) * samples;
    int64_t from = count * part / parts, to = count * (part + 1) / parts;
    int64_t start = gathers->rows[item - 1] * task_gather_values(task) + from;
    int64_t at = find_non_finite(gathers->values + start, to - from);
    return at < 0 ? INT64_MAX : start + at;
}

static Status check_gathers(const ClientGathers *gathers, const Task *task, Error *error) {
    int64_t items = task_item_count(task), first = INT64_MAX;
    int threads = volume_threads(items * task_gather_values(task));
#pragma omp parallel for collapse(2) reduction(min : first) num_threads(threads)
    for (int64_t place = 0; place < items; place++)
        for (int part = 0; part < threads; part++)
            first = min_i64(first,
                            scan_gather(gathers, task, task_item_at(task, place), part, threads));
    if (first == INT64_MAX)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "%s is %g at the index %s", gathers->name,
              gathers->values[first], request_index_text(gathers->array, first).text);
    return error_hint(error, "pass finite values that float32 can hold; a dead trace takes zeros, "
                             "and in observed also False in live");
}

Status serve_find_gathers(const Session *session, const Task *task, ClientGathers *gathers,
                          Error *error) {
    const Request *request = &session->request;
    const RequestArray *data, *rows, *live;
    TRY(request_find(request, "data", ELEMENT_FLOAT32, &data, error));
    TRY(request_find(request, "rows", ELEMENT_INT64, &rows, error));
    TRY(request_find(request, "live", ELEMENT_INT64, &live, error));
    int64_t count = data ? data->count / task_gather_values(task) : 0;
    const char *name = json_string_value(json_object_get(request->options, "name"));
    if (!data || !rows || !name || rows->count != task->model_count * task->survey->shots.count ||
        (live && live->count != count * task_most_traces(task)))
        return request_refuse(error, "its data, rows or live do not fit the task");
    *gathers = (ClientGathers){.name = name,
                               .array = data,
                               .values = buffers_values(&session->buffers, data),
                               .rows = buffers_values(&session->buffers, rows),
                               .live = live ? buffers_values(&session->buffers, live) : NULL};
    for (int64_t place = 0; place < task_item_count(task); place++) {
        int64_t row = gathers->rows[task_item_at(task, place) - 1];
        if (row < 0 || row >= count)
            return request_refuse(error, "a row is not one of its data's");
    }
    return check_gathers(gathers, task, error);
}

static Status sum_images(Session *session, const Task *task, RecordedData *data,
                         float *illumination, Error *error) {
    void *misfits, *image;
    TRY(serve_find_output(session, "misfits", ELEMENT_FLOAT64, task->model_count, &misfits, error));
    TRY(serve_find_output(session, "image", ELEMENT_FLOAT32,
                          task->model_count * grid_nodes(&task->scheme->grid), &image, error));
    session->imaging.data = data;
    ImageSink images;
    Status status = image_sink_create(task, &session->solver.resources, &images, error);
    if (status == STATUS_OK)
        status = serve_run_task(session, task, &images.memory, error);
    if (status == STATUS_OK && !signals_request()->signal)
        status = image_sink_finish(&images, misfits, image, illumination, error);
    image_sink_destroy(&images);
    session->imaging.data = NULL;
    return status;
}

static Status sum_client_data(Session *session, const Task *task, float *illumination,
                              Error *error) {
    ClientGathers gathers;
    TRY(serve_find_gathers(session, task, &gathers, error));
    ClientData data = {.base = {.locate = locate, .narrow = gathers.live ? narrow : NULL},
                       .shared = buffers_share(&session->buffers, gathers.array),
                       .gathers = &gathers};
    return sum_images(session, task, &data.base, illumination, error);
}

static Status run_images(Session *session, Task *task, Error *error) {
    const Request *request = &session->request;
    TaskKind kind = strcmp(request->type, "gradient") == 0  ? TASK_GRADIENT
                    : strcmp(request->type, "migrate") == 0 ? TASK_MIGRATE
                                                            : TASK_ADJOINT;
    Imaging *imaging = &session->imaging;
    TRY(imaging_create(task, kind, imaging, error));
    const char *misfit = json_string_value(json_object_get(request->options, "misfit"));
    if (misfit)
        imaging->misfit = strcmp(misfit, "correlation") == 0 ? MISFIT_CORRELATION : MISFIT_L2;
    void *illumination = NULL;
    if (json_is_true(json_object_get(request->options, "illuminates")))
        TRY(serve_find_output(session, "illumination", ELEMENT_FLOAT32,
                              task->model_count * grid_nodes(&task->scheme->grid), &illumination,
                              error));
    imaging->illuminates = illumination || kind == TASK_MIGRATE;
    imaging->is_repeated = kind != TASK_MIGRATE;
    task->imaging = imaging;
    if (json_object_get(request->options, "name"))
        return sum_client_data(session, task, illumination, error);
    TRY(serve_open_observed(session, error));
    if (kind == TASK_GRADIENT)
        observed_advise_on_misfit(&session->solver.observed, task->settings);
    ObservedData observed = observed_data_of(&session->solver.observed);
    return sum_images(session, task, &observed.base, illumination, error);
}

Status serve_images(Session *session, Error *error) {
    return serve_task(session, run_images, error);
}
