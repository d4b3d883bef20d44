#include "coordinator/task/batch_builder.h"

#include "coordinator/plan/snapshot_storage.h"
#include "coordinator/task/mute.h"

#include <stdlib.h>
#include <string.h>

static bool is_in_one_file(SharedVolume a, SharedVolume b) {
    return a.array.pid == b.array.pid && a.array.fd == b.array.fd && a.is_profile == b.is_profile;
}

static Domain window_of(const Task *task, int64_t item) {
    return aperture_window(&task->scheme->aperture, task->survey, task_shot_of(task, item));
}

bool batch_builder_can_join(const Task *task, int64_t item, int64_t other) {
    const Model *a = task->models[task_model_of(task, item)],
                *b = task->models[task_model_of(task, other)];
    Domain one = window_of(task, item), two = window_of(task, other);
    return is_in_one_file(a->velocity.shared, b->velocity.shared) &&
           is_in_one_file(a->density.shared, b->density.shared) &&
           is_in_one_file(a->q.shared, b->q.shared) && a->density.least == b->density.least &&
           a->density.most == b->density.most &&
           memcmp(one.window_shape, two.window_shape, sizeof one.window_shape) == 0;
}

static bool shares_receiver_taps(const Task *task) {
    return survey_shares_receivers(task->survey) && task->scheme->aperture.distance_m == 0;
}

int64_t batch_builder_item_bytes(const Task *task) {
    int64_t sources = survey_source_count(task->survey);
    int64_t taps = sources + (shares_receiver_taps(task) ? 0 : survey_most_receivers(task->survey));
    int64_t values = task->scheme->wavelets ? 0 : sources * (task->scheme->timing.steps + 1);
    int64_t windows = imaging_makes_images(task) ? survey_most_receivers(task->survey) : 0;
    return (int64_t)sizeof(ShotEntry) + windows * (int64_t)sizeof(TraceWindow) +
           taps * (int64_t)sizeof(Taps) + values * (int64_t)sizeof(float);
}

/* Returns `count` more places at the end of an array, or NULL without memory. */
static void *extend(void **array, int64_t *used, int64_t *room, int64_t count, size_t size) {
    if (*used + count > *room) {
        void *grown = reallocarray(*array, (size_t)(2 * *used + count), size);
        if (!grown)
            return NULL;
        *array = grown;
        *room = 2 * *used + count;
    }
    *used += count;
    return (char *)*array + (size_t)(*used - count) * size;
}

static Taps *add_taps(BatchBuilder *builder, int64_t count) {
    return extend((void **)&builder->taps, &builder->request.head.taps_count, &builder->taps_room,
                  count, sizeof(Taps));
}

/* `first` is the batch's first shot, or NULL when this is it. */
static bool add_shot(BatchBuilder *builder, const Decomposition *decomposition,
                     const ShotEntry *first, ShotEntry *entry) {
    const Shot *shot = decomposition->shot;
    const RankJob *own = &decomposition->jobs[0];
    const JobHead *job = &own->job.head;
    BatchHead *head = &builder->request.head;
    *entry = (ShotEntry){.first_source = head->taps_count,
                         .source_count = job->source_count,
                         .first_receiver = head->taps_count + job->source_count,
                         .receiver_count = shot->receiver_count};
    memcpy(entry->window_first, shot->domain.window_first, sizeof entry->window_first);
    bool shares_receivers = first && shares_receiver_taps(shot->task);
    int64_t receivers = shares_receivers ? 0 : shot->receiver_count;
    if (shares_receivers)
        entry->first_receiver = first->first_receiver;
    Taps *taps = add_taps(builder, job->source_count + receivers);
    if (!taps)
        return false;
    taps = mempcpy(taps, own->job.sources, (size_t)job->source_count * sizeof *taps);
    for (int64_t i = 0; i < receivers; i++)
        taps[i] = taps_dead();
    for (int member = 0; member < decomposition->partition.members; member++) {
        const RankJob *rank = &decomposition->jobs[member];
        for (int64_t i = 0; i < rank->job.head.receiver_count; i++)
            taps[rank->receiver_index[i]] = rank->job.receivers[i];
    }
    if (first && !shot->owns_wavelets)
        return true;
    entry->first_wavelet = head->wavelet_count;
    size_t levels = (size_t)head->steps + 1, given = (size_t)job->steps + 1;
    float *rows = extend((void **)&builder->wavelets, &head->wavelet_count, &builder->wavelet_room,
                         job->source_count, levels * sizeof(float));
    for (size_t i = 0; rows && i < (size_t)job->source_count; i++)
        memset(mempcpy(rows + i * levels, own->job.wavelets + i * given, given * sizeof(float)), 0,
               (levels - given) * sizeof(float));
    return rows;
}

