#ifndef ISOFD_TESTS_SUPPORT_JOBS_H
#define ISOFD_TESTS_SUPPORT_JOBS_H

#include "proto/message.h"
#include "tests/support/domains.h"

/* A valid message with something in each of a job's arrays. */
static inline Message job_message(void) {
    static const SlicePlane slices[] = {{AXIS_Y, 3, 0, 2}};
    static const int64_t frame_steps[] = {0, 3};
    static const Taps taps[] = {{{4, 4, 4}, {1, 2, 1}, {{1}, {0.5F, 0.5F}, {1}}}};
    static const float wavelet[] = {0, 1, 2, 3};
    JobHead head = {.setup = {.partition = {domain_of(9, 8, 7, 4, 2), 1, 1, 0, KERNEL_AUTO},
                              .model_shape = {9, 8, 7}},
                    .steps = 3,
                    .source_count = 1,
                    .receiver_count = 1,
                    .slice_count = 1,
                    .frame_count = 2};
    return (Message){.type = MESSAGE_JOB, .job = {head, slices, frame_steps, taps, wavelet, taps}};
}

#endif
