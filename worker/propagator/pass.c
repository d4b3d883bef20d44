/* Why no ghost plane is overwritten while it is read: a neighbour writes into the fields that a
 * pass produces, and this member last read their ghosts before the previous pass. That work was
 * ahead of the edges on its streams, and the edges were drained before the previous barrier. */
#include "worker/propagator/pass.h"

/* Joins every member's `live`, which each published before the barrier just passed. */
static void gather_live(Stepper *stepper, int parity) {
    const ControlBlock *control = stepper->member->control;
    for (int i = 0; i < control->launch.members; i++)
        stepper->quiet.live = box_join(stepper->quiet.live, control->slots[i].live[parity]);
}

Status pass_begin_run(Stepper *stepper, int64_t step, Box live, bool skips_quiet, Error *error) {
    const Slab *slab = stepper->wave->slab;
    Member *member = stepper->member;
    stepper->step = step;
    stepper->previous = 0;
    stepper->current = 1;
    stepper->oldest = NO_FIELD;
    stepper->quiet =
        quiet_start(&slab->partition.domain, (Box){{0}, {0}}, skips_quiet && !slab->runs_resident);
    if (stepper->wave->points.sources.mode == SOURCE_SET && step == 0)
        slab->backend->operators.inject(stepper->wave, STREAM_MAIN, 0,
                                        (Target){stepper->current, 1}, slab->held);
    TRY(member_drain(member, STREAM_MAIN, error));
    int parity = member_parity(member);
    member->slot->live[parity] = live;
    member_barrier(member);
    gather_live(stepper, parity);
    return STATUS_OK;
}

/* The `add` sources of the step from `step`, in `box`. */
static void add_sources(const Stepper *stepper, Stream stream, int64_t step, Target target,
                        Box box) {
    const Slab *slab = stepper->wave->slab;
    if (stepper->wave->points.sources.mode == SOURCE_ADD && !box_is_empty(box))
        slab->backend->operators.inject(stepper->wave, stream, step, target, box);
}

static void attenuate(const Stepper *stepper, Stream stream, int field, Target target, Box box) {
    const Slab *slab = stepper->wave->slab;
    if (domain_has_q(&slab->partition.domain))
        slab->backend->operators.attenuate(stepper->wave, stream, field, target, box);
}

/* The corrections of a step from an even level, where pass_finish has not made them. */
static void correct_before(Stepper *stepper, Box box) {
    const Slab *slab = stepper->wave->slab;
    Target target = {stepper->previous, -1};
    Boxes rest = box_rim(box, stepper->fused);
    for (int i = 0; i < rest.count; i++) {
        attenuate(stepper, STREAM_MAIN, stepper->current, target, rest.items[i]);
        slab->backend->operators.absorb(stepper->wave, STREAM_MAIN, stepper->current, target,
                                        rest.items[i]);
        add_sources(stepper, STREAM_MAIN, stepper->step, target, rest.items[i]);
    }
}

static int newest_field(Pass pass) {
    return pass.steps == 2 ? pass.last : pass.previous;
}

/* Takes the pass on the cells of `box`, with all that must follow it there, but for the
 * corrections that are left to sample_with_sources and pass_finish. */
static void advance_box(const Stepper *stepper, Stream stream, Pass pass, Box box) {
    const Slab *slab = stepper->wave->slab;
    if (box_is_empty(box))
        return;
    int64_t last_step = pass.step + pass.steps - 1;
    Target newest = {newest_field(pass), 1};
    slab->backend->operators.advance(stepper->wave, stream, pass, box);
    bool is_fused = box_contains(stepper->fused, box);
    if (last_step % 2 == 1 && !(is_fused && pass.steps == 2))
        add_sources(stepper, stream, last_step, newest, box);
    if (last_step % 2 == 1 && !is_fused) {
        int field = pass.steps == 2 ? pass.middle : pass.current;
        slab->backend->operators.absorb(stepper->wave, stream, field, newest, box);
        attenuate(stepper, stream, field, newest, box);
    }
    if (stepper->wave->points.sources.mode == SOURCE_SET)
        slab->backend->operators.inject(stepper->wave, stream, last_step + 1, newest, box);
}

