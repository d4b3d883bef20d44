#include "coordinator/store/disk_need.h"

#include "coordinator/formats/npy.h"
#include "coordinator/formats/segy/gather.h"
#include "coordinator/store/lock.h"
#include "coordinator/store/xdmf.h"
#include "proto/checkpoint.h"

/* The most that these take as JSON text, with their indentation. */
enum {
    NUMBER_BYTES = 34,
    FIELDS_BYTES = 1024,     /* the fixed members of a sidecar */
    JOB_BYTES = 6144,        /* those of a record or a manifest, with the job */
    FILE_BYTES = 256,        /* a file's lines in either */
    WORKER_BYTES = 1024,     /* in a record or the report */
    REPORT_BYTES = 1 << 16,  /* the plan, the warnings and a fault */
    REPORT_SHOT_BYTES = 512, /* with a line in the plan, and one in the folder */
    FILES_A_SLICE = 5
};

typedef struct {
    const Task *task;
    int64_t block_bytes;
    int64_t position_bytes; /* of a point in a sidecar, in every frame */
    int64_t sidecar_bytes;  /* what every sidecar holds */
} Tariff;

static int64_t on_disk(const Tariff *tariff, int64_t bytes) {
    return round_up(bytes, tariff->block_bytes);
}

static int64_t npy_on_disk(const Tariff *tariff, int64_t values) {
    return on_disk(tariff, NPY_HEADER_BYTES + values * (int64_t)sizeof(float));
}

static void add_traces(const Tariff *tariff, DiskNeed *need) {
    const Task *task = tariff->task;
    const Timing *timing = &task->scheme->timing;
    int64_t receivers = survey_most_receivers(task->survey), samples = timing->traces.samples;
    if (receivers == 0)
        return;
    const Settings *settings = task->settings;
    int64_t sidecar = on_disk(tariff, tariff->sidecar_bytes + receivers * tariff->position_bytes);
    int64_t npy = npy_on_disk(tariff, receivers * samples), gather = sidecar;
    gather += settings->trace_formats & TRACES_NPY ? npy : 0;
    if (settings->trace_formats & TRACES_SEGY)
        gather += on_disk(tariff, segy_gather_bytes(receivers, samples));
    /* Earlier passes have results folders of their own, with npy files. */
    int64_t components = component_count(settings->components);
    int64_t models = 1 + recording_subtracts(settings);
    int64_t traded = settings->reciprocity ? (components - 1) * models : 0;
    need->result_bytes *= models + traded;
    need->folder_bytes *= models + traded;
    need->result_bytes +=
        components * gather + ((models - 1) * components + traded) * (sidecar + npy);
    if (settings->task == TASK_FORWARD)
        need->spool_bytes +=
            npy_on_disk(tariff, task_most_traces(task) * (timing->steps + 1)) + sidecar;
    if (!settings->merge_name)
        return;
    int64_t traces = 0;
    for (int64_t id = 1; id <= task->survey->shots.count; id++)
        traces += survey_receiver_count(task->survey, id);
    need->merged_bytes = components * on_disk(tariff, segy_gather_bytes(traces, samples)) +
                         on_disk(tariff, JOB_BYTES);
    need->folder_bytes += need->merged_bytes;
}

static void add_images(const Tariff *tariff, DiskNeed *need) {
    const Task *task = tariff->task;
    const Grid *grid = &task->scheme->grid;
    need->result_bytes +=
        npy_on_disk(tariff, 2 * box_cells(domain_window(&task->scheme->aperture.largest)));
    int64_t image = npy_on_disk(tariff, grid_nodes(grid)) +
                    on_disk(tariff, JOB_BYTES + task->survey->shots.count *
                                                    (NUMBER_BYTES + tariff->position_bytes));
    if (task->settings->image_formats & TRACES_SEGY)
        image += on_disk(tariff, segy_gather_bytes(grid->shape[AXIS_X] * grid->shape[AXIS_Y],
                                                   grid->shape[AXIS_Z]));
    need->folder_bytes += 2 * image;
}

static void add_slice(const Tariff *tariff, const Slice *slice, int members, DiskNeed *need) {
    const int64_t *shape = tariff->task->scheme->aperture.largest.window_shape;
    int64_t nodes = 1;
    for (int axis = 0; axis < AXES; axis++)
        nodes *=
            min_i64(slice->nodes.count[axis], divide_up(shape[axis], slice->nodes.stride[axis]));
    if (slice->is_volume)
        need->result_bytes +=
            on_disk(tariff, XDMF_FIXED_BYTES + slice->step_count * XDMF_FRAME_BYTES);
    int64_t sidecar =
        on_disk(tariff, tariff->sidecar_bytes + (2 * slice->step_count + members) * NUMBER_BYTES);
    need->spool_bytes += sidecar;
    need->result_bytes += sidecar + npy_on_disk(tariff, slice->step_count * nodes) +
                          (1 + tariff->task->model->has_density) * npy_on_disk(tariff, nodes);
}

DiskNeed disk_need_of(const Task *task, const Resources *resources) {
    const Discretisation *scheme = task->scheme;
    Tariff tariff = {.task = task,
                     .block_bytes = disk_block_bytes(task->settings->directory),
                     .position_bytes = (int64_t)(1 + scheme->grid.is_rotated) *
                                       (scheme->grid.dimensions + 1) * NUMBER_BYTES};
    tariff.sidecar_bytes = FIELDS_BYTES + survey_source_count(task->survey) * tariff.position_bytes;
    int members = 1;
    for (int i = 0; i < resources->team_count; i++)
        members = (int)max_i64(members, resources->teams[i].members);
    int64_t listing = (FILES_A_SLICE * scheme->slices.count + 4) * FILE_BYTES;
    int64_t record = JOB_BYTES + tariff.sidecar_bytes + listing + (int64_t)members * WORKER_BYTES;
    int64_t report = REPORT_BYTES + task->survey->shots.count * (REPORT_SHOT_BYTES + 16 * members) +
                     (int64_t)resources->workers * resources->machine.peers.ranks * WORKER_BYTES;
    /* A record and a report are each written beside the one before. */
    DiskNeed need = {.result_bytes = on_disk(&tariff, record) + on_disk(&tariff, listing),
                     .spool_bytes = on_disk(&tariff, record),
                     .checkpoint_bytes =
                         on_disk(&tariff, checkpoint_bytes(&scheme->aperture.largest)) +
                         on_disk(&tariff, JOB_BYTES + listing),
                     .folder_bytes = LOCK_RESERVE_BYTES + 2 * on_disk(&tariff, report)};
    if (task->settings->task != TASK_FORWARD)
        need.checkpoint_bytes = 0;
    (task_makes_images(task->settings->task) ? add_images : add_traces)(&tariff, &need);
    for (int64_t i = 0; i < scheme->slices.count; i++)
        add_slice(&tariff, &scheme->slices.items[i], members, &need);
    if (task->model->members) /* its gathers share one file, with a checksum each */
        need.result_bytes +=
            task->model_count * (survey_most_receivers(task->survey) *
                                     scheme->timing.traces.samples * (int64_t)sizeof(float) +
                                 (int64_t)sizeof(uint64_t));
    return need;
}
