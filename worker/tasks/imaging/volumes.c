#include "worker/tasks/imaging/volumes.h"

#include <math.h>
#include <string.h>

enum { CELLS_A_THREAD = 1 << 16 };

/* Some planes of a snapshot's box, dense in the worker's pinned buffer. */
typedef struct {
    const ImagingRun *run;
    ModelWindow model;
    Box box;
    float *values;
    int64_t offset_bytes, bytes; /* in a volume on the device */
    int64_t rows;
    int threads;
} Planes;

/* One row of those along z, from the window's first node. */
typedef struct {
    int64_t x, y;
    float *values;
} PlaneRow;

static Planes start_planes(const ImagingRun *run, int64_t shot) {
    Job job;
    batch_get_job(run->batch->request, shot, &job);
    Box box = run->layout.snapshot.box;
    return (Planes){run, model_window_of(&run->batch->workspace->mappings, &job.head.setup),
                    box_with(box, AXIS_X, box.lo[AXIS_X], box.lo[AXIS_X]),
                    .values = (float *)run->memory->planes.items[0]};
}

static bool next_planes(Planes *planes) {
    const ImagingRun *run = planes->run;
    Box all = run->layout.snapshot.box;
    int64_t x = planes->box.hi[AXIS_X];
    int64_t plane_bytes = box_cells(box_with(all, AXIS_X, 0, 1)) * (int64_t)sizeof(float);
    planes->box = box_cut(all, AXIS_X, x, x + run->memory->planes.bytes / max_i64(plane_bytes, 1));
    planes->offset_bytes += planes->bytes;
    planes->bytes = box_cells(planes->box) * (int64_t)sizeof(float);
    planes->rows = box_length(planes->box, AXIS_X) * box_length(planes->box, AXIS_Y);
    planes->threads = (int)clamp_i64(box_cells(planes->box) / CELLS_A_THREAD, 1,
                                     run->batch->member->host_threads);
    member_heartbeat(run->batch->member);
    return planes->bytes > 0;
}

static PlaneRow row_at(const Planes *planes, int64_t row) {
    Box box = planes->box;
    return (PlaneRow){box.lo[AXIS_X] + row / box_length(box, AXIS_Y),
                      box.lo[AXIS_Y] + row % box_length(box, AXIS_Y),
                      planes->values + row * box_length(box, AXIS_Z) +
                          planes->model.window.lo[AXIS_Z] - box.lo[AXIS_Z]};
}

static Status copy_planes(const Planes *planes, void *to, const void *from, Error *error) {
    Member *member = planes->run->batch->member;
    member->backend->device.copy(STREAM_MAIN, to, from, planes->bytes);
    return member_drain(member, STREAM_MAIN, error);
}

ImageSums volumes_sums(const ImagingRun *run, int64_t place) {
    int64_t offset = place * run->layout.volume_bytes;
    return (ImageSums){imaging_part(run, run->layout.volume + offset),
                       run->head->illuminates ? imaging_part(run, run->layout.illumination + offset)
                                              : NULL};
}

Status volumes_load_strength(const ImagingRun *run, int64_t shot, int64_t place, Error *error) {
    const BatchRequest *request = run->batch->request;
    SharedVolume shared = {.array.offset_bytes = request->shots[shot].input_offset_bytes};
    MappedVolume change =
        model_window_volume(&run->memory->perturbation, shared, request->head.setup.model_shape);
    float weight = 2 * (float)run->head->snapshots.interval;
    for (Planes planes = start_planes(run, shot); next_planes(&planes);) {
        const ModelWindow *model = &planes.model;
        memset(planes.values, 0, (size_t)planes.bytes);
#pragma omp parallel for num_threads(planes.threads)
        for (int64_t i = 0; i < planes.rows; i++) {
            PlaneRow row = row_at(&planes, i);
            const float *v = model_window_row(model, &model->velocity, row.x, row.y);
            const float *dv = model_window_row(model, &change, row.x, row.y);
#pragma omp simd
            for (int64_t z = 0; z < model->domain.window_shape[AXIS_Z]; z++)
                row.values[z] = weight * (dv[z] / v[z]);
        }
        TRY(copy_planes(&planes, (char *)volumes_sums(run, place).image + planes.offset_bytes,
                        planes.values, error));
    }
    return STATUS_OK;
}