/* The first of two steps is also taken on a radius of ghost planes. */
static Box stepped_ghosts(const Stepper *stepper, int side) {
    const Slab *slab = stepper->wave->slab;
    return box_intersect(slab_ghosts(slab, side, 0, slab->weights.radius), stepper->quiet.active);
}

/* Their memory fields must follow every level, also one whose correction the neighbour makes. */
static void follow_on_ghosts(const Stepper *stepper, int field) {
    const Slab *slab = stepper->wave->slab;
    Target none = {NO_FIELD, 0};
    for (int side = 0; side < SIDES; side++) {
        Box ghosts = stepped_ghosts(stepper, side);
        slab->backend->operators.absorb(stepper->wave, STREAM_MAIN, field, none, ghosts);
        attenuate(stepper, STREAM_MAIN, field, none, ghosts);
    }
}

/* A kernel of two steps does not keep the middle level there. Making it again is quicker than
 * sending it, and gives the neighbour's bits. */
static void make_middle_on_ghosts(const Stepper *stepper, Pass pass) {
    const Wavefield *wave = stepper->wave;
    Pass first = {pass.step, 1, pass.middle, pass.current, NO_FIELD, NO_FIELD};
    for (int side = 0; side < SIDES; side++) {
        Box ghosts = stepped_ghosts(stepper, side);
        wave->slab->backend->device.copy_rows(STREAM_EDGE, &wave->fields[pass.middle],
                                              &wave->fields[pass.previous], ghosts);
        advance_box(stepper, STREAM_EDGE, first, ghosts);
    }
}

/* The planes that no neighbour needs. None beside a PML region across them, which cannot be split.
 */
static Box interior_of(const Slab *slab) {
    const Partition *partition = &slab->partition;
    int member = slab->member, axis = partition->axis;
    Box interior = slab->own;
    interior.lo[axis] += partition_halo(partition, member, SIDE_LOW);
    interior.hi[axis] -= partition_halo(partition, member, SIDE_HIGH);
    if (box_is_empty(interior) || partition_seam_meets_pml(partition, member, SIDE_LOW) ||
        partition_seam_meets_pml(partition, member, SIDE_HIGH))
        return box_with(interior, axis, slab->own.hi[axis], slab->own.hi[axis]);
    return interior;
}

/* Adds to `live` what the pass set in this slab. Only the rim outside `live` is looked at. */
static Status track(Stepper *stepper, Pass pass, Error *error) {
    const Slab *slab = stepper->wave->slab;
    Quiet *quiet = &stepper->quiet;
    Box box = box_intersect(quiet->active, slab->own);
    if (!quiet->is_tracking || box_contains(quiet->live, box))
        return STATUS_OK;
    int fields[2] = {newest_field(pass), pass.middle};
    Scan scan;
    TRY(slab->backend->operators.scan(stepper->wave, fields, pass.steps, box, quiet->live, &scan,
                                      error));
    quiet->live = box_join(quiet->live, scan.nonzero);
    return STATUS_OK;
}

static Status meet(Stepper *stepper, Pass pass, const Exchange *exchange, Error *error) {
    Member *member = stepper->member;
    TRY(halo_carry(stepper->halo, exchange, error));
    TRY(track(stepper, pass, error));
    int parity = member_parity(member);
    member->slot->live[parity] = stepper->quiet.live;
    member_spend(member, SPENT_HALO);
    member_meet(member);
    gather_live(stepper, parity);
    TRY(halo_finish(stepper->halo, exchange, error));
    member_spend(member, SPENT_COMPUTE);
    return STATUS_OK;
}

