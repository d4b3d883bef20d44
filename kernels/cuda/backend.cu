/* The CUDA back end's tables, and the choice of kernels. */
#include "kernels/cuda/view.cuh"

extern "C" {
#include "kernels/trial.h"
}

#include <new>
#include <string.h>

namespace isofd {
namespace {

Status open_device(int index, int, Device *device, Error *error) {
    TRY(report(describe(index, &runtime.properties, device), "opening the device", error));
    TRY(report(start_context(device), "opening the device", error));
    if (runtime.scratch && runtime.index == index)
        return STATUS_OK;
    runtime.index = index;
    runtime.code_version = code_version_for(runtime.properties);
    int least = 0, greatest = 0;
    note(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    for (int stream = 0; stream < STREAMS; stream++)
        note(cudaStreamCreateWithPriority(&runtime.streams[stream], cudaStreamNonBlocking,
                                          stream == STREAM_MAIN ? least : greatest));
    note(cudaEventCreateWithFlags(&runtime.handover, cudaEventDisableTiming));
    note(cudaMalloc(&runtime.scratch, SCRATCH_FLOATS * sizeof(float)));
    note(cudaMalloc(&runtime.marks, MARK_WORDS * sizeof(unsigned)));
    zero(STREAM_MAIN, runtime.marks, MARK_WORDS * sizeof(unsigned));
    TRY(report(cudaSuccess, "setting up the device", error));
    /* Where the page cannot be pinned it is only slower, and the caller's own buffers will tell. */
    alignas(4096) static char page[4096];
    Error unpinned;
    runtime.host_scratch = page;
    (void)!lock_host(page, sizeof page, &unpinned);
    return STATUS_OK;
}

/* Up to these sizes a step in the resident kernel is quicker than its separate launches. */
constexpr int64_t MOST_RESIDENT_CELLS_2D = 3000000, MOST_RESIDENT_CELLS_3D = 1000000;

bool uses_hopper(const Slab *slab) {
    return ISOFD_HOPPER && runtime.properties.major == 9 &&
           slab->partition.kernel != KERNEL_PORTABLE;
}

void add_one_step_kernels(const Slab *slab, Candidates &list) {
    const char *format = "%s, one step a pass";
    if (slab->partition.domain.dimensions == 2)
        return list.add(advance_flat, format, "2D");
#if ISOFD_HOPPER
    if (uses_hopper(slab))
        list.add(advance_hopper, format, "hopper");
#endif
    if (slab->partition.kernel != KERNEL_HOPPER)
        list.add(advance_portable, format, "portable");
}

/* A slab made for two steps a pass also takes single ones. */
struct Prepared {
    Candidates for_steps[2];
};

const Candidates &candidates_of(const Slab *slab, int steps) {
    return static_cast<const Prepared *>(slab->prepared)->for_steps[steps - 1];
}

/* A survey's windows may differ from shot to shot, so a winner holds for later slabs too. */
Status choose_candidate(Slab *slab, const Wavefield *scratch, Error *error) {
    static Candidates tried;
    static int winner;
    const Candidates &list = candidates_of(slab, slab->partition.steps_per_pass);
    bool is_timed = slab->partition.is_long_job && list.count > 1;
    slab->candidate_count = list.count;
    if (is_timed && memcmp(&list, &tried, sizeof list) != 0) {
        TRY(trial_choose(slab, scratch, error));
        memcpy(&tried, &list, sizeof list);
        winner = slab->candidate;
    }
    slab->candidate = is_timed ? winner : 0;
    snprintf(slab->kernel_name, sizeof slab->kernel_name,
             is_timed ? "%s, the fastest of %d timed" : "%s", list.items[slab->candidate].name,
             list.count);
    return STATUS_OK;
}

void unprepare(Slab *slab) {
    delete static_cast<Prepared *>(slab->prepared);
    slab->prepared = nullptr;
    slab->candidate = 0;
}

Status prepare(Slab *slab, const Wavefield *scratch, Error *error) {
    const Partition &partition = slab->partition;
    bool is_flat = partition.domain.dimensions == 2, is_double = partition.steps_per_pass == 2;
    unprepare(slab);
    auto *prepared = new (std::nothrow) Prepared();
    if (!(slab->prepared = prepared))
        return error_set(error, STATUS_WORKER, "no memory for a slab's kernels");
    add_one_step_kernels(slab, prepared->for_steps[0]);
#if ISOFD_HOPPER
    if (!is_flat && uses_hopper(slab))
        add_hopper_two_step_kernel(slab, prepared->for_steps[1]);
#endif
    if (!is_flat && runtime.code_version >= 80 && partition.kernel != KERNEL_HOPPER)
        add_two_step_kernels(slab, prepared->for_steps[1]);
    if (partition.kernel > KERNEL_HOPPER ||
        (partition.kernel == KERNEL_HOPPER && !uses_hopper(slab)) ||
        candidates_of(slab, partition.steps_per_pass).count == 0)
        return error_set(error, STATUS_WORKER, "%.95s cannot run the kernels that were asked for",
                         runtime.properties.name);
    int64_t most_cells = is_flat ? MOST_RESIDENT_CELLS_2D : MOST_RESIDENT_CELLS_3D;
    slab->runs_resident = partition.kernel == KERNEL_AUTO && partition.members == 1 && !is_double &&
                          runtime.properties.cooperativeLaunch &&
                          box_cells(slab->own) <= most_cells;
    if (!slab->runs_resident)
        return choose_candidate(slab, scratch, error);
    snprintf(slab->kernel_name, sizeof slab->kernel_name,
             "resident, many steps a launch, no skipping");
    return STATUS_OK;
}

void advance(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    const Slab *slab = wave->slab;
    int chosen = pass.steps == slab->partition.steps_per_pass ? slab->candidate : 0;
    if (!box_is_empty(box))
        candidates_of(slab, pass.steps).items[chosen].advance(wave, stream, pass, box);
}

__global__ void triad_quads(const float *a, const float *speed, float *b, int64_t floats) {
    int64_t i = 4 * thread_index();
    if (i < floats)
        store(b + i, fused(load(a + i), load(speed + i), -load(b + i)));
}

void triad(const Wavefield *wave, int a, int b) {
    const Slab *slab = wave->slab;
    constexpr int THREADS = 256;
    int64_t floats = box_length(slab->held, AXIS_X) * slab->medium.speed.plane;
    triad_quads<<<blocks_for(floats / 4, THREADS), THREADS, 0, runtime.streams[STREAM_MAIN]>>>(
        wave->fields[a].data, slab->medium.speed.data, wave->fields[b].data, floats);
}

void crash() {
    triad_quads<<<1, 1, 0, runtime.streams[STREAM_MAIN]>>>(nullptr, nullptr, nullptr, 4);
}

} // namespace
} // namespace isofd

const Backend cuda_backend = {
    .traits = &isofd::traits,
    .device = {.open = isofd::open_device,
               .allocate = isofd::allocate,
               .release = isofd::release,
               .export_block = isofd::export_block,
               .import_block = isofd::import_block,
               .close_import = isofd::close_import,
               .lock_host = isofd::lock_host,
               .unlock_host = isofd::unlock_host,
               .copy = isofd::copy,
               .copy_rows = isofd::copy_rows,
               .zero = isofd::zero,
               .write = isofd::write_box,
               .read = isofd::read_box,
               .follow = isofd::follow,
               .finish = isofd::finish,
               .crash = isofd::crash,
               .mark = isofd::mark},
    .operators = {.prepare = isofd::prepare,
                  .unprepare = isofd::unprepare,
                  .advance = isofd::advance,
                  .absorb = isofd::absorb,
                  .absorb_between = isofd::absorb_between,
                  .attenuate = isofd::attenuate,
                  .attenuate_between = isofd::attenuate_between,
                  .inject = isofd::inject,
                  .sample = isofd::sample,
                  .inject_and_sample = isofd::inject_and_sample,
                  .scan = isofd::scan,
                  .run_resident = isofd::run_resident,
                  .triad = isofd::triad},
    .batches = &cuda_batch_operators,
    .resampler = &cuda_resampler_operators,
    .imaging = &cuda_imaging_operators,
};
