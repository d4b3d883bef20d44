/* The exchange of one wavefield's edge planes with both neighbours. Each pair of neighbours has its
 * transport: `direct` copies into the neighbour's own buffer, and `staged` goes through shared host
 * memory.
 *
 * An exchange is halo_send, a drain of STREAM_EDGE, halo_seal, a barrier, and halo_receive. */
#ifndef ISOFD_WORKER_COMM_HALO_H
#define ISOFD_WORKER_COMM_HALO_H

#include "worker/comm/member.h"

typedef struct Halo Halo;

/* The levels that one pass made. Planes that lie wholly outside `active` are zero and stay put. */
typedef struct {
    int newest, middle; /* fields; middle is NO_FIELD after a single step */
    Box active;
    int64_t step;
} Exchange;

/* The whole team calls this together. It uses the fields as scratch, and says in `ready` how the
 * next member is reached. */
MUST_CHECK Status halo_create(Member *member, const Wavefield *wave, const Setup *setup,
                              Halo **halo, Ready *ready, Error *error);

/* Lets go of the neighbours' memory; each may free its own after the next barrier. */
void halo_destroy(Halo *halo);

void halo_send(Halo *halo, const Exchange *exchange);
/* Publishes checksums of what was sent, if the setup asks for them. */
MUST_CHECK Status halo_seal(Halo *halo, const Exchange *exchange, Error *error);
/* Afterwards, work on STREAM_MAIN finds the ghost planes in place. */
MUST_CHECK Status halo_receive(Halo *halo, const Exchange *exchange, Error *error);

#endif
