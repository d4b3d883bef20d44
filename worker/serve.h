/* A worker's life: open the device, then do as the coordinator says. */
#ifndef ISOFD_WORKER_SERVE_H
#define ISOFD_WORKER_SERVE_H

#include "worker/comm/member.h"

/* `member` has its control block, slot and index. Returns once it is told to quit. */
MUST_CHECK Status serve(Member *member, Error *error);

#endif
