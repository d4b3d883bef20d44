/* The transpose of a Warp, which takes a signal of its output's length to one of its input's. */
#ifndef ISOFD_PROTO_SIGNAL_WARP_TRANSPOSE_H
#define ISOFD_PROTO_SIGNAL_WARP_TRANSPOSE_H

#include "proto/signal/warp.h"

/* The tables that it needs beside the warp's own. It needs as much scratch as the warp does. */
typedef struct {
    Fft forward, inverse; /* as long as the warp's inverse, and as its forward */
    /* For each bin of the warp's input, guards included: the first WarpBin that can read it. */
    const int32_t *first_readers;
} WarpTranspose;

static inline int64_t warp_transpose_reader_count(const Warp *warp) {
    return (int64_t)warp->forward.points + 1 + WARP_WIDTH;
}

/* Destroy `transpose` whether or not it works. */
MUST_CHECK Status warp_transpose_create(const Warp *warp, WarpTranspose *transpose, Error *error);
void warp_transpose_destroy(WarpTranspose *transpose); /* accepts a zeroed one */

/* Takes output[sample][lane] to input[sample][lane], for WARP_LANES signals. Both are aligned as by
 * malloc, and may be the same. */
void warp_transpose_apply_lanes(const Warp *warp, const WarpTranspose *transpose, WarpSpace *space,
                                const float *output, float *input);

#endif
