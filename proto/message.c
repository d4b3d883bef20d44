/* A message is a header, its fixed body, and the arrays of a job or a batch. Both ends
 * are one build on one machine, so the structs travel as they lie in memory. */
#include "proto/message.h"

#include <stdlib.h>
#include <string.h>

enum { MESSAGE_VERSION = 2, MAX_ARRAYS = 5, MAX_ITEMS = 1 << 30 };

typedef struct {
    uint32_t version, type;
} MessageHeader;

static const size_t BODY_BYTES[MESSAGE_TYPES] = {
    [MESSAGE_DEVICES] = sizeof(DeviceList), [MESSAGE_HELLO] = sizeof(Device),
    [MESSAGE_JOB] = sizeof(JobHead),        [MESSAGE_RELAY] = sizeof(Relay),
    [MESSAGE_READY] = sizeof(Ready),        [MESSAGE_SAVE] = sizeof(Save),
    [MESSAGE_BATCH] = sizeof(BatchHead),
};

static bool within(int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most;
}

/* An array that follows the body. */
typedef struct {
    size_t pointer_offset; /* in a Message */
    int64_t count;
    size_t item_bytes;
} MessageArray;

#define ARRAY_OF(member, count, width)                                                             \
    (MessageArray) {                                                                               \
        offsetof(Message, member), count, (width) * sizeof *message->member                        \
    }

/* Returns how many there are, or -1 if a count is out of range. */
static int list_arrays(const Message *message, MessageArray arrays[MAX_ARRAYS]) {
    const JobHead *job = &message->job.head;
    const BatchHead *batch = &message->batch.head;
    int count = 0;
    int64_t steps = 0;
    if (message->type == MESSAGE_JOB) {
        steps = job->steps;
        arrays[count++] = ARRAY_OF(job.slices, job->slice_count, 1);
        arrays[count++] = ARRAY_OF(job.frame_steps, job->frame_count, 1);
        arrays[count++] = ARRAY_OF(job.sources, job->source_count, 1);
        arrays[count++] = ARRAY_OF(job.wavelets, job->source_count, (size_t)steps + 1);
        arrays[count++] = ARRAY_OF(job.receivers, job->receiver_count, 1);
    } else if (message->type == MESSAGE_BATCH) {
        steps = batch->steps;
        arrays[count++] = ARRAY_OF(batch.shots, batch->shot_count, 1);
        arrays[count++] = ARRAY_OF(batch.taps, batch->taps_count, 1);
        arrays[count++] = ARRAY_OF(batch.wavelets, batch->wavelet_count, (size_t)steps + 1);
        arrays[count++] = ARRAY_OF(batch.windows, batch->window_count, 1);
    }
    for (int i = 0; i < count; i++)
        if (!within(arrays[i].count, 0, MAX_ITEMS))
            return -1;
    return within(steps, 0, MAX_STEPS) ? count : -1;
}

static size_t bytes_of(MessageArray array) {
    return (size_t)array.count * array.item_bytes;
}

Status message_encode(const Message *message, void **bytes, size_t *size, Error *error) {
    MessageArray arrays[MAX_ARRAYS];
    int count = list_arrays(message, arrays);
    size_t body = BODY_BYTES[message->type];
    *size = sizeof(MessageHeader) + body;
    for (int i = 0; i < count; i++)
        *size += bytes_of(arrays[i]);
    char *start = malloc(*size), *at = start;
    if (!start)
        return error_set(error, STATUS_WORKER, "no memory for a message of %zu bytes", *size);

    MessageHeader header = {MESSAGE_VERSION, message->type};
    at = mempcpy(at, &header, sizeof header);
    at = mempcpy(at, &message->devices, body);
    for (int i = 0; i < count; i++) {
        const void *items;
        memcpy(&items, (const char *)message + arrays[i].pointer_offset, sizeof items);
        if (arrays[i].count > 0)
            at = mempcpy(at, items, bytes_of(arrays[i]));
    }
    *bytes = start;
    return STATUS_OK;
}

#define IS_TEXT(array) (memchr(array, '\0', sizeof(array)) != NULL)

static bool device_is_valid(const Device *device) {
    return IS_TEXT(device->name) && IS_TEXT(device->uuid) && IS_TEXT(device->trouble) &&
           within(device->index, -1, MAX_DEVICES - 1);
}

static bool list_is_valid(const DeviceList *list) {
    bool valid = within(list->gpu_count, 0, MAX_DEVICES) && IS_TEXT(list->gpu_trouble) &&
                 device_is_valid(&list->cpu);
    for (int i = 0; valid && i < list->gpu_count; i++)
        valid = device_is_valid(&list->gpus[i]);
    return valid;
}

/* Points the message at its arrays, which must fill the `size` bytes at `at` exactly. */
static bool attach_arrays(Message *message, const char *at, size_t size) {
    MessageArray arrays[MAX_ARRAYS];
    int count = list_arrays(message, arrays);
    for (int i = 0; i < count; i++) {
        if (bytes_of(arrays[i]) > size)
            return false;
        memcpy((char *)message + arrays[i].pointer_offset, &at, sizeof at);
        at += bytes_of(arrays[i]);
        size -= bytes_of(arrays[i]);
    }
    return count >= 0 && size == 0;
}

static bool body_is_valid(Message *message, const char *rest, size_t size) {
    if (!attach_arrays(message, rest, size))
        return false;
    switch (message->type) {
    case MESSAGE_JOB:
        return job_is_valid(&message->job);
    case MESSAGE_BATCH:
        return batch_is_valid(&message->batch);
    case MESSAGE_DEVICES:
        return list_is_valid(&message->devices);
    case MESSAGE_HELLO:
        return device_is_valid(&message->hello);
    case MESSAGE_RELAY:
        return within(message->relay.from, 0, MAX_MEMBERS - 1) &&
               within(message->relay.to, 0, MAX_MEMBERS - 1);
    case MESSAGE_READY:
        return within(message->ready.halo, HALO_AUTO, HALO_STAGED) &&
               IS_TEXT(message->ready.halo_reason) && IS_TEXT(message->ready.kernel);
    case MESSAGE_SAVE:
        return within(message->save.step, 0, MAX_STEPS) && IS_TEXT(message->save.path);
    default:
        return true;
    }
}

Status message_decode(const void *bytes, size_t size, Message *message, Error *error) {
    MessageHeader header;
    message->storage = NULL;
    if (size < sizeof header)
        return error_set(error, STATUS_WORKER, "a message of %zu bytes is cut short", size);
    memcpy(&header, bytes, sizeof header);
    if (header.version != MESSAGE_VERSION || !within(header.type, 1, MESSAGE_TYPES - 1))
        return error_set(error, STATUS_WORKER, "a message has the unknown version %u or type %u",
                         header.version, header.type);

    message->type = (MessageType)header.type;
    size_t fixed = sizeof header + BODY_BYTES[header.type];
    if (size >= fixed)
        memcpy(&message->devices, (const char *)bytes + sizeof header, BODY_BYTES[header.type]);
    if (size < fixed || !body_is_valid(message, (const char *)bytes + fixed, size - fixed))
        return error_set(error, STATUS_WORKER, "a message of type %u holds a value out of range",
                         header.type);
    return STATUS_OK;
}
