/* Which shots a GPU steps many at a time (kernels/batch.h), for use without a device. */
#ifndef ISOFD_PROTO_BATCHING_H
#define ISOFD_PROTO_BATCHING_H

#include "proto/domain.h"

enum {
    /* The device memory that a batch needs besides its shots' media, points and samples. */
    BATCH_WORK_BYTES = 192 << 20,
    /* The most that finishing traces on the device needs besides them. */
    RESAMPLER_WORK_BYTES = 128 << 20,
    /* About as many cells as a large GPU keeps on the chip, or in L2. */
    BATCH_CELLS_IN_FLIGHT = 2000000
};

/* Whether several shots of this domain are quicker together than one after another. */
static inline bool batching_pays(const Domain *domain) {
    return box_cells(domain_box(domain)) <= (domain->dimensions == 2 ? 1100000 : 750000);
}

/* The arrays of one BatchMedium. */
static inline int batching_medium_arrays(const Domain *domain) {
    return (domain->has_density ? 3 : 1) + domain_has_q(domain);
}

/* The most that the media, samples and traces of the shots that are stepped together may take. */
static inline int64_t batching_group_bytes(int64_t free_bytes) {
    return min_i64(INT64_C(1) << 30, free_bytes / 8);
}

/* About how many shots fill a GPU. The device knows better: BatchOperators.shots_in_flight. */
static inline int64_t batching_shots_in_flight(const Domain *domain) {
    return clamp_i64(BATCH_CELLS_IN_FLIGHT / max_i64(box_cells(domain_box(domain)), 1), 1, 512);
}

#endif
