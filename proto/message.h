/* The messages between the coordinator and a worker, and their encoding.
 *
 *   worker       HELLO            READY           SAVED            DONE
 *   coordinator         JOB ...          [SAVE]           ...             JOB or QUIT
 *
 * A BATCH in place of a JOB is answered with READY and DONE too, and needs no grant.
 * Between JOB and READY, neighbours send each other RELAY. Steps are granted on the control block.
 * A worker that fails sends nothing: it leaves its error record on the control block and exits. */
#ifndef ISOFD_PROTO_MESSAGE_H
#define ISOFD_PROTO_MESSAGE_H

#include "proto/batch.h"

#include <stddef.h>

typedef enum {
    MESSAGE_DEVICES = 1, /* DeviceList: what `isofd-worker --probe` writes to its standard output */
    MESSAGE_HELLO,       /* Device: the device is open */
    MESSAGE_JOB,         /* Job; the coordinator sends the whole team's before it relays anything */
    MESSAGE_RELAY,       /* Relay: passed on unopened to member `to` of the sender's team */
    MESSAGE_READY,       /* Ready: loaded, and waiting for a grant */
    MESSAGE_SAVE,        /* Save: sent to all, and the grant stays at its step until all answer */
    MESSAGE_SAVED,       /* its planes are written and synced, and its records are in the ring */
    MESSAGE_DONE,        /* the last step is taken, the device drained, its records in the ring */
    MESSAGE_QUIT,        /* sent to the whole team between shots; a worker then exits with 0 */
    MESSAGE_BATCH,       /* BatchRequest */
    MESSAGE_RELEASE,     /* between shots, with no answer: unmap the models and the traces */
    MESSAGE_TYPES
} MessageType;

typedef struct {
    int32_t from, to; /* members */
    unsigned char blob[248];
} Relay;

typedef struct {
    int32_t halo;          /* HALO_DIRECT or HALO_STAGED towards the next member, if there is one */
    char halo_reason[200]; /* why HALO_AUTO fell back to staged; else empty */
    char kernel[100];      /* such as "hopper, two steps a pass, 64x24 tiles" */
} Ready;

typedef struct {
    int64_t step;
    char path[MAX_PATH_BYTES]; /* made by checkpoint_create */
} Save;

typedef struct {
    MessageType type;
    union {
        DeviceList devices;
        Device hello;
        Job job;
        BatchRequest batch;
        Relay relay;
        Ready ready;
        Save save;
    };
    void *storage; /* of a received message: what its arrays point into; free() it */
} Message;

/* Makes the bytes of `message` in memory that the caller frees. */
MUST_CHECK Status message_encode(const Message *message, void **bytes, size_t *size, Error *error);

/* Refuses bytes that are cut short, of another version, or out of range. `bytes` must be aligned as
 * by malloc, and outlive a job or batch, which points into them. Leaves `storage` NULL. */
MUST_CHECK Status message_decode(const void *bytes, size_t size, Message *message, Error *error);

#endif