static Status add_item(BatchBuilder *builder, const Task *task, const Resources *resources,
                       const TeamPlan *team, int64_t item, ShotEntry *entry, Error *error) {
    const ShotEntry *first = entry > builder->shots ? builder->shots : NULL;
    Shot *shot;
    Decomposition *decomposition = NULL;
    TRY(shot_create(task, item, &shot, error));
    if (first && shares_receiver_taps(task)) /* spares their taps */
        memset(shot->is_dead, true, (size_t)shot->receiver_count * sizeof *shot->is_dead);
    Status status = decomposition_create(shot, resources, team, &decomposition, error);
    if (status == STATUS_OK && !add_shot(builder, decomposition, first, entry))
        status = error_no_memory(error, "a batch of shots");
    if (status == STATUS_OK && !first) {
        const JobHead *job = &decomposition->jobs[0].job.head;
        BatchHead *head = &builder->request.head;
        head->setup = job->setup;
        head->source_mode = job->source_mode;
        head->skip_quiet = job->skip_quiet;
    }
    decomposition_destroy(decomposition);
    shot_destroy(shot);
    return status;
}

/* The windows of an item's traces, and the traces themselves unless they are in shared memory. */
static Status add_recorded(BatchBuilder *builder, const Task *task, int64_t item, ShotEntry *entry,
                           Error *error) {
    BatchHead *head = &builder->request.head;
    RecordedData *data = task->imaging->data;
    entry->first_window = head->window_count;
    TraceWindow *windows = extend((void **)&builder->windows, &head->window_count,
                                  &builder->window_room, entry->receiver_count, sizeof *windows);
    if (!windows && entry->receiver_count > 0)
        return error_no_memory(error, "a batch of shots");
    mute_fill_windows(task, item, windows);
    int64_t first_value = entry->first_window * head->timing.samples;
    if (data->locate) {
        head->imaging.input = data->locate(data, task, item);
        if (data->narrow)
            data->narrow(data, task, item, windows);
    } else {
        head->imaging.input = builder->recorded.shared.array;
        head->imaging.input.offset_bytes = first_value * (int64_t)sizeof(float);
        TRY(data->read(data, task, item, builder->recorded.values + first_value, windows, error));
    }
    entry->input_offset_bytes = head->imaging.input.offset_bytes;
    for (int64_t i = 0; i < entry->receiver_count; i++)
        if (taps_are_dead(&builder->taps[entry->first_receiver + i]))
            windows[i].end = 0;
    return STATUS_OK;
}

static Status add_imaging(BatchBuilder *builder, const Task *task, const Resources *resources,
                          const TeamPlan *team, const int64_t *items, Error *error) {
    const Imaging *imaging = task->imaging;
    BatchHead *head = &builder->request.head;
    StoragePlan plan;
    TRY(snapshot_storage_choose(resources, team, &head->setup.partition, head->shot_count, &plan,
                                error));
    head->imaging.storage = plan.storage;
    head->imaging.taper_samples = mute_taper_samples(task);
    if (imaging->kind == TASK_BORN) {
        head->imaging.input = imaging->perturbation;
        for (int64_t i = 0; i < head->shot_count; i++)
            builder->shots[i].input_offset_bytes =
                imaging->perturbation.offset_bytes +
                task_model_of(task, items[i]) * imaging->perturbation_stride_bytes;
        return STATUS_OK;
    }
    int64_t values = 1;
    for (int64_t i = 0; i < head->shot_count; i++)
        values += builder->shots[i].receiver_count * head->timing.samples;
    if (!imaging->data->locate)
        TRY(volume_create_array(values, "a batch's recorded traces", &builder->recorded, error));
    for (int64_t i = 0; i < head->shot_count; i++)
        TRY(add_recorded(builder, task, items[i], &builder->shots[i], error));
    builder->request.windows = builder->windows;
    return STATUS_OK;
}

Status batch_builder_create(const Task *task, const Resources *resources, const TeamPlan *team,
                            const int64_t *items, int64_t count, BatchBuilder *builder,
                            Error *error) {
    const Timing *timing = &task->scheme->timing;
    Resources own = imaging_resources(task, resources);
    *builder = (BatchBuilder){
        .request.head = {.imaging = own.workload.imaging,
                         .timing = timing->traces,
                         .steps = task->imaging ? task->imaging->snapshots.steps : timing->steps,
                         .shot_count = count},
        .shots = calloc((size_t)count, sizeof(ShotEntry)),
        .recorded = VOLUME_EMPTY};
    if (!builder->shots)
        return error_no_memory(error, "a batch of shots");
    for (int64_t i = 0; i < count; i++) {
        ShotEntry *entry = &builder->shots[i];
        int64_t twin = i - task->shots->count; /* in a stack, the same shot in the model before */
        if (twin >= 0 && task_shot_of(task, items[twin]) == task_shot_of(task, items[i]))
            *entry = builder->shots[twin];
        else
            TRY(add_item(builder, task, &own, team, items[i], entry, error));
        const Model *model = task->models[task_model_of(task, items[i])];
        entry->velocity_offset_bytes = model->velocity.shared.array.offset_bytes;
        entry->density_offset_bytes = model->density.shared.array.offset_bytes;
    }
    builder->request.shots = builder->shots;
    builder->request.taps = builder->taps;
    builder->request.wavelets = builder->wavelets;
    return task->imaging ? add_imaging(builder, task, &own, team, items, error) : STATUS_OK;
}

void batch_builder_destroy(BatchBuilder *builder) {
    free(builder->shots);
    free(builder->taps);
    free(builder->wavelets);
    free(builder->windows);
    volume_destroy(&builder->recorded);
}
