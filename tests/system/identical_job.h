/* A small job in a random medium, and the ways of running it that must all give the same bits. */
#ifndef ISOFD_TESTS_SYSTEM_IDENTICAL_JOB_H
#define ISOFD_TESTS_SYSTEM_IDENTICAL_JOB_H

#include "proto/job.h"
#include "tests/support/results.h"

enum { MAX_JOB_SOURCES = 4 };

typedef struct {
    int shape[AXES]; /* 0 along y makes it 2D */
    int order, layer_width, steps;
    bool free_surface, density, sets_nodes, q;
    bool follows_a_shot; /* runs on workers that have just finished another shot */
    double delay_s; /* of the wavelet; at 0 it starts at its peak, which fills the grid soonest */
    int source_count;
    double sources[MAX_JOB_SOURCES][AXES]; /* in nodes; whole numbers when it sets nodes */
} SmallJob;

/* What is left at zero is one worker, one step a pass, and no skipping. */
typedef struct {
    int workers, threads;
    bool staged, two_steps, skips, delays, portable;
} Way;

Domain small_job_domain(const SmallJob *job);

/* Writes run.yaml and its volumes, in npy files, and runs the job in the plainest way. Its wavelet
 * is a Ricker of the domain's frequency, and its slices are xz, yz and xy (in 2D, xz alone). */
void small_job_start(const SmallJob *job);
/* The path of one of that run's results. */
const char *small_job_result(const SmallJob *job, const char *name);

/* Whether a device with every kernel could take the job in this way. */
bool small_job_allows(const SmallJob *job, Way way);

/* Runs the started job again, checks in the report that it did run in this way, and compares every
 * result to the bit. Returns the report. Skips the test on a GPU that cannot take two steps. */
json_t *small_job_compare(const SmallJob *job, Way way);

#endif
