#include "coordinator/pool/batch_attempt.h"

#include "proto/clock.h"

#include <stdlib.h>

enum { LEAST_WRITERS = 8 }; /* small files are bound by the wait for each sync */

typedef struct GatherBuffer {
    int users; /* counted on the event loop */
    Volume results;
    bool has_shares, illuminates;
    struct {
        int64_t item, first_value, receivers;
        ShareLayout share;
    } gathers[];
} GatherBuffer;

/* Some neighbouring shots of a batch on their way into the sink. */
typedef struct {
    Finishing finishing;
    Sink *sink;
    GatherBuffer *buffer;
    int64_t first, count;
    TeamWork work; /* of the first; each has an equal part of the time and of the cells */
} Delivery;

static void release(GatherBuffer *buffer) {
    if (!buffer || --buffer->users > 0)
        return;
    volume_destroy(&buffer->results);
    free(buffer);
}

static Status make_buffer(BatchAttempt *attempt, Error *error) {
    BatchRequest *request = &attempt->builder.request;
    GatherBuffer *buffer = attempt->buffer =
        calloc(1, sizeof *buffer + (size_t)attempt->list.count * sizeof *buffer->gathers);
    if (!buffer)
        return error_no_memory(error, "a batch of shots");
    buffer->users = 1;
    buffer->results = VOLUME_EMPTY;
    buffer->has_shares = task_makes_images(request->head.imaging.task);
    buffer->illuminates = request->head.imaging.illuminates;
    int64_t values = 0;
    for (int64_t i = 0; i < attempt->list.count; i++) {
        buffer->gathers[i].item = attempt->list.items[i];
        buffer->gathers[i].first_value = values;
        buffer->gathers[i].receivers = request->shots[i].receiver_count;
        buffer->gathers[i].share = batch_share_layout(request, i);
        attempt->builder.shots[i].traces_offset_bytes = values * (int64_t)sizeof(float);
        values += batch_result_bytes(request, i) / (int64_t)sizeof(float);
    }
    TRY(volume_create_array(values + 1, "a batch's results", &buffer->results, error));
    request->head.traces = buffer->results.shared.array;
    return STATUS_OK;
}

Status batch_attempt_create(const PoolContext *context, const TeamPlan *team, ItemList list,
                            BatchAttempt **made, Error *error) {
    BatchAttempt *attempt = *made = calloc(1, sizeof *attempt);
    if (!attempt) {
        free(list.items);
        return error_no_memory(error, "a batch of shots");
    }
    *attempt = (BatchAttempt){.context = context, .list = list};
    TRY(batch_builder_create(context->run->task, context->resources, team, list.items, list.count,
                             &attempt->builder, error));
    Sink *sink = context->run->sink;
    if (!sink->operations->gathers.locate || imaging_makes_images(context->run->task))
        return make_buffer(attempt, error);
    for (int64_t i = 0; i < list.count; i++) {
        float *traces;
        SharedArray place = sink->operations->gathers.locate(sink, list.items[i], &traces);
        attempt->builder.request.head.traces = place;
        attempt->builder.shots[i].traces_offset_bytes = place.offset_bytes;
    }
    return STATUS_OK;
}

void batch_attempt_destroy(BatchAttempt *attempt) {
    if (!attempt)
        return;
    release(attempt->buffer);
    batch_builder_destroy(&attempt->builder);
    free(attempt->list.items);
    free(attempt);
}

Message batch_attempt_send(BatchAttempt *attempt, const WorkerGroup *group) {
    attempt->count_before = group->control->slots[0].shots_finished;
    attempt->reported.members = group->members;
    for (int i = 0; i < group->members; i++)
        attempt->reported.member[i].worker = group->workers[i];
    attempt->sent_s = clock_now_s();
    return (Message){.type = MESSAGE_BATCH, .batch = attempt->builder.request};
}

void batch_attempt_start(BatchAttempt *attempt, int member, const Ready *ready) {
    attempt->reported.member[member].ready = *ready;
    attempt->delivered_s = clock_now_s();
    progress_start(attempt->context->progress, attempt->delivered_s);
}

static Status put(Sink *sink, const GatherBuffer *buffer, int64_t place, const TeamWork *work,
                  Error *error) {
    const SinkGathers *gathers = &sink->operations->gathers;
    int64_t item = buffer->gathers[place].item;
    const float *values = buffer->results.values + buffer->gathers[place].first_value;
    if (!buffer->has_shares)
        return gathers->put(sink, item, values, work, error);
    ShareLayout layout = buffer->gathers[place].share;
    const char *bytes = (const char *)values;
    ShotShare share = {0, (const float *)(bytes + layout.image),
                       buffer->illuminates ? (const float *)(bytes + layout.illumination) : NULL};
    for (int64_t i = 0; i < buffer->gathers[place].receivers; i++)
        share.misfit += ((const double *)(bytes + layout.misfits))[i];
    return gathers->put_share(sink, item, &share, work, error);
}

