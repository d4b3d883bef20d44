#include "kernels/trial.h"

#include "kernels/backend.h"
#include "proto/clock.h"

#include <math.h>

/* The first round also loads each kernel's code. */
enum { ROUNDS = 5 };
_Static_assert(100 * ROUNDS * MAX_CANDIDATES * 2 <= LONG_JOB_STEPS, "a trial is 1% of a long job");

static const double PATIENCE_S = 600;

static Status drain(const Slab *slab, Error *error) {
    return backend_drain(slab->backend, PATIENCE_S, "a trial of kernels never ended", error);
}

void trial_fill_fields(const Wavefield *scratch) {
    const Array *speed = &scratch->slab->medium.speed;
    int64_t bytes = box_length(speed->box, AXIS_X) * speed->plane * (int64_t)sizeof(float);
    for (int field = 0; field < 2; field++)
        scratch->slab->backend->device.copy(STREAM_MAIN, scratch->fields[field].data, speed->data,
                                            bytes);
}

Status trial_choose(Slab *slab, const Wavefield *scratch, Error *error) {
    trial_fill_fields(scratch);
    TRY(drain(slab, error));

    Pass pass = {0, slab->partition.steps_per_pass, 0, 1, 2, 3};
    int usual = slab->candidate, best = usual;
    double least_s = INFINITY;
    for (int i = 0; i < ROUNDS * slab->candidate_count; i++) {
        slab->candidate = i % slab->candidate_count;
        double start_s = clock_now_s();
        slab->backend->operators.advance(scratch, STREAM_MAIN, pass, slab->own);
        TRY(drain(slab, error));
        double taken_s =
            (clock_now_s() - start_s) * (slab->candidate == usual ? TRIAL_CLEARLY_FASTER : 1);
        if (taken_s < least_s) {
            least_s = taken_s;
            best = slab->candidate;
        }
    }
    slab->candidate = best;
    return STATUS_OK;
}
