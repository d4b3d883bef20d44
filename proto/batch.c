#include "proto/batch.h"

#include <math.h>
#include <string.h>

static Setup setup_of(const BatchRequest *batch, const ShotEntry *shot) {
    Setup setup = batch->head.setup;
    memcpy(setup.partition.domain.window_first, shot->window_first, sizeof shot->window_first);
    setup.velocity.array.offset_bytes = shot->velocity_offset_bytes;
    setup.density.array.offset_bytes = shot->density_offset_bytes;
    return setup;
}

void batch_get_job(const BatchRequest *batch, int64_t shot, Job *job) {
    const BatchHead *head = &batch->head;
    const ShotEntry *entry = &batch->shots[shot];
    *job = (Job){.head = {.setup = setup_of(batch, entry),
                          .steps = head->steps,
                          .source_count = entry->source_count,
                          .receiver_count = entry->receiver_count,
                          .source_mode = head->source_mode,
                          .skip_quiet = head->skip_quiet},
                 .sources = batch->taps + entry->first_source,
                 .wavelets = batch->wavelets + entry->first_wavelet * (head->steps + 1),
                 .receivers = batch->taps + entry->first_receiver};
}

static bool is_part(int64_t first, int64_t count, int64_t whole) {
    return first >= 0 && count >= 0 && first <= whole - count;
}

static bool is_offset(int64_t bytes) {
    return bytes >= 0 && bytes < INT64_C(1) << 60 && bytes % (int64_t)sizeof(float) == 0;
}

static bool shot_is_valid(const BatchRequest *batch, const ShotEntry *shot) {
    const BatchHead *head = &batch->head;
    Setup setup = setup_of(batch, shot);
    return is_part(shot->first_source, shot->source_count, head->taps_count) &&
           is_part(shot->first_receiver, shot->receiver_count, head->taps_count) &&
           is_part(shot->first_wavelet, shot->source_count, head->wavelet_count) &&
           is_offset(shot->velocity_offset_bytes) && is_offset(shot->density_offset_bytes) &&
           (!task_makes_images(head->imaging.task) ||
            is_part(shot->first_window, shot->receiver_count, head->window_count)) &&
           is_offset(shot->input_offset_bytes) && is_offset(shot->traces_offset_bytes) &&
           job_setup_is_valid(&setup);
}

static bool timing_is_valid(const TraceTiming *timing) {
    unsigned char flag;
    memcpy(&flag, &timing->correct_dispersion, sizeof flag);
    double ratio = timing->interval_s / timing->dt_s;
    return flag <= 1 && timing->samples >= 1 && timing->samples <= MAX_TRACE_SAMPLES &&
           timing->dt_s > 0 && ratio > 0 && isfinite(ratio) &&
           (double)(timing->samples - 1) * ratio <= MAX_STEPS + 1;
}

bool batch_is_valid(const BatchRequest *batch) {
    const BatchHead *head = &batch->head;
    if (head->shot_count < 1 || !job_setup_is_valid(&head->setup) ||
        !imaging_is_valid(&head->imaging, &head->setup.partition, head->steps) ||
        !timing_is_valid(&head->timing) ||
        (head->source_mode != SOURCE_ADD && head->source_mode != SOURCE_SET))
        return false;
    for (int64_t i = 0; i < head->shot_count; i++)
        if (!shot_is_valid(batch, &batch->shots[i]))
            return false;
    return job_taps_are_valid(batch->taps, head->taps_count,
                              domain_box(&head->setup.partition.domain));
}
