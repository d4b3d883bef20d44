#include "worker/tasks/shot_group.h"

#include "proto/batching.h"
#include "worker/propagator/source_cells.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    BatchShot *shots;
    BatchMedium *media;
    ModelWindow *windows; /* one for each medium */
    float *values;        /* of all the media */
    int64_t shot_count, medium_count;
} HostGroup;

static bool shares_medium(const ShotEntry *shot) {
    const ShotEntry *before = shot - 1;
    return shot->velocity_offset_bytes == before->velocity_offset_bytes &&
           shot->density_offset_bytes == before->density_offset_bytes &&
           memcmp(shot->window_first, before->window_first, sizeof shot->window_first) == 0;
}

static int64_t medium_floats(const Domain *domain) {
    return batching_medium_arrays(domain) * box_cells(domain_box(domain));
}

int64_t shot_group_bytes(const BatchRequest *request, int64_t shot, bool is_first) {
    const ShotEntry *entry = &request->shots[shot];
    int64_t floats = entry->receiver_count * (request->head.steps + 1);
    if (is_first || !shares_medium(entry))
        floats += medium_floats(&request->head.setup.partition.domain);
    return floats * (int64_t)sizeof(float) + batch_trace_bytes(request, shot);
}

static Status add_shot(const BatchRun *run, int64_t shot, float *samples, HostGroup *group,
                       Error *error) {
    Job job;
    batch_get_job(run->request, shot, &job);
    if (group->shot_count == 0 || !shares_medium(&run->request->shots[shot]))
        group->windows[group->medium_count++] =
            model_window_of(&run->workspace->mappings, &job.head.setup);
    const ModelWindow *window = &group->windows[group->medium_count - 1];
    BatchShot *made = &group->shots[group->shot_count++];
    *made =
        (BatchShot){group->medium_count - 1, {0}, job.head.receiver_count, job.receivers, samples};
    return source_cells_make(&job, window, window->all, &made->sources, error);
}

static Status fill_media(HostGroup *group, int threads, Error *error) {
    const Domain *domain = &group->windows[0].domain;
    Weights weights = slab_weights(domain);
    Box all = domain_box(domain);
    int64_t cells = box_cells(all), floats = medium_floats(domain), count = group->medium_count;
    if (!(group->values = malloc((size_t)(count * floats + 1) * sizeof(float))))
        return error_set(error, STATUS_WORKER, "no host memory for the models of a batch");
    for (int64_t i = 0; i < count; i++) {
        float *speed = group->values + i * floats;
        model_window_fill(&group->windows[i], &weights, ARRAY_SPEED, all, threads, speed);
        float *inverse_q = domain_has_q(domain) ? speed + floats - cells : NULL;
        if (inverse_q)
            model_window_fill(&group->windows[i], &weights, ARRAY_INVERSE_Q, all, threads,
                              inverse_q);
        group->media[i] = (BatchMedium){speed, NULL, NULL, inverse_q};
        if (!domain->has_density)
            continue;
        model_window_fill(&group->windows[i], &weights, ARRAY_CENTRE, all, threads, speed + cells);
        model_window_fill(&group->windows[i], &weights, ARRAY_ROOT_DENSITY, all, threads,
                          speed + 2 * cells);
        group->media[i] = (BatchMedium){speed, speed + cells, speed + 2 * cells, inverse_q};
    }
    return STATUS_OK;
}

static Status make_and_load(const BatchRun *run, int64_t first, int64_t end, Batch *batch,
                            float *samples, HostGroup *group, Error *error) {
    if (!group->shots || !group->media || !group->windows)
        return error_set(error, STATUS_WORKER, "no host memory for the shots of a batch");
    int64_t steps = run->request->head.steps;
    for (int64_t shot = first; shot < end; shot++) {
        TRY(add_shot(run, shot, samples, group, error));
        samples += (steps + 1) * run->request->shots[shot].receiver_count;
    }
    TRY(fill_media(group, run->member->host_threads, error));
    BatchJob job = {steps, group->medium_count, group->shot_count, group->media, group->shots};
    return run->member->backend->batches->load(batch, &job, error);
}

Status shot_group_load(const BatchRun *run, int64_t first, int64_t end, Batch *batch,
                       float *samples, Error *error) {
    size_t count = (size_t)(end - first);
    HostGroup group = {.shots = calloc(count, sizeof *group.shots),
                       .media = calloc(count, sizeof *group.media),
                       .windows = calloc(count, sizeof *group.windows)};
    Status status = make_and_load(run, first, end, batch, samples, &group, error);
    for (int64_t i = 0; i < group.shot_count; i++)
        source_cells_free(&group.shots[i].sources);
    free(group.shots);
    free(group.media);
    free(group.windows);
    free(group.values);
    return status;
}
