/* The CUDA back end's tables, and the choice of kernels. */
#include "kernels/cuda/view.cuh"

namespace isofd {
namespace {

Status open_device(int index, int, Device *device, Error *error) {
    TRY(report(describe(index, &runtime.properties, device), "opening the device", error));
    TRY(report(start_context(device), "opening the device", error));
    if (runtime.scratch && runtime.index == index)
        return STATUS_OK;
    runtime.index = index;
    int least = 0, greatest = 0;
    note(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    note(cudaStreamCreateWithPriority(&runtime.streams[STREAM_MAIN], cudaStreamNonBlocking, least));
    note(cudaStreamCreateWithPriority(&runtime.streams[STREAM_EDGE], cudaStreamNonBlocking,
                                      greatest));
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

Status prepare(Slab *slab, const Wavefield *, Error *error) {
    const Partition &partition = slab->partition;
    bool is_flat = partition.domain.dimensions == 2, is_double = partition.steps_per_pass == 2;
    if (partition.kernel > KERNEL_HOPPER ||
        ((partition.kernel == KERNEL_HOPPER || is_double) && !uses_hopper(slab)))
        return error_set(error, STATUS_WORKER, "%.95s cannot run the kernels that were asked for",
                         runtime.properties.name);
    int64_t most_cells = is_flat ? MOST_RESIDENT_CELLS_2D : MOST_RESIDENT_CELLS_3D;
    slab->runs_resident = partition.kernel == KERNEL_AUTO && partition.members == 1 && !is_double &&
                          runtime.properties.cooperativeLaunch &&
                          box_cells(slab->own) <= most_cells;
    snprintf(slab->kernel_name, sizeof slab->kernel_name, "%s",
             slab->runs_resident ? "resident, many steps a launch, no skipping"
             : is_flat           ? "2D, one step a pass"
             : is_double         ? "hopper, two steps a pass"
             : uses_hopper(slab) ? "hopper, one step a pass"
                                 : "portable, one step a pass");
    return STATUS_OK;
}

void unprepare(Slab *) {
}

void advance(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    if (box_is_empty(box))
        return;
    if (wave->slab->partition.domain.dimensions == 2)
        return advance_flat(wave, stream, pass, box);
#if ISOFD_HOPPER
    if (uses_hopper(wave->slab))
        return (pass.steps == 2 ? advance_hopper_twice : advance_hopper)(wave, stream, pass, box);
#endif
    advance_portable(wave, stream, pass, box);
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
                  .scan = isofd::scan,
                  .run_resident = isofd::run_resident,
                  .triad = isofd::triad},
    .batches = &cuda_batch_operators,
    .resampler = &cuda_resampler_operators,
    .imaging = &cuda_imaging_operators,
};
