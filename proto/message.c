/* A message is a header, its fixed body, and for a Job the arrays in the order of `Job`. Both ends
 * are one build on one machine, so the structs travel as they lie in memory. */
#include "proto/message.h"

#include <stdlib.h>
#include <string.h>

enum { MESSAGE_VERSION = 2, JOB_ARRAYS = 5, MAX_ITEMS = 1 << 30 };

typedef struct {
    uint32_t version, type;
} MessageHeader;

static const size_t BODY_BYTES[MESSAGE_TYPES] = {
    [MESSAGE_DEVICES] = sizeof(DeviceList), [MESSAGE_HELLO] = sizeof(Device),
    [MESSAGE_JOB] = sizeof(JobHead),        [MESSAGE_RELAY] = sizeof(Relay),
    [MESSAGE_READY] = sizeof(Ready),        [MESSAGE_SAVE] = sizeof(Save),
};

/* Returns the total. */
static size_t measure_arrays(const JobHead *head, size_t sizes[JOB_ARRAYS]) {
    sizes[0] = (size_t)head->slice_count * sizeof(SlicePlane);
    sizes[1] = (size_t)head->frame_count * sizeof(int64_t);
    sizes[2] = (size_t)head->source_count * sizeof(Taps);
    sizes[3] = (size_t)head->source_count * (size_t)(head->steps + 1) * sizeof(float);
    sizes[4] = (size_t)head->receiver_count * sizeof(Taps);
    return sizes[0] + sizes[1] + sizes[2] + sizes[3] + sizes[4];
}

Status message_encode(const Message *message, void **bytes, size_t *size, Error *error) {
    const Job *job = &message->job;
    size_t sizes[JOB_ARRAYS] = {0}, body = BODY_BYTES[message->type];
    *size = sizeof(MessageHeader) + body;
    if (message->type == MESSAGE_JOB)
        *size += measure_arrays(&job->head, sizes);
    char *start = malloc(*size), *at = start;
    if (!start)
        return error_set(error, STATUS_WORKER, "no memory for a message of %zu bytes", *size);

    MessageHeader header = {MESSAGE_VERSION, message->type};
    at = mempcpy(at, &header, sizeof header);
    at = mempcpy(at, &message->devices, body);
    if (message->type == MESSAGE_JOB) {
        const void *arrays[JOB_ARRAYS] = {job->slices, job->frame_steps, job->sources,
                                          job->wavelets, job->receivers};
        for (int i = 0; i < JOB_ARRAYS; i++)
            if (sizes[i] > 0)
                at = mempcpy(at, arrays[i], sizes[i]);
    }
    *bytes = start;
    return STATUS_OK;
}

static bool within(int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most;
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

/* Points the job at its arrays, which must fill the `size` bytes at `at` exactly. */
static bool attach_arrays(Job *job, const char *at, size_t size) {
    const JobHead *head = &job->head;
    size_t sizes[JOB_ARRAYS];
    if (!within(head->steps, 0, MAX_STEPS) || !within(head->slice_count, 0, MAX_ITEMS) ||
        !within(head->frame_count, 0, MAX_ITEMS) || !within(head->source_count, 0, MAX_ITEMS) ||
        !within(head->receiver_count, 0, MAX_ITEMS) || measure_arrays(head, sizes) != size)
        return false;
    const void *arrays[JOB_ARRAYS];
    for (int i = 0; i < JOB_ARRAYS; at += sizes[i++])
        arrays[i] = at;
    job->slices = arrays[0];
    job->frame_steps = arrays[1];
    job->sources = arrays[2];
    job->wavelets = arrays[3];
    job->receivers = arrays[4];
    return true;
}

static bool body_is_valid(Message *message, const char *rest, size_t size) {
    if (message->type == MESSAGE_JOB)
        return attach_arrays(&message->job, rest, size) && job_is_valid(&message->job);
    if (size != 0)
        return false;
    switch (message->type) {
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
