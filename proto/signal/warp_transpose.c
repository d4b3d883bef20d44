#include "proto/signal/warp_transpose.h"

#include "proto/signal/warp_transpose_math.h"

#include <stdlib.h>

Status warp_transpose_create(const Warp *warp, WarpTranspose *transpose, Error *error) {
    int64_t count = warp_transpose_reader_count(warp);
    int32_t *first = malloc((size_t)count * sizeof *first), bin = 0;
    *transpose = (WarpTranspose){.first_readers = first};
    if (!first || !fft_create(2 * warp->inverse.points, false, &transpose->forward) ||
        !fft_create(2 * warp->forward.points, true, &transpose->inverse))
        return error_no_memory(error, "the transpose of resampling");
    for (int64_t at = 0; at < count; at++) {
        while (bin < warp->bin_count && warp->bins[bin].first + WARP_WIDTH <= at)
            bin++;
        first[at] = bin;
    }
    return STATUS_OK;
}

void warp_transpose_destroy(WarpTranspose *transpose) {
    fft_destroy(&transpose->forward);
    fft_destroy(&transpose->inverse);
    free((void *)transpose->first_readers);
}

void warp_transpose_apply_lanes(const Warp *warp, const WarpTranspose *transpose, WarpSpace *space,
                                const float *output, float *input) {
    transpose_clear(transpose, &space->point);
    for (int n = 0; n < warp->shape.output_count; n++)
        transpose_put(transpose, &space->point, n, ((const Lanes *)output)[n]);
    const Lanes *padded = transpose_finish(warp, transpose, &space->point);
    for (int n = 0; n < warp->shape.input_count; n++)
        ((Lanes *)input)[n] = transpose_get(warp, padded, n);
}
