/* The exchange of one wavefield's edge planes with both neighbours. Each pair of neighbours has its
 * transport: `direct` copies into the neighbour's own buffer, and `staged` goes through shared host
 * memory.
 *
 * An exchange is halo_start for the low side and then the high, halo_carry, a barrier,
 * halo_finish and halo_await. */
#ifndef ISOFD_WORKER_COMM_HALO_H
#define ISOFD_WORKER_COMM_HALO_H

#include "worker/comm/member.h"

typedef struct Halo Halo;

/* The levels that one pass made. Of the middle one, a member makes the nearest radius of ghost
 * planes itself. Planes that lie wholly outside `active` are zero and stay put. */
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

/* Says that the work which makes that side's edge is queued on STREAM_EDGE. */
void halo_start(Halo *halo, const Exchange *exchange, int side);
/* Returns once all has left, and STREAM_EDGE has drained. Where the planes travel in chunks, the
 * team meets after each, and all but the last are then on their way in. */
MUST_CHECK Status halo_carry(Halo *halo, const Exchange *exchange, Error *error);
/* Afterwards, work on STREAM_MAIN finds the middle level's ghost planes in place. */
MUST_CHECK Status halo_finish(Halo *halo, const Exchange *exchange, Error *error);
/* And after this the newest level's too. Work queued before it hides the last copy. */
void halo_await(const Halo *halo);

#endif
