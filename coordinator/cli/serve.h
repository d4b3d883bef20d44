/* isofd-coord --serve: obeys the requests of the Python package until that closes its socket.
 *
 * Each request (serve_request.h) gets one reply with its `id`, and with `error` if it failed. One
 * that is stopped, by a signal or by the next request, gets none. Before a reply may come any
 * number of messages that hold a `warning`, a `notice` or `progress`. */
#ifndef ISOFD_COORDINATOR_CLI_SERVE_H
#define ISOFD_COORDINATOR_CLI_SERVE_H

#include "proto/error.h"

/* `*signal` becomes the one that ended it, or 0. */
MUST_CHECK Status serve_client(int *signal, Error *error);

#endif
