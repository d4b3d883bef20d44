#include "coordinator/task/collector.h"

#include "coordinator/task/trace_feeds.h"
#include "coordinator/task/trace_maker.h"

#include <stdlib.h>

typedef struct {
    SinkShot base;
    TraceFeeds feeds;
    float *levels; /* [level][receiver] */
    TeamWork work;
    Finishing finishing;
} CollectedShot;

Status collector_begin(Sink *sink, const Decomposition *decomposition, SinkShot **made,
                       StartPoint *start, Error *error) {
    (void)start;
    CollectedShot *shot = calloc(1, sizeof *shot);
    if (!shot)
        return error_no_memory(error, "a shot");
    *made = &shot->base;
    shot->base = (SinkShot){sink, decomposition->shot};
    trace_feeds_start(&shot->feeds, decomposition, 0,
                      decomposition->shot->task->scheme->timing.steps + 1);
    shot->levels = calloc((size_t)(shot->feeds.levels * decomposition->shot->trace_count) + 1,
                          sizeof *shot->levels);
    return shot->levels ? STATUS_OK : error_no_memory(error, "a shot's traces at every step");
}

Status collector_take(SinkShot *base, int member, const Record *record, Error *error) {
    CollectedShot *shot = (CollectedShot *)base;
    TRY(trace_feeds_accept(&shot->feeds, member, record, error));
    for (int64_t row = 0; row < record->rows; row++)
        trace_feeds_scatter(&shot->feeds, member, record, row,
                            shot->levels + (record->first_row + row) * base->shot->trace_count);
    return STATUS_OK;
}

Status collector_advance(SinkShot *base, int64_t step, Error *error) {
    const SinkGathers *gathers = &base->sink->operations->gathers;
    return step > 0 && gathers->prepare ? gathers->prepare(base->sink, error) : STATUS_OK;
}

/* Each component has `rows` of `traces`. */
static Status resample(const CollectedShot *own, int64_t rows, float *traces, Error *error) {
    const Shot *shot = own->base.shot;
    if (trace_feeds_whole_levels(&own->feeds) < own->feeds.levels)
        return error_set(error, STATUS_WORKER,
                         "the workers ended %s without sending all of its traces",
                         task_item_name(shot->task, shot->item).text);
    const Discretisation *scheme = shot->task->scheme;
    TraceMaker maker;
    Status status = trace_maker_create(shot->task, &maker, error);
    for (int i = 0; status == STATUS_OK && i < scheme->recording.count; i++)
        status = trace_maker_run(&maker, shot, scheme->recording.components[i],
                                 own->levels + i * shot->receiver_count, shot->trace_count,
                                 shot->receiver_count, own->finishing.threads,
                                 traces + i * rows * scheme->timing.traces.samples, error);
    trace_maker_destroy(&maker);
    return status;
}

static Status hand_over(void *context, Error *error) {
    const CollectedShot *own = context;
    const Shot *shot = own->base.shot;
    Sink *sink = own->base.sink;
    const SinkGathers *gathers = &sink->operations->gathers;
    float *traces;
    if (gathers->locate) {
        gathers->locate(sink, shot->item, &traces);
        return resample(own, survey_most_receivers(shot->task->survey), traces, error);
    }
    traces = malloc((size_t)(shot->trace_count * shot->task->scheme->timing.traces.samples + 1) *
                    sizeof *traces);
    Status status = traces ? resample(own, shot->receiver_count, traces, error)
                           : error_no_memory(error, "a gather");
    if (status == STATUS_OK)
        status = gathers->put(sink, shot->item, traces, &own->work, error);
    free(traces);
    return status;
}

static void destroy_finished(void *context) {
    CollectedShot *shot = context;
    shot_destroy(shot->base.shot);
    free(shot->levels);
    free(shot);
}

void collector_finish(SinkShot *base, const TeamWork *work) {
    CollectedShot *shot = (CollectedShot *)base;
    shot->work = *work;
    shot->finishing = (Finishing){
        .work = hand_over, .destroy = destroy_finished, .context = shot, .shot = base->shot->item};
    finisher_add(&base->sink->finisher, &shot->finishing);
}

Status collector_stop(SinkShot *base, const TeamWork *work, const Fault *fault, int64_t *saved_step,
                      Error *error) {
    (void)work, (void)fault, (void)error;
    *saved_step = 0;
    free(((CollectedShot *)base)->levels);
    free(base);
    return STATUS_OK;
}
