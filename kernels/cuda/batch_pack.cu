#include "kernels/cuda/batch_pack.cuh"

extern "C" {
#include "proto/pml_profile.h"
}

#include <algorithm>
#include <string.h>

namespace isofd {
namespace {

void pack_profiles(const Domain &domain, Packer &packer, PackedJob &packed) {
    int length = 0;
    for (int axis = 0; axis < AXES; axis++) {
        packed.profile_first[axis] = length;
        packed.high_layer[axis] = (int)domain_window(&domain).hi[axis] / 4 * 4;
        length += (int)round_up(packed.all.hi[axis], 4);
    }
    float *decay = packer.take<float>(2 * length);
    if (!decay)
        return;
    std::fill_n(decay, 2 * length, 0.0F);
    PmlRegion regions[MAX_PML_REGIONS];
    for (int i = 0, count = domain_pml_regions(&domain, regions); i < count; i++) {
        int axis = regions[i].axis;
        float *first = decay + packed.profile_first[axis] + regions[i].box.lo[axis];
        pml_profile_fill(&domain, regions[i], first, first + length);
    }
    packed.decay = packer.on_device(decay);
    packed.gain = packed.decay + length;
}

const LayerProfiles *pack_layer_profiles(const PackedJob &job, Packer &packer) {
    LayerProfiles *profiles = packer.take<LayerProfiles>(1);
    for (int i = 0; profiles && i < 4 * 4 * LAYER_PROFILE_QUADS; i++) {
        int layer = i / (4 * LAYER_PROFILE_QUADS), axis = layer < 2 ? AXIS_X : AXIS_Z;
        int cell = layer % 2 * job.high_layer[axis] + i % (4 * LAYER_PROFILE_QUADS);
        int index = job.profile_first[axis] + cell;
        bool is_there = cell < job.all.hi[axis];
        profiles->quads[i / 4].decay.cell[i % 4] = is_there ? packer.on_host(job.decay)[index] : 0;
        profiles->quads[i / 4].gain.cell[i % 4] = is_there ? packer.on_host(job.gain)[index] : 0;
    }
    return packer.on_device(profiles);
}

/* Packs one array of every medium, with rows padded to whole quads. */
View pack_media(const BatchJob &job, const float *BatchMedium::*array, const CellRange &all,
                Packer &packer) {
    int nz = all.hi[AXIS_Z], row = 4 * all.row_quads();
    float *first = packer.take<float>(job.medium_count * 4 * all.quads()), *to = first;
    int64_t rows = (int64_t)all.hi[AXIS_X] * all.hi[AXIS_Y];
    for (int64_t medium = 0; first && medium < job.medium_count; medium++)
        for (int64_t i = 0; i < rows; i++, to += row) {
            memset(to + row - 4, 0, sizeof(Quad));
            memcpy(to, job.media[medium].*array + i * nz, nz * sizeof(float));
        }
    return {packer.on_device(first), (int64_t)row * all.hi[AXIS_Y], row};
}

/* Joins the shots' sources into one list, or with NULL arrays counts what that needs. */
struct SourceList {
    const float *first_column; /* of wavelets that are on the device */
    SourceCell *cells;
    SourceTerm *terms;
    float *wavelets;
    int64_t cell_count, term_count, wavelet_count;
    Box box;
    const float *last_wavelets; /* of the shot before, which start at `last_first` here */
    int64_t last_first;

    void add(const Sources &sources, int64_t samples) {
        if (sources.wavelets != last_wavelets) {
            last_wavelets = sources.wavelets;
            last_first = wavelet_count;
        }
        if (sources.columns)
            last_first = sources.wavelets - first_column;
        int64_t copied = wavelet_count;
        for (int64_t i = 0; i < sources.cell_count; i++)
            add_cell(sources.cells[i], sources.terms);
        if (wavelets && wavelet_count > copied)
            std::copy_n(sources.wavelets + (copied - last_first) * samples,
                        (wavelet_count - copied) * samples, wavelets + copied * samples);
    }

