#include "coordinator/plan/speed.h"

#include <math.h>

/* From an H100: 3.35 TB/s give one step a pass 170 GPt/s, and its 132 multiprocessors reach 260
 * when memory is not the limit. A lone worker's step takes 5 us at the least. */
static const double BYTES_AN_UPDATE = 20, UPDATES_A_MULTIPROCESSOR = 2e9, LEAST_STEP_S = 5e-6;

/* Assumed: what a team pays at each step to launch, drain and meet. */
static const double MEETING_S = 50e-6;

/* From an H100: what each seam adds to a slab's work, in radii of planes. An edge has a lead-in and
 * corrections of its own, and the ghost planes are stepped too. */
static const double SEAM_RADII = 5;

/* Assumed: NVLink has grown with the cards' memory, at about this share of its bandwidth. */
static const double NVLINK_SHARE = 1.0 / 16;

/* For what a driver does not tell. */
static const double USUAL_MEMORY_BYTES_S = 500e9, USUAL_PCIE_BYTES_S = 12e9;

static double memory_bytes_s(const Device *gpu) {
    return gpu->memory_bytes_s > 0 ? (double)gpu->memory_bytes_s : USUAL_MEMORY_BYTES_S;
}

static double pcie_bytes_s(const Device *gpu) {
    return gpu->pcie_bytes_s > 0 ? (double)gpu->pcie_bytes_s : USUAL_PCIE_BYTES_S;
}

double speed_of_gpu(const Device *gpu) {
    double speed = memory_bytes_s(gpu) / BYTES_AN_UPDATE;
    if (gpu->multiprocessors > 0)
        speed = fmin(speed, gpu->multiprocessors * UPDATES_A_MULTIPROCESSOR);
    return gpu->is_busy ? speed / 2 : speed;
}

double speed_of_member(const Machine *machine, const TeamPlan *team, int member) {
    return speed_of_gpu(machine_device(machine, team->devices[member])) /
           teams_members_beside(team, member);
}

LinkSpeed speed_of_link(const Device *from, const Device *to, HaloKind halo) {
    bool is_direct = halo != HALO_STAGED && (from == to || (from->peers >> to->index & 1));
    if (is_direct && (from == to || (from->nvlinks >> to->index & 1)))
        return (LinkSpeed){memory_bytes_s(from) * NVLINK_SHARE, false};
    return (LinkSpeed){fmin(pcie_bytes_s(from), pcie_bytes_s(to)), !is_direct};
}

/* Halos leave while the interior is computed. Staged ones are fetched a chunk behind. */
static double member_step_s(const Machine *machine, const TeamPlan *team,
                            const Partition *partition, HaloKind halo, int member) {
    Box slab = partition_slab(partition, member);
    double plane_cells = (double)box_cells(box_with(slab, partition->axis, 0, 1));
    double plane_s = plane_cells / speed_of_member(machine, team, member);
    double work_s = (double)box_length(slab, partition->axis) * plane_s, edges_s = 0, out_s = 0,
           in_s = 0;
    for (int side = 0; side < SIDES; side++) {
        double planes = (double)partition_halo(partition, member, side);
        if (planes == 0)
            continue;
        int neighbour = side == SIDE_LOW ? member - 1 : member + 1;
        LinkSpeed link = speed_of_link(machine_device(machine, team->devices[member]),
                                       machine_device(machine, team->devices[neighbour]), halo);
        double copy_s = planes * plane_cells * sizeof(float) / link.bytes_s;
        work_s += SEAM_RADII * domain_radius(&partition->domain) * plane_s;
        edges_s += planes * plane_s;
        out_s += copy_s;
        in_s += link.is_staged ? copy_s / partition_halo_chunks(partition) : 0;
    }
    return fmax(work_s, edges_s + out_s + in_s);
}

double speed_step_s(const Machine *machine, const TeamPlan *team, const Partition *partition,
                    HaloKind halo) {
    double slowest_s = 0;
    for (int member = 0; member < team->members; member++)
        slowest_s = fmax(slowest_s, member_step_s(machine, team, partition, halo, member));
    return slowest_s + (team->members > 1 ? MEETING_S : LEAST_STEP_S);
}

double speed_survey_s(const double *shot_s, int teams, int64_t shots) {
    double shots_a_second = 0, free_s[MAX_MEMBERS] = {0}, end_s = 0;
    for (int i = 0; i < teams; i++)
        shots_a_second += 1 / shot_s[i];
    /* No team runs out of shots before this, so only the last few need handing out one by one. */
    double busy_s = (double)max_i64(shots - teams, 0) / shots_a_second;
    for (int i = 0; i < teams; i++) {
        double begun = ceil(busy_s / shot_s[i]);
        free_s[i] = begun * shot_s[i];
        end_s = fmax(end_s, free_s[i]);
        shots -= (int64_t)begun;
    }
    for (; shots > 0; shots--) {
        int next = 0;
        for (int i = 1; i < teams; i++)
            next = free_s[i] < free_s[next] ? i : next;
        free_s[next] += shot_s[next];
        end_s = fmax(end_s, free_s[next]);
    }
    return end_s;
}
