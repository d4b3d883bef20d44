#include "coordinator/pool/batch_attempt.h"

#include "proto/clock.h"

#include <stdlib.h>

enum { LEAST_WRITERS = 8 }; /* small files are bound by the wait for each sync */

typedef struct GatherBuffer {
    int users; /* counted on the event loop */
    Volume traces;
    struct {
        int64_t item, first_value;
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
    volume_destroy(&buffer->traces);
    free(buffer);
}

static Status make_buffer(BatchAttempt *attempt, Error *error) {
    BatchRequest *request = &attempt->builder.request;
    GatherBuffer *buffer = attempt->buffer =
        calloc(1, sizeof *buffer + (size_t)attempt->list.count * sizeof *buffer->gathers);
    if (!buffer)
        return error_no_memory(error, "a batch of shots");
    buffer->users = 1;
    int64_t values = 0;
    for (int64_t i = 0; i < attempt->list.count; i++) {
        buffer->gathers[i].item = attempt->list.items[i];
        buffer->gathers[i].first_value = values;
        attempt->builder.shots[i].traces_offset_bytes = values * (int64_t)sizeof(float);
        values += request->shots[i].receiver_count * request->head.timing.samples;
    }
    TRY(volume_create_array(values + 1, "a batch's traces", &buffer->traces, error));
    request->head.traces = buffer->traces.shared.array;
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
    if (!sink->operations->gathers.locate)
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
    attempt->reported.worker = group->workers[0];
    attempt->sent_s = clock_now_s();
    return (Message){.type = MESSAGE_BATCH, .batch = attempt->builder.request};
}

void batch_attempt_start(BatchAttempt *attempt, const Ready *ready) {
    attempt->reported.ready = *ready;
    attempt->delivered_s = clock_now_s();
    progress_start(attempt->context->progress, attempt->delivered_s);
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
        const GatherBuffer *buffer = delivery->buffer;
        int64_t item = buffer->gathers[delivery->first + i].item;
        const float *traces =
            buffer->traces.values + buffer->gathers[delivery->first + i].first_value;
        Error failure;
        if (sink->finisher.is_cancelled ||
            sink->operations->gathers.put(sink, item, traces, &work, &failure) == STATUS_OK)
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

static Status start_delivery(BatchAttempt *attempt, int64_t count, const MemberWork *totals,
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
                   .work = {.loop_start_s = start_s,
                            .loop_end_s = start_s + (now_s - start_s) / (double)count,
                            .step = attempt->builder.request.head.steps,
                            .members = 1,
                            .member = {*totals}}};
    MemberWork *share = &delivery->work.member[0];
    share->cells_updated = (totals->cells_updated - attempt->reported.cells_updated) / count;
    for (int kind = 0; kind < SPENT_KINDS; kind++)
        share->spent_s[kind] =
            (totals->spent_s[kind] - attempt->reported.spent_s[kind]) / (double)count;
    attempt->buffer->users++;
    finisher_add(&sink->finisher, &delivery->finishing);
    return STATUS_OK;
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
    if (count <= 0 || (!is_last && finished == attempt->list.count))
        return STATUS_OK;
    if (attempt->delivered_s == 0) /* it died before its READY was heard */
        attempt->delivered_s = attempt->sent_s;
    MemberWork totals = attempt->reported;
    group_read_work(group, 0, &totals);
    double now_s = clock_now_s();
    if (attempt->buffer)
        TRY(start_delivery(attempt, count, &totals, now_s, error));

    Progress *progress = attempt->context->progress;
    progress->steps_done += count * progress->steps_a_shot;
    progress->steps_taken += count * progress->steps_a_shot;
    progress->cells_updated += totals.cells_updated - attempt->reported.cells_updated;
    progress->shots_done += count;
    progress->shot_count = max_i64(progress->shot_count, progress->shots_done);
    attempt->delivered = finished;
    attempt->delivered_s = now_s;
    attempt->reported = totals;
    return STATUS_OK;
}

int64_t batch_attempt_stop(BatchAttempt *attempt) {
    int64_t left = attempt->list.count - attempt->delivered;
    if (left == 0)
        return 0;
    backlog_return(attempt->context->backlog, attempt->list.items + attempt->delivered + 1,
                   left - 1);
    return attempt->list.items[attempt->delivered];
}
