/* Stepping many small shots at once, each from rest to its last step. A shot's samples have the
 * bits that the same back end gives it alone.
 *
 *     create;  then for each job: load, and launch until that returns the job's shot count
 *
 * Work is queued on STREAM_MAIN of the open device, whose `finish` waits for it and reports its
 * failures. To prepare one job while another runs, use two batches. proto/batching.h says which
 * domains are worth it. */
#ifndef ISOFD_KERNELS_BATCH_H
#define ISOFD_KERNELS_BATCH_H

#include "kernels/imaging.h"

typedef struct Batch Batch;

typedef enum { BATCH_AUTO, BATCH_ON_CHIP, BATCH_THROUGH_L2 } BatchPath;

/* For tests and the benchmark. Zero leaves a choice to the device. No choice changes a bit. */
typedef struct {
    BatchPath path;       /* with BATCH_ON_CHIP, `load` fails if a shot does not fit */
    int shared_bytes;     /* the most that a multiprocessor's blocks may use */
    int strips, threads;  /* on the chip: blocks to a shot, and threads to a block */
    int shots_in_flight;  /* the most */
    int64_t launch_steps; /* the most in one launch */
} BatchLimits;

/* Host arrays, dense [x][y][z] over domain_box, with the values of a slab's arrays. */
typedef struct {
    const float *speed;
    const float *centre, *root_density; /* NULL without density */
    const float *inverse_q;             /* NULL without Q */
} BatchMedium;

typedef struct {
    int64_t medium;  /* an index into BatchJob.media */
    Sources sources; /* on the host, with steps + 1 samples; `box` is not used */
    int64_t receiver_count;
    const Taps *receivers; /* on the host */
    float *samples;        /* on the device: gets the pressure, [steps + 1][receiver_count] */
    /* On the device, where the job has snapshots: all of the shot's, which it stores. With a
     * `strength` it takes them through ImagingOperators.scatter instead, before their steps. */
    char *snapshots;
    const float *strength;
} BatchShot;

/* Neighbouring shots that point to the same receivers, or the same wavelets, share one copy. */
typedef struct {
    int64_t steps;
    int64_t medium_count, shot_count;
    const BatchMedium *media;
    const BatchShot *shots; /* at least one, and all with one source mode and `columns` */
    /* Of 2D shots, at every even `snapshot_interval`-th level; or none. */
    int64_t snapshot_interval, snapshot_count;
    SnapshotLayout layout;
} BatchJob;

enum { BATCH_CHECKS = 16 };
#define BATCH_NO_CELL UINT32_MAX

/* A look at a shot's whole field, layers included. */
typedef struct {
    float peak;        /* the largest magnitude; not finite if any cell is not */
    uint32_t bad_cell; /* the least (x * ny + y) * nz + z that is not finite, or BATCH_NO_CELL */
} BatchCheck;

/* The level at which a check is made. The last is at `steps`; in a short run some coincide. */
static inline int64_t batch_check_level(int64_t steps, int check) {
    return steps * (check + 1) / BATCH_CHECKS;
}

typedef struct {
    MUST_CHECK Status (*create)(const Domain *domain, BatchLimits limits, Batch **batch,
                                Error *error);
    void (*destroy)(Batch *batch); /* accepts NULL */

    /* How many shots fill the device. A job is quickest with a multiple of this. */
    int64_t (*shots_in_flight)(const Batch *batch);

    /* Takes a job in place of the last, whose launches must have finished. The host arrays are
     * copied before it returns. The batch keeps, on the device and in pinned host memory, about as
     * much as those arrays take, and on the device up to BATCH_WORK_BYTES more. */
    MUST_CHECK Status (*load)(Batch *batch, const BatchJob *job, Error *error);

    /* Queues the next piece of the job, about a quarter of a second's work at most. Returns how
     * many shots, counted from the first, are complete once that has finished. */
    int64_t (*launch)(Batch *batch);

    /* A complete shot's BATCH_CHECKS checks, on the host, until the next `load`. A shot whose field
     * is not finite does no harm to the others. */
    const BatchCheck *(*checks)(const Batch *batch, int64_t shot);

    /* Names the kernels that the loaded job uses. */
    const char *(*kernel_name)(const Batch *batch);
} BatchOperators;

#if ISOFD_CUDA
extern const BatchOperators cuda_batch_operators;
#endif

#endif
