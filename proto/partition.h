/* How a domain is cut along x or y among the members of a team. Both programs derive it alike. A
 * partition's planes are those across its axis. */
#ifndef ISOFD_PROTO_PARTITION_H
#define ISOFD_PROTO_PARTITION_H

#include "proto/slab_arrays.h"

enum { MAX_MEMBERS = 64 };
enum { LONG_JOB_STEPS = 3000 };
enum { SIDE_LOW, SIDE_HIGH, SIDES };

typedef struct {
    Domain domain;
    int32_t members;
    int32_t steps_per_pass; /* 1 or 2 */
    int32_t receiver_reach; /* half the widest sinc of a receiver, in planes; 0 with no receivers */
    int32_t kernel;         /* a KernelKind */
    /* The first plane of each member's slab. All 0 stands for slabs of equal thickness. */
    int32_t first_planes[MAX_MEMBERS];
    int32_t axis;        /* AXIS_X; or AXIS_Y, where no seam may meet a PML region across it */
    int32_t is_long_job; /* a trial of kernels would be a small part of it */
} Partition;

static inline int64_t partition_planes(const Partition *partition) {
    return domain_box(&partition->domain).hi[partition->axis];
}

/* The cells that one member updates. */
Box partition_slab(const Partition *partition, int member);

/* The member whose slab holds that plane of the domain. */
int partition_owner(const Partition *partition, int64_t plane);

/* How many of its neighbour's planes a member keeps on one side; 0 at the domain's ends. */
int64_t partition_halo(const Partition *partition, int member, int side);

/* In how many chunks a staged halo travels, so that one comes in while the next goes out. */
int partition_halo_chunks(const Partition *partition);

/* Its slab with those planes. */
Box partition_held(const Partition *partition, int member);

/* How many levels of the field a wavefield holds. */
int partition_fields(const Partition *partition, LayoutRules rules);

ArrayList partition_arrays(const Partition *partition, int member, LayoutRules rules,
                           ArrayGroup group);

/* Whether the seam on that side is so close to a PML region across it that the region needs its
 * halo. */
bool partition_seam_meets_pml(const Partition *partition, int member, int side);

/* Slabs of this many planes work wherever they lie. */
int64_t partition_least_planes(const Partition *partition);

/* The longer horizontal axis, which has the smaller planes to exchange. It is y only if there is
 * room for the slabs in a window of `narrowest_y` nodes. */
int partition_choose_axis(const Partition *partition, int64_t narrowest_y);

/* Whether its axis is one that it can be cut along, with its seams where they are. */
bool partition_axis_is_valid(const Partition *partition);

/* The deepest halo that is deeper than a slab which must supply it; 0 when the partition works. */
int64_t partition_unmet_halo(const Partition *partition);

/* Why two steps a pass cannot be taken on `device`, as a clause such as "the grid is 2D";
 * NULL when they can. Memory is not considered, nor `partition->steps_per_pass`. */
const char *partition_two_step_obstacle(const Partition *partition, const Device *device);

/* Whether the slabs are large enough for two steps a pass to be the faster way. */
bool partition_two_steps_pay(const Partition *partition, const Device *device);

/* An upper bound on the device memory of one member that owns at most `receivers`. */
int64_t partition_bytes(const Partition *partition, int member, const Device *device,
                        int64_t receivers);

#endif
