#include "worker/tasks/shot_group.h"

#include "proto/batching.h"
#include "proto/growth.h"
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

bool shot_group_shares_medium(const ShotEntry *shot) {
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
    if (is_first || !shot_group_shares_medium(entry))
        floats += medium_floats(&request->head.setup.partition.domain);
    return floats * (int64_t)sizeof(float) + batch_trace_bytes(request, shot);
}

void batch_pair_destroy(BatchPair *pair, const Backend *backend) {
    for (int i = 0; i < 2; i++)
        if (pair->batches[i])
            backend->batches->destroy(pair->batches[i]);
    *pair = (BatchPair){0};
}

Status batch_pair_prepare(BatchPair *pair, const Backend *backend, const Domain *domain,
                          Error *error) {
    Domain shape = *domain;
    memset(shape.window_first, 0, sizeof shape.window_first);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a Domain has no padding */
    if (pair->batches[1] && memcmp(&shape, &pair->domain, sizeof shape) == 0)
        return STATUS_OK;
    batch_pair_destroy(pair, backend);
    pair->domain = shape;
    for (int i = 0; i < 2; i++)
        TRY(backend->batches->create(&shape, (BatchLimits){0}, &pair->batches[i], error));
    return STATUS_OK;
}

static Status add_shot(const BatchRun *run, const ShotEntry *entry, const GroupShot *shot,
                       HostGroup *group, Error *error) {
    const Job *job = &shot->job;
    if (group->shot_count == 0 || !shot_group_shares_medium(entry))
        group->windows[group->medium_count++] =
            model_window_of(&run->workspace->mappings, &job->head.setup);
    const ModelWindow *window = &group->windows[group->medium_count - 1];
    BatchShot *made = &group->shots[group->shot_count++];
    *made = (BatchShot){group->medium_count - 1, {0},           job->head.receiver_count,
                        job->receivers,          shot->samples, shot->snapshots,
                        shot->strength};
    return source_cells_make(job, window, window->all, run->member->host_threads, &made->sources,
                             error);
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

Status shot_group_load(const BatchRun *run, int64_t first, BatchJob job, DescribeShot *describe,
                       const void *context, Batch *batch, Error *error) {
    size_t count = (size_t)job.shot_count;
    HostGroup group = {.shots = calloc(count, sizeof *group.shots),
                       .media = calloc(count, sizeof *group.media),
                       .windows = calloc(count, sizeof *group.windows)};
    Status status =
        group.shots && group.media && group.windows
            ? STATUS_OK
            : error_set(error, STATUS_WORKER, "no host memory for the shots of a batch");
    for (int64_t i = 0; status == STATUS_OK && i < job.shot_count; i++) {
        GroupShot shot = describe(context, i);
        status = add_shot(run, &run->request->shots[first + i], &shot, &group, error);
    }
    if (status == STATUS_OK)
        status = fill_media(&group, run->member->host_threads, error);
    job.steps = run->request->head.steps;
    job.medium_count = group.medium_count;
    job.media = group.media;
    job.shots = group.shots;
    if (status == STATUS_OK)
        status = run->member->backend->batches->load(batch, &job, error);
    for (int64_t i = 0; i < group.shot_count; i++)
        source_cells_free(&group.shots[i].sources);
    free(group.shots);
    free(group.media);
    free(group.windows);
    free(group.values);
    return status;
}

bool shot_group_is_sound(const Job *job, const BatchCheck checks[BATCH_CHECKS]) {
    GrowthLimit growth = growth_start(job);
    Error error;
    for (int i = 0; i < BATCH_CHECKS; i++)
        if (checks[i].bad_cell != BATCH_NO_CELL ||
            growth_check(&growth, &job->head.setup.partition.domain,
                         batch_check_level(job->head.steps, i), checks[i].peak,
                         &error) != STATUS_OK)
            return false;
    return true;
}
