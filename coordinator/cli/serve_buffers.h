/* The memfds that hold a client's arrays. Every request brings all that the client may use again,
 * so one that comes again keeps its descriptor and its pages, and one that does not is let go. */
#ifndef ISOFD_COORDINATOR_CLI_SERVE_BUFFERS_H
#define ISOFD_COORDINATOR_CLI_SERVE_BUFFERS_H

#include "coordinator/cli/serve_request.h"
#include "coordinator/model/volume.h"

typedef struct {
    int count;
    Volume memory[MAX_REQUEST_BUFFERS];
    int64_t bytes[MAX_REQUEST_BUFFERS];
    uint64_t inodes[MAX_REQUEST_BUFFERS];
} ClientBuffers;

/* Owns `fds` from here on, and faults in the new ones. After a failure there are no buffers. */
MUST_CHECK Status buffers_renew(ClientBuffers *buffers, const int *fds, int count, Error *error);
void buffers_destroy(ClientBuffers *buffers);

/* Where an array is mapped, and its name for workers, which is new at each call. */
void *buffers_values(const ClientBuffers *buffers, const RequestArray *array);
SharedArray buffers_share(const ClientBuffers *buffers, const RequestArray *array);

#endif
