/* The input is laid over a valid job or batch. Its first two bytes say where, and the next two how
 * much to cut off. What is then accepted must encode to the same bytes, and be safe for a worker.
 */
#include "tests/support/jobs.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

static void require(bool holds) {
    if (!holds)
        abort();
}

/* The cells that a worker would touch, and the weights that it would read. */
static void check_points(const Taps *points, int64_t count, const Domain *domain) {
    for (const Taps *taps = points; taps < points + count; taps++) {
        Box box;
        for (int axis = 0; axis < AXES; axis++) {
            require(taps->count[axis] <= (int)COUNT_OF(taps->weight[axis]));
            box.lo[axis] = taps->first[axis];
            box.hi[axis] = box.lo[axis] + taps->count[axis];
        }
        require(!box_is_empty(box) && box_contains(domain_box(domain), box));
    }
}

static void check_job(const Job *job) {
    const Domain *domain = &job->head.setup.partition.domain;
    check_points(job->sources, job->head.source_count, domain);
    check_points(job->receivers, job->head.receiver_count, domain);
    for (int64_t i = 0; i < job->head.slice_count; i++)
        for (int64_t frame = 0; frame < job->slices[i].frame_count; frame++)
            require(job->frame_steps[job->slices[i].first_frame + frame] <= job->head.steps);
}

static void check_accepted(const Message *message, const void *bytes, size_t size) {
    void *again;
    size_t again_size;
    Error error;
    require(message_encode(message, &again, &again_size, &error) == STATUS_OK);
    require(again_size == size && memcmp(again, bytes, size) == 0);
    free(again);
    if (message->type == MESSAGE_JOB)
        check_job(&message->job);
    for (int64_t i = 0; message->type == MESSAGE_BATCH && i < message->batch.head.shot_count; i++) {
        Job job;
        batch_get_job(&message->batch, i, &job);
        check_job(&job);
        require(job.wavelets + job.head.source_count * (job.head.steps + 1) <=
                (const float *)((const char *)bytes + size));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
    Message message = length % 2 ? batch_message() : job_message();
    Error error;
    void *whole;
    size_t size;
    uint16_t places[2];
    if (length < sizeof places || message_encode(&message, &whole, &size, &error) != STATUS_OK)
        return 0;
    memcpy(places, data, sizeof places);
    size_t at = places[0] % size;
    memcpy((char *)whole + at, data + sizeof places,
           (size_t)min_i64((int64_t)(length - sizeof places), (int64_t)(size - at)));

    size -= places[1] < size ? places[1] : 0;
    char *bytes = malloc(size);
    if (bytes && message_decode(memcpy(bytes, whole, size), size, &message, &error) == STATUS_OK)
        check_accepted(&message, bytes, size);
    free(bytes);
    free(whole);
    return 0;
}
