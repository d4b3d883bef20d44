#include "coordinator/pool/backlog.h"

#include "coordinator/task/batch_builder.h"
#include "proto/batching.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCHES_A_TEAM = 4 /* at the least, where teams may differ in speed */
};

/* What the coordinator holds for one shot of a batch, in its largest buffer. */
static int64_t buffered_bytes(const TaskRun *run, const Workload *work) {
    const Imaging *imaging = run->task->imaging;
    int64_t floats = work->receivers * work->samples;
    if (imaging_makes_images(run->task))
        floats = max_i64(imaging->data->locate ? 0 : floats,
                         (1 + imaging->illuminates) * box_cells(domain_window(&work->largest)));
    else if (run->sink->operations->gathers.locate)
        floats = 0;
    return max_i64(floats * (int64_t)sizeof(float), 1);
}

static int64_t choose_batch_items(const TaskRun *run, const Resources *resources) {
    const SinkOperations *sink = run->sink->operations;
    const Task *task = run->task;
    int64_t most = resources->batch.most_shots;
    if (task->imaging) /* it has no other way to run */
        most = max_i64(most, 1);
    else if (most == 0 || (sink->checkpoints && resources->batch.yields_to_checkpoints) ||
             (!sink->gathers.locate && !sink->gathers.put))
        return 0;
    int64_t teams = (int64_t)resources->team_count * resources->machine.peers.ranks;
    int64_t share = divide_up(task_item_count(task) - run->sink->kept_count, teams);
    /* A GPU needs its whole share at once, unless that is several times what fills it. */
    int64_t filling = resources->share.backend == BACKEND_CUDA
                          ? BATCHES_A_TEAM * batching_shots_in_flight(&resources->workload.largest)
                          : 1;
    if (teams > 1)
        share = min_i64(share, max_i64(divide_up(share, BATCHES_A_TEAM), filling));
    most = min_i64(min_i64(most, share), MOST_MESSAGE_BYTES / batch_builder_item_bytes(task));
    return max_i64(min_i64(most, MOST_BUFFER_BYTES / buffered_bytes(run, &resources->workload)), 1);
}

Status backlog_create(TaskRun *run, const Resources *resources, Backlog *backlog, Error *error) {
    *backlog = (Backlog){.run = run, .batch_items = choose_batch_items(run, resources)};
    backlog->waiting.items =
        calloc((size_t)((resources->team_count + 1) * backlog->batch_items + 1), sizeof(int64_t));
    return backlog->waiting.items ? STATUS_OK : error_no_memory(error, "the list of shots");
}

void backlog_destroy(Backlog *backlog) {
    free(backlog->waiting.items);
}

static void fill(Backlog *backlog) {
    TaskRun *run = backlog->run;
    ItemList *waiting = &backlog->waiting;
    while (waiting->count < max_i64(backlog->batch_items, 1)) {
        int64_t item = task_next_item(run->task, &run->queue);
        if (item == 0)
            return;
        if (!run->sink->operations->is_kept(run->sink, item))
            waiting->items[waiting->count++] = item;
    }
}

static bool goes_alone(const Backlog *backlog, int64_t item) {
    const Sink *sink = backlog->run->sink;
    const SinkGathers *gathers = &sink->operations->gathers;
    return backlog->batch_items == 0 || (!backlog->run->task->imaging && gathers->has_checkpoint &&
                                         gathers->has_checkpoint(sink, item));
}

int64_t backlog_take(Backlog *backlog, ItemList *batch) {
    ItemList *waiting = &backlog->waiting;
    *batch = (ItemList){0};
    fill(backlog);
    if (waiting->count == 0)
        return 0;
    int64_t first = waiting->items[0], left = 0;
    if (!goes_alone(backlog, first))
        batch->items = malloc((size_t)backlog->batch_items * sizeof *batch->items);
    if (batch->items)
        batch->items[batch->count++] = first;
    for (int64_t i = 1; i < waiting->count; i++) {
        int64_t item = waiting->items[i];
        if (batch->items && batch->count < backlog->batch_items &&
            batch_builder_can_join(backlog->run->task, first, item) && !goes_alone(backlog, item))
            batch->items[batch->count++] = item;
        else
            waiting->items[left++] = item;
    }
    waiting->count = left;
    return first;
}

void backlog_return(Backlog *backlog, const int64_t *items, int64_t count) {
    ItemList *waiting = &backlog->waiting;
    memmove(waiting->items + count, waiting->items, (size_t)waiting->count * sizeof *items);
    memcpy(waiting->items, items, (size_t)count * sizeof *items);
    waiting->count += count;
}