static Status advance_with_team(Stepper *stepper, Pass pass, Box box, Error *error) {
    const Slab *slab = stepper->wave->slab;
    const Backend *backend = slab->backend;
    Member *member = stepper->member;
    int axis = slab->partition.axis;
    Box interior = interior_of(slab);
    Box edges[SIDES] = {box_cut(box, axis, 0, interior.lo[axis]),
                        box_cut(box, axis, interior.hi[axis], slab->own.hi[axis])};
    Exchange exchange = {newest_field(pass), pass.steps == 2 ? pass.middle : NO_FIELD,
                         stepper->quiet.active, pass.step};

    backend->device.mark("edges");
    backend->device.follow(STREAM_EDGE, STREAM_MAIN);
    for (int side = 0; side < SIDES; side++) {
        advance_box(stepper, STREAM_EDGE, pass, edges[side]);
        member_spend(member, SPENT_HALO);
        halo_start(stepper->halo, &exchange, side);
        member_spend(member, SPENT_COMPUTE);
    }
    /* Tiles of two steps hold a GPU for long, and would keep the edges waiting whatever their
     * priority. The interior then overlaps the copies alone. */
    if (pass.steps == 2) {
        make_middle_on_ghosts(stepper, pass);
        backend->device.follow(STREAM_MAIN, STREAM_EDGE);
    }
    backend->device.mark(NULL);

    backend->device.mark("interior");
    advance_box(stepper, STREAM_MAIN, pass, box_intersect(box, interior));
    backend->device.mark(NULL);

    backend->device.mark("barrier");
    Status status = meet(stepper, pass, &exchange, error);
    backend->device.mark(NULL);
    return status;
}

static void count_cells(const Stepper *stepper, Box box, int steps) {
    atomic_fetch_add(&stepper->member->slot->cells_updated, box_cells(box) * steps);
}

/* The planes whose corrections on both sides of `level` can be made together. Nothing may read
 * them in between, as a neighbour, a `set` source or the search for quiet cells would. */
static Box planes_to_fuse(const Stepper *stepper, int64_t level, bool goes_on) {
    const Slab *slab = stepper->wave->slab;
    bool has_corrections = slab->medium.absorber_count > 0 || domain_has_q(&slab->partition.domain);
    bool can = goes_on && level % 2 == 0 && has_corrections &&
               stepper->wave->points.sources.mode == SOURCE_ADD && !stepper->quiet.is_tracking;
    return can && !wavefield_steps_in_place(stepper->wave) ? interior_of(slab) : (Box){{0}, {0}};
}

/* Chooses the planes to fuse after `pass`. When no field can stand in for the level before any
 * longer, that is copied to its own array. */
static void choose_fusion(Stepper *stepper, Pass pass, bool goes_on) {
    const Wavefield *wave = stepper->wave;
    Box planes = stepper->fused;
    bool stood_in = stepper->oldest != NO_FIELD;
    stepper->fused = planes_to_fuse(stepper, pass.step + pass.steps, goes_on);
    bool stands_in = domain_has_q(&wave->slab->partition.domain) && pass.steps == 2 &&
                     !box_is_empty(stepper->fused);
    stepper->oldest = stands_in ? pass.current : NO_FIELD;
    if (!stood_in || stands_in)
        return;
    wave->slab->backend->device.copy_rows(STREAM_MAIN, &wave->relaxation[LEVEL_BEFORE],
                                          &wave->fields[pass.current], planes);
}

static void correct_between(const Stepper *stepper) {
    const Slab *slab = stepper->wave->slab;
    if (domain_has_q(&slab->partition.domain))
        slab->backend->operators.attenuate_between(
            stepper->wave, stepper->oldest, stepper->previous, stepper->current, stepper->fused);
    else
        slab->backend->operators.absorb_between(stepper->wave, stepper->previous, stepper->current,
                                                stepper->fused);
}

