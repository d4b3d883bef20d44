#include "coordinator/task/image_sink.h"

#include <stdlib.h>
#include <string.h>

struct WaitingShare {
    ShotShare share;
    float values[];
};

static WaitingShare *copy_share(const Task *task, int64_t id, const ShotShare *share) {
    Domain window = aperture_window(&task->scheme->aperture, task->survey, id);
    int64_t cells = box_cells(domain_window(&window));
    size_t bytes = (size_t)cells * sizeof(float);
    WaitingShare *copy = malloc(sizeof *copy + (share->illumination ? 2 : 1) * bytes);
    if (!copy)
        return NULL;
    copy->share =
        (ShotShare){.misfit = share->misfit, .image = memcpy(copy->values, share->image, bytes)};
    if (share->illumination)
        copy->share.illumination = memcpy(copy->values + cells, share->illumination, bytes);
    return copy;
}

/* Call it with the lock held. It lets go of that while it adds. */
static void add_next(ImageSink *images, OrderedSum *ordered, const ShotShare *share) {
    int64_t id = images->memory.task->shots->ids[ordered->next];
    ordered->is_adding = true;
    pthread_mutex_unlock(&images->lock);
    image_sum_add(&ordered->sum, id, share);
    pthread_mutex_lock(&images->lock);
    ordered->is_adding = false;
    ordered->next++;
}

/* An early share is copied, since waiting for its turn could hold up the shot that is due. */
static Status put_share(Sink *sink, int64_t item, const ShotShare *share, const TeamWork *work,
                        Error *error) {
    (void)work;
    ImageSink *images = (ImageSink *)sink;
    const Task *task = images->memory.task;
    int64_t id = task_shot_of(task, item), place = images->memory.places[id - 1];
    OrderedSum *ordered = &images->sums[task_model_of(task, item)];
    WaitingShare **waiting = images->waiting + task_model_of(task, item) * task->shots->count;
    pthread_mutex_lock(&images->lock);
    if (place == ordered->next) {
        add_next(images, ordered, share);
    } else {
        pthread_mutex_unlock(&images->lock);
        WaitingShare *copy = copy_share(task, id, share);
        if (!copy)
            return error_no_memory(error, "a shot's image");
        pthread_mutex_lock(&images->lock);
        waiting[place] = copy;
    }
    while (!ordered->is_adding && ordered->next < task->shots->count && waiting[ordered->next]) {
        WaitingShare *due = waiting[ordered->next];
        waiting[ordered->next] = NULL;
        add_next(images, ordered, &due->share);
        free(due);
    }
    pthread_mutex_unlock(&images->lock);
    return STATUS_OK;
}

static const SinkOperations OPERATIONS = {MEMORY_SINK_OPERATIONS, .gathers.put_share = put_share};

Status image_sink_create(const Task *task, const Resources *resources, ImageSink *images,
                         Error *error) {
    *images = (ImageSink){.lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(memory_sink_start(task, resources, &OPERATIONS, &images->memory, error));
    images->sums = calloc((size_t)task->model_count, sizeof *images->sums);
    images->waiting = calloc((size_t)task_item_count(task), sizeof(WaitingShare *));
    if (!images->sums || !images->waiting)
        return error_no_memory(error, "the sums of the images");
    for (int64_t model = 0; model < task->model_count; model++)
        TRY(image_sum_create(task, &images->sums[model].sum, error));
    return STATUS_OK;
}

void image_sink_destroy(ImageSink *images) {
    const Task *task = images->memory.task;
    memory_sink_destroy(&images->memory);
    for (int64_t model = 0; images->sums && model < task->model_count; model++)
        image_sum_destroy(&images->sums[model].sum);
    for (int64_t place = 0; images->waiting && place < task_item_count(task); place++)
        free(images->waiting[place]);
    free(images->sums);
    free(images->waiting);
}

Status image_sink_finish(ImageSink *images, double *misfits, float *image, float *illumination,
                         Error *error) {
    const Task *task = images->memory.task;
    int64_t nodes = grid_nodes(&task->scheme->grid);
    for (int64_t model = 0; model < task->model_count; model++) {
        OrderedSum *ordered = &images->sums[model];
        if (ordered->next < task->shots->count)
            return error_set(
                error, STATUS_WORKER, "the task ended without the image of %s",
                task_item_name(task, task_item_at(task, model * task->shots->count + ordered->next))
                    .text);
        misfits[model] = ordered->sum.misfit;
        TRY(image_sum_finish(&ordered->sum, task->models[model], image + model * nodes,
                             illumination ? illumination + model * nodes : NULL, error));
    }
    return STATUS_OK;
}
