#include "proto/channel.h"
#include "proto/clock.h"
#include "proto/ring.h"
#include "tests/support/jobs.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Error error;

static bool survives(Message message) {
    void *bytes;
    size_t size;
    cr_assert_eq(message_encode(&message, &bytes, &size, &error), STATUS_OK);
    Status status = message_decode(bytes, size, &message, &error);
    free(bytes);
    return status == STATUS_OK;
}

Test(message, every_cut_and_another_version_are_refused) {
    Message message = job_message();
    void *encoded;
    size_t size;
    cr_assert_eq(message_encode(&message, &encoded, &size, &error), STATUS_OK);
    unsigned char *bytes = encoded;
    int accepted = 0;
    for (size_t i = 0; i < size; i++)
        accepted += message_decode(bytes, i, &message, &error) == STATUS_OK;
    bytes[0] ^= 1;
    accepted += message_decode(bytes, size, &message, &error) == STATUS_OK;
    bytes[0] ^= 1;
    cr_assert_eq(accepted, 0);
    cr_assert_eq(message_decode(bytes, size, &message, &error), STATUS_OK);
    free(bytes);
}

Test(message, a_job_that_reaches_outside_its_domain_is_refused) {
    cr_assert(survives(job_message()));
    Message message = job_message();
    message.job.receivers = &(Taps){{12, 0, 0}, {2, 1, 1}, {{0}}};
    cr_assert_not(survives(message));
    message = job_message();
    const JobSlice slices[] = {{{{3, 1, 3}, {2, 1, 2}, {1, 1, 2}}, 0, 2},
                               {{{3, 3, 3}, {2, 1, 2}, {1, 1, 2}}, 1, 2},
                               {{{3, 3, 3}, {2, 1, 2}, {1, 1, 99}}, 0, 2},
                               {{{3, 3, 3}, {2, 1, 2}, {1, 0, 2}}, 0, 2}};
    for (size_t i = 0; i < COUNT_OF(slices); i++) {
        message.job.slices = &slices[i];
        cr_assert_not(survives(message), "slice %zu", i);
    }
    message = job_message();
    message.job.head.setup.partition.axis = AXIS_Z;
    cr_assert_not(survives(message));
    message = job_message();
    message.job.head.setup.model_shape[AXIS_Z] = 6;
    cr_assert_not(survives(message));
}

Test(message, a_batch_whose_shot_reaches_outside_its_arrays_or_its_model_is_refused) {
    cr_assert(survives(batch_message()));
    const ShotEntry wrong[] = {{.first_receiver = 1, .receiver_count = 1},
                               {.first_source = -1, .source_count = 1},
                               {.source_count = 1, .first_wavelet = 1},
                               {.window_first = {1, 0, 0}},
                               {.traces_offset_bytes = -4},
                               {.velocity_offset_bytes = 2}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        Message message = batch_message();
        message.batch.head.shot_count = 1;
        message.batch.shots = &wrong[i];
        cr_assert_not(survives(message), "case %zu", i);
    }
}

static int32_t receive(Channel *channel, Message *message) {
    int32_t sender = -1;
    for (double until_s = clock_now_s() + 60; sender < 0 && clock_now_s() < until_s;) {
        channel_wait(channel, NULL, 0, 0.1);
        cr_assert_eq(channel_receive(channel, &sender, message, &error), STATUS_OK);
    }
    return sender;
}

Test(channel, a_worker_is_known_by_its_pid_and_gets_its_job_whole) {
    const char *path = scratch_format("@isofd-test-%d", getpid());
    Channel *coordinator, *worker;
    Message message = {.type = MESSAGE_HELLO, .hello = {.name = "a device"}}, job = job_message();
    cr_assert_eq(channel_listen(path, &coordinator, &error), STATUS_OK);
    cr_assert_eq(channel_connect(path, &worker, &error), STATUS_OK);
    cr_assert_eq(channel_send(worker, 0, &message, &error), STATUS_OK);
    cr_assert_eq(receive(coordinator, &message), getpid());
    cr_assert_str_eq(message.hello.name, "a device");

    cr_assert_neq(channel_send(coordinator, getpid() + 1, &job, &error), STATUS_OK);
    cr_assert_eq(channel_send(coordinator, getpid(), &job, &error), STATUS_OK);
    cr_assert_eq(receive(worker, &message), 0);
    cr_assert_eq(message.job.frame_steps[1], 3);
    cr_assert_eq(message.job.wavelets[2], 2);
    cr_assert_eq(message.job.receivers[0].weight[AXIS_Y][1], 0.5F);
    free(message.storage);
    channel_destroy(worker);
    channel_destroy(coordinator);
}

Test(ring, it_holds_its_records_in_order_across_the_counters_wrap) {
    Ring *ring = aligned_alloc(_Alignof(Ring), sizeof *ring);
    ring->written = ring->read = UINT32_MAX - 2;
    for (int i = 0; i < RING_RECORDS; i++) {
        ring_claim(ring)->frame = i;
        ring_publish(ring);
    }
    cr_assert_null(ring_claim(ring));
    for (int i = 0; i < RING_RECORDS; i++) {
        cr_assert_eq(ring_peek(ring)->frame, i);
        ring_release(ring);
    }
    cr_assert_null(ring_peek(ring));
    free(ring);
}
