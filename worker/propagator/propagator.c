#include "worker/propagator/propagator.h"

#include "proto/clock.h"
#include "worker/propagator/source_cells.h"
#include "worker/propagator/state.h"

#include <math.h>

static const double BURST_S = 0.02; /* how long a lone worker runs between heartbeats */

Status propagator_begin(Propagator *propagator, Member *member, const Workspace *workspace,
                        int64_t step, Box live, bool skips_quiet, Error *error) {
    int64_t level = step > 0 ? step + 1 : 0;
    *propagator = (Propagator){
        .stepper = {.member = member, .wave = workspace->wave, .halo = workspace->halo},
        .next_level = level,
        .block_level = level,
        .burst_steps = 2};
    atomic_store(&member->slot->step, step);
    return pass_begin_run(&propagator->stepper, step, live, skips_quiet, error);
}

Status propagator_start(Propagator *propagator, Member *member, const Workspace *workspace,
                        const Job *job, Error *error) {
    int64_t step = job->head.resume_step;
    Wavefield *wave = workspace->wave;
    member_enter(member, PHASE_LOADING);
    member->backend->device.zero(STREAM_MAIN, wave->block.base, wave->block.bytes);
    TRY(source_cells_load(job, &workspace->model, member->host_threads, NULL, wave, error));
    Box live = source_cells_box(job->sources, job->head.source_count);
    if (step > 0) {
        member_enter(member, PHASE_RESTORING);
        TRY(state_restore(member, wave, job->head.resume_path, step, &live, error));
    }
    return propagator_begin(propagator, member, workspace, step, live, job->head.skip_quiet, error);
}

/* Counts `levels` as sampled. The last of them is in `field`. */
static Status call_hooks(Propagator *propagator, int64_t levels, int field, Error *error) {
    propagator->next_level += levels;
    for (const Hook *hook = propagator->hooks; hook < propagator->hooks + MAX_HOOKS; hook++)
        if (hook->call && *hook->due < propagator->next_level)
            TRY(hook->call(hook->context, field, error));
    return STATUS_OK;
}

static int64_t next_row(const Propagator *propagator) {
    return propagator->next_level - propagator->block_level;
}

/* Gives injected faults their chance before the next `steps` steps. */
static Status expose(const Stepper *stepper, int steps, Error *error) {
    Member *member = stepper->member;
    if (member->injection.count == 0)
        return STATUS_OK;
    for (int i = 0; i < steps; i += 2)
        member_expose(member, MOMENT_STEP, stepper->step + i);
    Box box = box_intersect(stepper->quiet.active, stepper->wave->slab->own);
    if (box_is_empty(box) || !fault_injection_wants(&member->injection, ACTION_NAN, stepper->step))
        return STATUS_OK;
    float poison = NAN;
    Box cell =
        box_of_cell((box.lo[AXIS_X] + box.hi[AXIS_X]) / 2, (box.lo[AXIS_Y] + box.hi[AXIS_Y]) / 2,
                    (box.lo[AXIS_Z] + box.hi[AXIS_Z]) / 2);
    return member->backend->device.write(&stepper->wave->fields[stepper->previous], cell, &poison,
                                         error);
}

static Status run_resident(Propagator *propagator, int64_t limit, Error *error) {
    Stepper *stepper = &propagator->stepper;
    for (const Hook *hook = propagator->hooks; hook < propagator->hooks + MAX_HOOKS; hook++)
        limit = hook->call ? min_i64(limit, *hook->due) : limit;
    int steps = (int)(limit - stepper->step);
    TRY(expose(stepper, steps, error));
    pass_run_resident(stepper, steps, next_row(propagator));
    return call_hooks(propagator, steps, stepper->current, error);
}

static Status run_pass(Propagator *propagator, int64_t limit, int64_t until, Error *error) {
    Stepper *stepper = &propagator->stepper;
    bool is_double = stepper->wave->slab->partition.steps_per_pass == 2 &&
                     limit - stepper->step >= 2 && stepper->step % 2 == 0;
    int steps = is_double ? 2 : 1;
    TRY(expose(stepper, steps, error));
    TRY(pass_take(stepper, steps, stepper->step + steps < until, next_row(propagator), error));
    if (is_double)
        TRY(call_hooks(propagator, 1, stepper->previous, error));
    pass_finish(stepper, next_row(propagator));
    return call_hooks(propagator, 1, stepper->current, error);
}

/* A burst ends on an even step, so that no pass is split, or where an injected fault is due. */
static int64_t end_of_burst(const Propagator *propagator, int64_t until) {
    const Stepper *stepper = &propagator->stepper;
    int64_t fault = round_up(fault_injection_next_step(&stepper->member->injection, stepper->step),
                             stepper->wave->slab->partition.steps_per_pass);
    int64_t check = round_up(stepper->step + 1, STEPS_BETWEEN_CHECKS);
    return min_i64(min_i64(until, fault),
                   min_i64(check, (stepper->step + propagator->burst_steps) / 2 * 2));
}

/* A lone worker has nobody to wait for, so it queues as many steps as take about BURST_S. A team
 * meets at every pass anyway. */
Status propagator_advance(Propagator *propagator, int64_t until, Error *error) {
    Stepper *stepper = &propagator->stepper;
    Member *member = stepper->member;
    if (propagator->next_level == 0) {
        member->backend->operators.sample(stepper->wave, STREAM_MAIN, stepper->current, 0);
        TRY(call_hooks(propagator, 1, stepper->current, error));
    }
    int64_t first = stepper->step, limit = end_of_burst(propagator, until);
    double began_s = clock_now_s();
    member->backend->device.mark("steps");
    /* Steps grow longer as the quiet region shrinks, so the clock may end a burst early. */
    while (stepper->step < limit && (stepper->step == first || stepper->step % 2 == 1 ||
                                     clock_now_s() - began_s < 2 * BURST_S)) {
        TRY(stepper->wave->slab->runs_resident ? run_resident(propagator, limit, error)
                                               : run_pass(propagator, limit, until, error));
        if (stepper->halo)
            atomic_store(&member->slot->step, stepper->step);
    }
    member->backend->device.mark(NULL);
    if (!stepper->halo) {
        TRY(member_drain(member, STREAM_MAIN, error));
        double steps =
            BURST_S / fmax(clock_now_s() - began_s, 1e-6) * (double)(stepper->step - first);
        propagator->burst_steps = clamp_i64((int64_t)steps, 2, STEPS_BETWEEN_CHECKS);
        atomic_store(&member->slot->step, stepper->step);
    }
    member_heartbeat(member);
    member_spend(member, SPENT_COMPUTE);
    return STATUS_OK;
}

Status propagator_check_field(const Propagator *propagator, GrowthLimit *growth, Error *error) {
    const Stepper *stepper = &propagator->stepper;
    const Slab *slab = stepper->wave->slab;
    Box box = box_intersect(stepper->quiet.active, slab->own);
    Scan scan = {.bad_cell = -1};
    if (!box_is_empty(box))
        TRY(slab->backend->operators.scan(stepper->wave, &stepper->current, 1, box, (Box){{0}, {0}},
                                          &scan, error));
    const Domain *domain = &slab->partition.domain;
    if (scan.bad_cell >= 0)
        return member_note_bad_cell(stepper->member, domain, scan.bad_cell, error);
    return growth ? growth_check(growth, domain, stepper->step, scan.peak, error) : STATUS_OK;
}