/* A derivative is the sum over the cube of the velocity, and over what Q makes of a cell's m. */
static void weigh_derivative(const ModelWindow *model, PlaneRow row, double factor, float *to) {
    const float *v = model_window_row(model, &model->velocity, row.x, row.y);
    int64_t depth = model->domain.window_shape[AXIS_Z];
    if (domain_has_q(&model->domain)) {
        const float *q = model_window_row(model, &model->q, row.x, row.y);
        for (int64_t z = 0; z < depth; z++)
            to[z] = (float)(factor * row.values[z] /
                            ((double)v[z] * v[z] * v[z] *
                             attenuation_speed_factor(&model->speed_factor, 1 / q[z])));
        return;
    }
#pragma omp simd
    for (int64_t z = 0; z < depth; z++)
        to[z] = (float)(factor * row.values[z] / ((double)v[z] * v[z] * v[z]));
}

/* Each of the two fields is a pressure over the root of the density. */
static void weigh_pressures(const ModelWindow *model, PlaneRow row, double factor, float *to) {
    const float *density =
        model->domain.has_density ? model_window_row(model, &model->density, row.x, row.y) : NULL;
    for (int64_t z = 0; z < model->domain.window_shape[AXIS_Z]; z++)
        to[z] = (float)(factor * row.values[z] * (density ? density[z] : 1));
}

typedef void WeighRow(const ModelWindow *model, PlaneRow row, double factor, float *to);

static Status write_volume(Planes planes, const float *sums, WeighRow *weigh, double factor,
                           float *share, bool *overflows, Error *error) {
    Box window = planes.model.window;
    int64_t depth = box_length(window, AXIS_Z);
    while (next_planes(&planes)) {
        TRY(copy_planes(&planes, planes.values, (const char *)sums + planes.offset_bytes, error));
        int is_bad = 0;
#pragma omp parallel for num_threads(planes.threads) reduction(| : is_bad)
        for (int64_t i = 0; i < planes.rows; i++) {
            PlaneRow row = row_at(&planes, i);
            float *to = share + ((row.x - window.lo[AXIS_X]) * box_length(window, AXIS_Y) + row.y -
                                 window.lo[AXIS_Y]) *
                                    depth;
            weigh(&planes.model, row, factor, to);
#pragma omp simd reduction(| : is_bad)
            for (int64_t z = 0; z < depth; z++) {
                to[z] += 0.0F; /* whether a zero is -0 depends on what was skipped */
                is_bad |= !isfinite(to[z]);
            }
        }
        *overflows |= is_bad;
    }
    return STATUS_OK;
}

Status volumes_write_share(const ImagingRun *run, int64_t shot, int64_t place, double gain,
                           bool *overflows, Error *error) {
    const BatchRequest *request = run->batch->request;
    const Domain *domain = &request->head.setup.partition.domain;
    ShareLayout layout = batch_share_layout(request, shot);
    char *share = result_memory_at(run->batch->results, request->shots[shot].traces_offset_bytes);
    double interval = (double)run->head->snapshots.interval, dt = domain->dt_s;
    double cell = domain->spacing_m[AXIS_X] * domain->spacing_m[AXIS_Z] *
                  (domain->dimensions == 3 ? domain->spacing_m[AXIS_Y] : 1);
    bool migrates = run->head->task == TASK_MIGRATE;
    double factor = migrates ? request->head.timing.interval_s / dt : 2 * cell / (dt * dt);
    ImageSums sums = volumes_sums(run, place);
    Planes planes = start_planes(run, shot);
    TRY(write_volume(planes, sums.image, migrates ? weigh_pressures : weigh_derivative,
                     gain * interval * factor, (float *)(share + layout.image), overflows, error));
    if (!sums.illumination)
        return STATUS_OK;
    /* What the snapshots' differences make of the dominant frequency. */
    double change =
        pow(2 * M_PI * domain->frequency_hz * dt, imaging_stored_differences(run->head, domain));
    return write_volume(planes, sums.illumination, weigh_pressures,
                        interval * dt / (change * change), (float *)(share + layout.illumination),
                        overflows, error);
}