    void add_cell(SourceCell cell, const SourceTerm *own_terms) {
        for (int i = 0; i < cell.term_count; i++) {
            SourceTerm term = own_terms[cell.first_term + i];
            term.source += (int32_t)last_first;
            if (!first_column)
                wavelet_count = max_i64(wavelet_count, term.source + 1);
            if (terms)
                terms[term_count + i] = term;
        }
        cell.first_term = (int32_t)term_count;
        if (cells)
            cells[cell_count] = cell;
        box = box_join(box, box_of_cell(cell.at[AXIS_X], cell.at[AXIS_Y], cell.at[AXIS_Z]));
        term_count += cell.term_count;
        cell_count++;
    }
};

void pack_sources(const BatchJob &job, Packer &packer, PackedJob &packed) {
    int64_t samples = job.steps + 1;
    const Sources &first = job.shots[0].sources;
    SourceList counted = {first.columns ? first.wavelets : nullptr}, list = counted;
    for (int64_t shot = 0; shot < job.shot_count; shot++)
        counted.add(job.shots[shot].sources, samples);
    list.cells = packer.take<SourceCell>(counted.cell_count);
    list.terms = packer.take<SourceTerm>(counted.term_count);
    /* Steps come in pairs, so the table of values may go two samples too far. None is used. */
    list.wavelets = packer.take<float>(counted.wavelet_count * samples + 2);
    for (int64_t shot = 0; packer.host && shot < job.shot_count; shot++)
        list.add(job.shots[shot].sources, samples);
    packed.term_count = counted.term_count;
    packed.sources = {first.mode,
                      counted.cell_count,
                      packer.on_device(list.cells),
                      packer.on_device(list.terms),
                      first.columns ? first.wavelets : packer.on_device(list.wavelets),
                      samples,
                      counted.box,
                      first.columns};
}

bool takes_one_node(const Taps &taps) {
    for (int axis = 0; axis < AXES; axis++)
        if (taps.count[axis] != 1 || taps.weight[axis][0] != 1)
            return false;
    return true;
}

bool shares_receivers(const BatchJob &job, int64_t shot) {
    const BatchShot *own = &job.shots[shot];
    return shot > 0 && own->receivers == own[-1].receivers &&
           own->receiver_count == own[-1].receiver_count;
}

void pack_receivers(const BatchShot &shot, Packer &packer, PackedShot &packed) {
    int count = (int)shot.receiver_count;
    Taps *taps = packer.take<Taps>(count);
    ReceiverPlace *places = packer.take<ReceiverPlace>(count);
    if (!packer.host)
        return;
    std::copy_n(shot.receivers, count, taps);
    for (int i = 0; i < count; i++)
        places[i] = {(int)taps_home_plane(&taps[i], AXIS_X), taps[i].first[AXIS_Z], i};
    ReceiverPlace *others = std::stable_partition(
        places, places + count, [&](ReceiverPlace one) { return takes_one_node(taps[one.index]); });
    auto by_plane = [](ReceiverPlace a, ReceiverPlace b) { return a.x < b.x; };
    std::stable_sort(places, others, by_plane);
    std::stable_sort(others, places + count, by_plane);
    packed.receivers = {count, packer.on_device(taps)};
    packed.places = packer.on_device(places);
    packed.nodes = (int)(others - places);
}

void pack_shots(const BatchJob &job, Packer &packer, PackedJob &packed) {
    PackedShot *shots = packer.take<PackedShot>(job.shot_count), next = {};
    for (int64_t i = 0; i < job.shot_count; i++) {
        const BatchShot &shot = job.shots[i];
        if (!shares_receivers(job, i))
            pack_receivers(shot, packer, next);
        packed.most_receivers = max_i64(packed.most_receivers, shot.receiver_count);
        if (!shots)
            continue;
        next.medium = shot.medium * 4 * packed.all.quads();
        next.first_cell += next.cell_count;
        next.cell_count = (int)shot.sources.cell_count;
        next.receivers.block = shot.samples;
        next.snapshots = reinterpret_cast<float *>(shot.snapshots);
        next.strength = shot.strength;
        shots[i] = next;
    }
    packed.shots = packer.on_device(shots);
}

} // namespace

int receiver_reach(const BatchJob &job) {
    int reach = 0;
    for (int64_t shot = 0; shot < job.shot_count; shot++)
        for (int64_t i = 0; !shares_receivers(job, shot) && i < job.shots[shot].receiver_count; i++)
            reach = max(reach, job.shots[shot].receivers[i].count[AXIS_X] / 2);
    return reach;
}

PackedJob pack_job(const Domain &domain, const BatchJob &job, Packer &packer) {
    PackedJob packed = {};
    packed.all = range_of(domain_box(&domain));
    packed.surface_offset = domain.free_surface ? 0 : NO_SURFACE;
    packed.steps = (int)job.steps;
    packed.weights = slab_weights(&domain);
    packed.snapshots = {range_of(job.layout.box), job.layout.bytes / (int64_t)sizeof(float),
                        (int)job.snapshot_interval,
                        (int)(job.snapshot_interval * job.snapshot_count)};
    for (int check = 0; check < BATCH_CHECKS; check++)
        packed.check_levels[check] = (int)batch_check_level(job.steps, check);
    packed.check_levels[BATCH_CHECKS] = INT32_MAX;
    BatchCheck *checks = packer.take<BatchCheck>(job.shot_count * BATCH_CHECKS);
    if (checks)
        std::fill_n(checks, job.shot_count * BATCH_CHECKS, BatchCheck{0, BATCH_NO_CELL});
    packed.checks = packer.on_device(checks);

    pack_profiles(domain, packer, packed);
    packed.speed = pack_media(job, &BatchMedium::speed, packed.all, packer);
    if (domain_has_q(&domain))
        packed.inverse_q = pack_media(job, &BatchMedium::inverse_q, packed.all, packer);
    if (domain.has_density) {
        packed.centre = pack_media(job, &BatchMedium::centre, packed.all, packer);
        packed.root_density = pack_media(job, &BatchMedium::root_density, packed.all, packer);
    }
    pack_sources(job, packer, packed);
    pack_shots(job, packer, packed);
    return packed;
}

StripLists pack_strips(const Domain &domain, const StripPlan &plan, const PackedJob &job,
                       Packer &packer) {
    int *first_planes = packer.take<int>(plan.strips + 1);
    int warps = plan.threads / 32;
    LayerSegment *segments = packer.take<LayerSegment>(plan.strips * warps);
    for (int strip = 0; packer.host && strip < plan.strips; strip++) {
        first_planes[strip] = strips_first_plane(&domain, &plan, strip);
        first_planes[strip + 1] = strips_first_plane(&domain, &plan, strip + 1);
        strips_list_segments(&domain, &plan, strip, segments + strip * warps);
    }
    return {packer.on_device(first_planes), packer.on_device(segments),
            pack_layer_profiles(job, packer)};
}

} // namespace isofd