static Status deliver(void *context, Error *error) {
    Delivery *delivery = context;
    Sink *sink = delivery->sink;
    Status status = STATUS_OK;
#pragma omp parallel for schedule(dynamic) num_threads(                                            \
    (int)min_i64(delivery->count, max_i64(delivery->finishing.threads, LEAST_WRITERS)))
    for (int64_t i = 0; i < delivery->count; i++) {
        TeamWork work = delivery->work;
        double share_s = work.loop_end_s - work.loop_start_s;
        work.loop_start_s += (double)i * share_s;
        work.loop_end_s += (double)i * share_s;
        int64_t item = delivery->buffer->gathers[delivery->first + i].item;
        Error failure;
        if (sink->finisher.is_cancelled ||
            put(sink, delivery->buffer, delivery->first + i, &work, &failure) == STATUS_OK)
            continue;
#pragma omp critical
        if (status == STATUS_OK || item < delivery->finishing.shot) {
            *error = failure;
            status = error_status(error);
            delivery->finishing.shot = item;
        }
    }
    return status;
}

static void destroy_delivery(void *context) {
    release(((Delivery *)context)->buffer);
    free(context);
}

static Status start_delivery(BatchAttempt *attempt, int64_t count, const TeamWork *totals,
                             double now_s, Error *error) {
    Sink *sink = attempt->context->run->sink;
    if (sink->operations->gathers.prepare)
        TRY(sink->operations->gathers.prepare(sink, error));
    Delivery *delivery = malloc(sizeof *delivery);
    if (!delivery)
        return error_no_memory(error, "a batch of shots");
    double start_s = attempt->delivered_s;
    *delivery =
        (Delivery){.finishing = {.work = deliver, .destroy = destroy_delivery, .context = delivery},
                   .sink = sink,
                   .buffer = attempt->buffer,
                   .first = attempt->delivered,
                   .count = count,
                   .work = *totals};
    delivery->work.loop_start_s = start_s;
    delivery->work.loop_end_s = start_s + (now_s - start_s) / (double)count;
    delivery->work.step = attempt->context->run->task->scheme->timing.steps;
    for (int i = 0; i < totals->members; i++) {
        MemberWork *share = &delivery->work.member[i];
        const MemberWork *before = &attempt->reported.member[i];
        share->cells_updated = (share->cells_updated - before->cells_updated) / count;
        for (int kind = 0; kind < SPENT_KINDS; kind++)
            share->spent_s[kind] = (share->spent_s[kind] - before->spent_s[kind]) / (double)count;
    }
    attempt->buffer->users++;
    finisher_add(&sink->finisher, &delivery->finishing);
    return STATUS_OK;
}

static void show_steps(BatchAttempt *attempt, int64_t steps) {
    Progress *progress = attempt->context->progress;
    progress->steps_done += steps - attempt->shown_steps;
    progress->steps_taken += steps - attempt->shown_steps;
    attempt->shown_steps = steps;
}

Status batch_attempt_collect(BatchAttempt *attempt, const WorkerGroup *group, bool is_last,
                             Error *error) {
    if (attempt->sent_s == 0 ||
        (!is_last &&
         (attempt->delivered_s == 0 || !finisher_has_room(&attempt->context->run->sink->finisher))))
        return STATUS_OK;
    int64_t finished = min_i64(group->control->slots[0].shots_finished - attempt->count_before,
                               attempt->list.count);
    /* The last shots wait for DONE, which follows the worker's last word on its time and cells. */
    int64_t count = finished - attempt->delivered;
    Progress *progress = attempt->context->progress;
    if (count == 0)
        show_steps(attempt,
                   max_i64(attempt->shown_steps,
                           progress->steps_a_shot *
                               clamp_i64(group->control->slots[0].shot_thousandths, 0, 999) /
                               1000));
    if (count <= 0 || (!is_last && finished == attempt->list.count))
        return STATUS_OK;
    if (attempt->delivered_s == 0) /* it died before its READY was heard */
        attempt->delivered_s = attempt->sent_s;
    TeamWork totals = attempt->reported;
    for (int i = 0; i < totals.members; i++)
        group_read_work(group, i, &totals.member[i]);
    double now_s = clock_now_s();
    if (attempt->buffer)
        TRY(start_delivery(attempt, count, &totals, now_s, error));

    show_steps(attempt, count * progress->steps_a_shot);
    attempt->shown_steps = 0;
    for (int i = 0; i < totals.members; i++)
        progress->cells_updated +=
            totals.member[i].cells_updated - attempt->reported.member[i].cells_updated;
    progress->shots_done += count;
    progress->shot_count = max_i64(progress->shot_count, progress->shots_done);
    attempt->delivered = finished;
    attempt->delivered_s = now_s;
    attempt->reported = totals;
    return STATUS_OK;
}

int64_t batch_attempt_stop(BatchAttempt *attempt) {
    int64_t left = attempt->list.count - attempt->delivered;
    attempt->context->progress->steps_done -= attempt->shown_steps;
    if (left == 0)
        return 0;
    backlog_return(attempt->context->backlog, attempt->list.items + attempt->delivered + 1,
                   left - 1);
    return attempt->list.items[attempt->delivered];
}