/* Samples one field, and at the same time gives the other its sources on the fused planes. */
static void sample_with_sources(const Stepper *stepper, int field, int64_t row, int64_t step,
                                Target target) {
    const OperatorTable *operators = &stepper->wave->slab->backend->operators;
    if (box_is_empty(stepper->fused))
        operators->sample(stepper->wave, STREAM_MAIN, field, row);
    else
        operators->inject_and_sample(stepper->wave, step, target, stepper->fused, field, row);
}

void pass_finish(Stepper *stepper, int64_t row) {
    if (!box_is_empty(stepper->fused))
        correct_between(stepper);
    if (stepper->halo)
        halo_await(stepper->halo);
    sample_with_sources(stepper, stepper->current, row, stepper->step,
                        (Target){stepper->previous, -1});
}

static Status take_in_place(Stepper *stepper, int64_t row, Error *error) {
    const Slab *slab = stepper->wave->slab;
    int previous = stepper->previous, current = stepper->current;
    Pass pass = {stepper->step, 2, previous, current, previous, current};
    quiet_widen(&stepper->quiet, pass.steps);
    Box box = box_intersect(stepper->quiet.active, slab->own);
    slab->backend->operators.take_two_steps(stepper->wave, pass, box);
    slab->backend->operators.sample(stepper->wave, STREAM_MAIN, pass.middle, row);
    stepper->step += pass.steps;
    count_cells(stepper, box, pass.steps);
    return track(stepper, pass, error);
}

Status pass_take(Stepper *stepper, int steps, bool goes_on, int64_t row, Error *error) {
    const Slab *slab = stepper->wave->slab;
    if (steps == 2 && wavefield_steps_in_place(stepper->wave))
        return take_in_place(stepper, row, error);
    /* Fields 0 and 1 are a pair, and so are 2 and 3. Two steps go from one pair to the other. */
    Pass pass = {stepper->step,         steps,
                 stepper->previous,     stepper->current,
                 stepper->previous ^ 2, stepper->current ^ 2};
    bool keeps_ghosts = stepper->halo && slab->partition.steps_per_pass == 2;
    quiet_widen(&stepper->quiet, steps);
    Box box = box_intersect(stepper->quiet.active, slab->own);

    if (keeps_ghosts && steps == 1) {
        /* A single step overwrites a field whose ghosts were read since the last barrier. */
        follow_on_ghosts(stepper, pass.current);
        TRY(member_drain(stepper->member, STREAM_MAIN, error));
        member_barrier(stepper->member);
    }
    if (pass.step % 2 == 0)
        correct_before(stepper,
                       steps == 2 ? box_intersect(stepper->quiet.active, slab_reach(slab)) : box);
    choose_fusion(stepper, pass, goes_on);
    if (stepper->halo) {
        TRY(advance_with_team(stepper, pass, box, error));
    } else {
        advance_box(stepper, STREAM_MAIN, pass, box);
        TRY(track(stepper, pass, error));
    }
    if (keeps_ghosts && steps == 2)
        follow_on_ghosts(stepper, pass.middle);
    if (steps == 2)
        sample_with_sources(stepper, pass.middle, row, pass.step + 1, (Target){pass.last, 1});

    stepper->step += steps;
    stepper->previous = steps == 2 ? pass.middle : pass.current;
    stepper->current = newest_field(pass);
    count_cells(stepper, box, steps);
    return STATUS_OK;
}

void pass_run_resident(Stepper *stepper, int steps, int64_t row) {
    const Slab *slab = stepper->wave->slab;
    Pass pass = {stepper->step, steps, stepper->previous, stepper->current, NO_FIELD, NO_FIELD};
    slab->backend->operators.run_resident(stepper->wave, pass, row);
    stepper->step += steps;
    if (steps % 2 == 1) {
        stepper->previous = pass.current;
        stepper->current = pass.previous;
    }
    count_cells(stepper, slab->own, steps);
}
