#include "proto/partition.h"

#include <stddef.h>

enum { TWO_STEP_MAX_ORDER = 8 };

/* Each chunk costs a barrier, which should be short beside its copy. */
enum { LEAST_CHUNK_CELLS = 1 << 20, MOST_CHUNKS = 4 };

static int64_t first_plane(const Partition *partition, int member) {
    if (partition->first_planes[1] > 0 && member > 0 && member < partition->members)
        return partition->first_planes[member];
    return partition_planes(partition) * member / partition->members;
}

Box partition_slab(const Partition *partition, int member) {
    return box_with(domain_box(&partition->domain), partition->axis, first_plane(partition, member),
                    first_plane(partition, member + 1));
}

int partition_owner(const Partition *partition, int64_t plane) {
    int64_t planes = partition_planes(partition);
    if (partition->first_planes[1] <= 0)
        return (int)(((plane + 1) * partition->members - 1) / planes);
    int member = partition->members - 1;
    while (member > 0 && partition->first_planes[member] > plane)
        member--;
    return member;
}

static bool has_neighbour(const Partition *partition, int member, int side) {
    return side == SIDE_LOW ? member > 0 : member < partition->members - 1;
}

/* Two radii serve both a pass of two steps and a PML region, which differentiates twice. */
static int64_t halo_of_radii(const Partition *partition, int64_t radii) {
    return max_i64(radii * domain_radius(&partition->domain), partition->receiver_reach);
}

bool partition_seam_meets_pml(const Partition *partition, int member, int side) {
    if (!has_neighbour(partition, member, side))
        return false;
    int64_t seam = first_plane(partition, member + side), depth = halo_of_radii(partition, 2);
    PmlRegion regions[MAX_PML_REGIONS];
    int count = domain_pml_regions(&partition->domain, regions);
    for (int i = 0; i < count; i++)
        if (regions[i].axis == partition->axis &&
            !box_is_empty(box_cut(regions[i].box, partition->axis, seam - depth, seam + depth)))
            return true;
    return false;
}

int64_t partition_halo(const Partition *partition, int member, int side) {
    if (!has_neighbour(partition, member, side))
        return 0;
    bool in_region = partition_seam_meets_pml(partition, member, side);
    return halo_of_radii(partition, in_region ? 2 : partition->steps_per_pass);
}

int partition_halo_chunks(const Partition *partition) {
    Box halo = box_with(domain_box(&partition->domain), partition->axis, 0,
                        halo_of_radii(partition, partition->steps_per_pass));
    return (int)clamp_i64(box_cells(halo) / LEAST_CHUNK_CELLS, 1, MOST_CHUNKS);
}

Box partition_held(const Partition *partition, int member) {
    Box held = partition_slab(partition, member);
    held.lo[partition->axis] -= partition_halo(partition, member, SIDE_LOW);
    held.hi[partition->axis] += partition_halo(partition, member, SIDE_HIGH);
    return held;
}

static bool steps_in_place(const Partition *partition, LayoutRules rules) {
    return rules.steps_in_place && partition->members == 1;
}

int partition_fields(const Partition *partition, LayoutRules rules) {
    return steps_in_place(partition, rules) ? 2 : 2 * partition->steps_per_pass;
}

ArrayList partition_arrays(const Partition *partition, int member, LayoutRules rules,
                           ArrayGroup group) {
    return slab_arrays_list(&partition->domain, partition_slab(partition, member),
                            partition_held(partition, member), partition_fields(partition, rules),
                            rules, group);
}

int64_t partition_least_planes(const Partition *partition) {
    const Domain *domain = &partition->domain;
    bool keeps_clear = partition->axis == AXIS_Y && domain->layer_width > 0;
    return halo_of_radii(partition, 2) +
           (keeps_clear ? domain->layer_width + domain_radius(domain) : 0);
}

int partition_choose_axis(const Partition *partition, int64_t narrowest_y) {
    const int64_t *shape = partition->domain.window_shape;
    Partition trial = *partition;
    trial.domain.window_shape[AXIS_Y] = narrowest_y;
    trial.axis = AXIS_Y;
    bool has_room = partition_planes(&trial) >= trial.members * partition_least_planes(&trial);
    return trial.members > 1 && shape[AXIS_Y] > shape[AXIS_X] && has_room ? AXIS_Y : AXIS_X;
}

bool partition_axis_is_valid(const Partition *partition) {
    if (partition->axis != AXIS_Y)
        return partition->axis == AXIS_X;
    for (int member = 0; member < partition->members; member++)
        if (partition_seam_meets_pml(partition, member, SIDE_HIGH))
            return false;
    return partition->domain.dimensions == 3;
}

int64_t partition_unmet_halo(const Partition *partition) {
    int64_t unmet = 0;
    for (int member = 0; member < partition->members; member++)
        for (int side = 0; side < SIDES; side++) {
            int64_t halo = partition_halo(partition, member, side);
            if (halo > box_length(partition_slab(partition, member), partition->axis))
                unmet = max_i64(unmet, halo);
        }
    return unmet;
}

const char *partition_two_step_obstacle(const Partition *partition, const Device *device) {
    const Domain *domain = &partition->domain;
    if (domain->dimensions != 3)
        return "the grid is 2D";
    if (domain->order > TWO_STEP_MAX_ORDER)
        return "the order is above 8";
    if (!(device->kernels & ~device->traits.one_step_kernels))
        return "the GPU, or the code built for it, is older than sm_80";
    for (int member = 0; member < partition->members; member++)
        if (partition_seam_meets_pml(partition, member, SIDE_HIGH))
            return "a seam between slabs lies in or beside an absorbing layer";
    return NULL;
}

/* A pass of two steps recomputes a rim around each tile and slab, and saves only memory traffic:
 * it gains nothing on a thin slab, on a small one, or on a CPU with too few cores to
 * exhaust its memory's bandwidth. Steps in place recompute nothing, and gain with any number. */
bool partition_two_steps_pay(const Partition *partition, const Device *device) {
    if (partition->domain.order > 4 && device->cores < device->traits.two_step_least_cores &&
        !steps_in_place(partition, device->traits.layout))
        return false;
    Box slab = partition_slab(partition, 0);
    int64_t least_planes = partition->members > 1 ? 96 : 0;
    return box_cells(slab) >= device->traits.two_step_least_cells &&
           box_length(slab, partition->axis) >= least_planes && box_length(slab, AXIS_X) >= 48 &&
           box_length(slab, AXIS_Y) >= 24 && box_length(slab, AXIS_Z) >= 32;
}

int64_t partition_bytes(const Partition *partition, int member, const Device *device,
                        int64_t receivers) {
    /* A receiver has its taps and two rows of traces. */
    double bytes = 256 * (double)receivers + (double)device->traits.overhead_bytes;
    for (ArrayGroup group = GROUP_WAVEFIELD; group <= GROUP_MEDIUM; group++)
        bytes +=
            4 * (double)partition_arrays(partition, member, device->traits.layout, group).floats;
    return bytes < 1e17 ? (int64_t)bytes : (int64_t)1e17;
}
