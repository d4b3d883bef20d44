#ifndef ISOFD_TESTS_SUPPORT_JOBS_H
#define ISOFD_TESTS_SUPPORT_JOBS_H

#include "proto/message.h"
#include "tests/support/domains.h"

/* A valid message with something in each of a job's arrays. */
static inline Message job_message(void) {
    static const JobSlice slices[] = {{{{3, 3, 3}, {2, 1, 2}, {1, 1, 2}}, 0, 2}};
    static const int64_t frame_steps[] = {0, 3};
    static const Taps taps[] = {{{4, 4, 4}, {1, 2, 1}, {{1}, {0.5F, 0.5F}, {1}}}};
    static const float wavelet[] = {0, 1, 2, 3};
    JobHead head = {
        .setup = {.partition = {domain_of(9, 8, 7, 4, 2), 1, 1, 0, .kernel = KERNEL_AUTO},
                  .model_shape = {9, 8, 7}},
        .steps = 3,
        .source_count = 1,
        .receiver_count = 1,
        .slice_count = 1,
        .frame_count = 2};
    return (Message){.type = MESSAGE_JOB, .job = {head, slices, frame_steps, taps, wavelet, taps}};
}

/* That job's points, as a batch of two shots. */
static inline Message batch_message(void) {
    static const ShotEntry shots[] = {{.source_count = 1, .receiver_count = 1},
                                      {.traces_offset_bytes = 8, .source_count = 1}};
    Job job = job_message().job;
    BatchHead head = {.setup = job.head.setup,
                      .timing = {0.001, 0.002, 2, false},
                      .steps = job.head.steps,
                      .shot_count = 2,
                      .taps_count = 1,
                      .wavelet_count = 1};
    return (Message){.type = MESSAGE_BATCH, .batch = {head, shots, job.sources, job.wavelets}};
}

#endif
