/* isofd-bench-slab: what a team would gain over PCIe, measured with one GPU.
 *
 *     isofd-bench-slab [--cpu] [CASE]
 *
 * A lone worker does all that one slab of a team does in a pass. It sends its edges out to pinned
 * host memory, and takes each back in as the ghost planes of its other side. Its barriers never
 * wait, and no other card competes for the host. case.h says how a case is written. */
#include "tools/bench/case.h"
#include "worker/comm/link.h"
#include "worker/propagator/pass.h"

#include <string.h>
#include <sys/mman.h>

typedef struct {
    Member member;
    double step_s, copies_s; /* of a step: all of it, and its halos' copies with nothing else */
} SlabTrial;

static Status take_pass(void *context, int64_t *steps, Error *error) {
    Stepper *stepper = context;
    const Wavefield *wave = stepper->wave;
    int count = wave->slab->partition.steps_per_pass;
    TRY(pass_take(stepper, count, true, 0, error));
    pass_finish(stepper, 1);
    *steps += count;
    return STATUS_OK;
}

static Status time_passes(const Wavefield *wave, const BenchCase *job, Halo *halo, SlabTrial *trial,
                          Error *error) {
    Stepper stepper = {.member = &trial->member, .wave = wave, .halo = halo};
    TRY(pass_begin_run(&stepper, 0, wave->slab->own, false, error));
    TRY(bench_time(wave, take_pass, &stepper, &trial->step_s, error));
    return bench_check_field(wave, job, error);
}

/* Moves as many planes as a pass does, out and in at once, between spare places. */
static Status copy_halos(void *context, int64_t *steps, Error *error) {
    (void)error;
    const Halo *halo = context;
    const Slab *slab = halo->slab;
    const DeviceTable *device = &slab->backend->device;
    for (int side = 0; side < SIDES; side++) {
        const Link *link = &halo->links[side];
        int64_t bytes = link->depth * halo_plane_floats(halo->wave) * (int64_t)sizeof(float);
        float *staged = link->staging + 2L * side * link->stage_floats;
        device->copy(STREAM_OUT, staged, halo->wave->fields[0].data, bytes);
        device->copy(STREAM_IN, halo->wave->fields[1].data, staged + link->stage_floats, bytes);
    }
    device->follow(STREAM_MAIN, STREAM_OUT);
    device->follow(STREAM_MAIN, STREAM_IN);
    *steps += slab->partition.steps_per_pass;
    return STATUS_OK;
}

/* A middle slab is its own neighbour, and stays stable only if its ghost planes have the medium of
 * the edges that arrive there. */
static void wrap_medium(const Slab *slab, const Array *array, int64_t depth) {
    int axis = slab->partition.axis;
    for (int side = 0; array->data && side < SIDES; side++) {
        int64_t by = (side == SIDE_LOW ? -1 : 1) * box_length(slab->own, axis);
        Array moved = *array;
        moved.box = box_with(moved.box, axis, moved.box.lo[axis] + by, moved.box.hi[axis] + by);
        slab->backend->device.copy_rows(STREAM_MAIN, array, &moved,
                                        slab_ghosts(slab, side, 0, depth));
    }
}

static Status measure(const Wavefield *wave, const BenchCase *job, void *context, Error *error) {
    SlabTrial *trial = context;
    const Slab *slab = wave->slab;
    const Partition *partition = &slab->partition;
    if (partition->members == 1)
        return time_passes(wave, job, NULL, trial, error);
    Link link = {.stage_floats = link_stage_floats(wave)};
    size_t bytes = (size_t)link_staging_bytes(&link);
    link.staging = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (link.staging == MAP_FAILED)
        return error_set(error, STATUS_WORKER, "no host memory for the halos");
    Halo halo = {
        &trial->member, slab, wave, {link, link}, .chunks = partition_halo_chunks(partition)};
    for (int side = 0; side < SIDES; side++)
        halo.links[side].depth = partition_halo(partition, slab->member, side);
    int64_t depth = min_i64(halo.links[SIDE_LOW].depth, halo.links[SIDE_HIGH].depth);
    wrap_medium(slab, &slab->medium.speed, depth);
    wrap_medium(slab, &slab->medium.centre, depth);
    Status status = slab->backend->device.lock_host(link.staging, (int64_t)bytes, error);
    if (status == STATUS_OK)
        status = time_passes(wave, job, &halo, trial, error);
    if (status == STATUS_OK)
        status = bench_time(wave, copy_halos, &halo, &trial->copies_s, error);
    slab->backend->device.unlock_host(link.staging);
    munmap(link.staging, bytes);
    return status;
}

static Status time_teams(BenchCase job, SlabTrial *trial, Error *error) {
    static const struct {
        int members, member;
    } SLABS[] = {{1, 0}, {2, 0}, {4, 0}, {4, 1}, {8, 0}, {8, 3}};
    const int64_t *shape = job.partition.domain.window_shape;
    int axis = shape[AXIS_Y] > shape[AXIS_X] ? AXIS_Y : AXIS_X;
    printf("%s, cut along %c\n%-14s %10s %18s %9s %18s\n", job.text, axis_letter(axis), "slab",
           "ms a pass", "times its share", "speed-up", "ms of copies alone");
    double whole_s = 0;
    for (size_t i = 0; i < COUNT_OF(SLABS); i++) {
        int members = job.partition.members = SLABS[i].members;
        job.partition.axis = axis;
        if (bench_skips(&job, &trial->member.device))
            break;
        TRY(bench_with_slab(trial->member.backend, &job, SLABS[i].member, measure, trial, error));
        whole_s = members == 1 ? trial->step_s : whole_s;
        printf("%-6s of %-4d %10.3f %18.2f %9.2f %18.3f\n",
               members == 1           ? "whole"
               : SLABS[i].member == 0 ? "end"
                                      : "middle",
               members, 1e3 * job.partition.steps_per_pass * trial->step_s,
               members * trial->step_s / whole_s, whole_s / trial->step_s,
               1e3 * job.partition.steps_per_pass * trial->copies_s);
        fflush(stdout);
    }
    return STATUS_OK;
}

static Status run(bool wants_cpu, const char *text, Error *error) {
    SlabTrial trial = {0};
    Member *member = &trial.member;
    TRY(bench_open(wants_cpu, &member->backend, &member->device, error));
    const char *usual = member->backend == &cpu_backend ? "472x256x256,steps=2,layer=20"
                                                        : "984x984x984,steps=2,layer=20";
    BenchCase job;
    TRY(bench_read_case(text ? text : usual, &job, error));
    TRY(control_create(&(Launch){.members = 1}, &member->control, &member->control_fd, error));
    member->slot = member->control->slots;
    Status status = time_teams(job, &trial, error);
    control_destroy(member->control);
    return status;
}

int main(int count, char **words) {
    bool wants_cpu = count > 1 && strcmp(words[1], "--cpu") == 0;
    Error error;
    Status status = run(wants_cpu, words[1 + wants_cpu], &error);
    if (status != STATUS_OK)
        error_print(&error, stderr);
    return (int)status;
}
