#include "coordinator/task/batch_builder.h"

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
    return (int64_t)sizeof(ShotEntry) + taps * (int64_t)sizeof(Taps) +
           values * (int64_t)sizeof(float);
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
    for (int64_t i = 0, live = 0; i < receivers; i++)
        taps[i] = live < job->receiver_count && own->receiver_index[live] == i
                      ? own->job.receivers[live++]
                      : taps_dead();
    if (first && !shot->owns_wavelets)
        return true;
    entry->first_wavelet = head->wavelet_count;
    size_t row_bytes = (size_t)(job->steps + 1) * sizeof(float);
    void *rows = extend((void **)&builder->wavelets, &head->wavelet_count, &builder->wavelet_room,
                        job->source_count, row_bytes);
    return rows && memcpy(rows, own->job.wavelets, (size_t)job->source_count * row_bytes);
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
        head->steps = job->steps;
        head->source_mode = job->source_mode;
        head->skip_quiet = job->skip_quiet;
    }
    decomposition_destroy(decomposition);
    shot_destroy(shot);
    return status;
}

Status batch_builder_create(const Task *task, const Resources *resources, const TeamPlan *team,
                            const int64_t *items, int64_t count, BatchBuilder *builder,
                            Error *error) {
    *builder =
        (BatchBuilder){.request.head = {.timing = task->scheme->timing.traces, .shot_count = count},
                       .shots = calloc((size_t)count, sizeof(ShotEntry))};
    if (!builder->shots)
        return error_no_memory(error, "a batch of shots");
    for (int64_t i = 0; i < count; i++) {
        ShotEntry *entry = &builder->shots[i];
        int64_t twin = i - task->shots->count; /* in a stack, the same shot in the model before */
        if (twin >= 0 && task_shot_of(task, items[twin]) == task_shot_of(task, items[i]))
            *entry = builder->shots[twin];
        else
            TRY(add_item(builder, task, resources, team, items[i], entry, error));
        const Model *model = task->models[task_model_of(task, items[i])];
        entry->velocity_offset_bytes = model->velocity.shared.array.offset_bytes;
        entry->density_offset_bytes = model->density.shared.array.offset_bytes;
    }
    builder->request.shots = builder->shots;
    builder->request.taps = builder->taps;
    builder->request.wavelets = builder->wavelets;
    return STATUS_OK;
}

void batch_builder_destroy(BatchBuilder *builder) {
    free(builder->shots);
    free(builder->taps);
    free(builder->wavelets);
}
