#include "coordinator/plan/balance.h"

#include "coordinator/plan/speed.h"
#include "proto/imaging_layout.h"

#include <math.h>

/* Cards of one type differ this much in their clocks. */
static const double SAME_SPEED = 1.05;
enum { BISECTIONS = 60 };

/* With one snapshot. A reversed run has a source at each receiver, with a term for each tap. */
static int64_t imaging_bytes(const Workload *work, const Partition *partition, int member,
                             const Device *device) {
    enum { TERM_BYTES = 8, CELL_BYTES = 20 };
    ImagingHead least = work->imaging;
    if (least.task == TASK_FORWARD)
        return 0;
    least.storage = (SnapshotStorage){.device_snapshots = 1};
    int64_t width = 2 * (int64_t)partition->receiver_reach;
    int64_t terms = least.task == TASK_BORN ? 0 : work->receivers * width * width;
    terms *= partition->domain.dimensions == 3 ? width : 1;
    int64_t points = terms * TERM_BYTES +
                     min_i64(terms, box_cells(partition_held(partition, member))) * CELL_BYTES;
    return points * (device->index < 0 ? 2 : 1) + imaging_layout(&least, partition, member,
                                                                 device->traits.layout,
                                                                 work->receivers, work->samples)
                                                      .bytes;
}

double balance_member_bytes(const Workload *work, const Machine *machine, const TeamPlan *team,
                            const Partition *partition, int member) {
    const Device *device = machine_device(machine, team->devices[member]);
    return (double)(partition_bytes(partition, member, device, work->receivers) +
                    work->wavelet_bytes + imaging_bytes(work, partition, member, device) +
                    (device->index < 0 ? JOBS_HELD * teams_job_bytes(work) : 0));
}

static bool suits_equal_slabs(const Workload *work, const Machine *machine, const TeamPlan *team,
                              const Partition *equal) {
    double slowest = INFINITY, fastest = 0;
    for (int member = 0; member < team->members; member++) {
        if (balance_member_bytes(work, machine, team, equal, member) >
            (double)team->budget_bytes[member])
            return false;
        slowest = fmin(slowest, speed_of_member(machine, team, member));
        fastest = fmax(fastest, speed_of_member(machine, team, member));
    }
    return fastest <= SAME_SPEED * slowest;
}

/* The member is tried with its neighbours as thin as they can be on one side, where it holds the
 * most of an absorbing layer and has the deepest halos. */
static int64_t most_planes(const Workload *work, const Machine *machine, const TeamPlan *team,
                           Partition trial, int member) {
    int64_t planes = partition_planes(&trial), least = partition_least_planes(&trial);
    int64_t fits = least, too_many = planes - (team->members - 1) * least + 1;
    while (too_many - fits > 1) {
        int64_t middle = (fits + too_many) / 2;
        for (int i = 1; i < team->members; i++)
            trial.first_planes[i] = (int32_t)(i * least + (i > member ? middle - least : 0));
        if (member == team->members - 1)
            trial.first_planes[member] = (int32_t)(planes - middle);
        bool is_held = balance_member_bytes(work, machine, team, &trial, member) <=
                       (double)team->budget_bytes[member];
        *(is_held ? &fits : &too_many) = middle;
    }
    return fits;
}

typedef struct {
    double weight, least, most;
} Claim;

static double planes_at(Claim claim, double scale) {
    return fmin(fmax(claim.weight * scale, claim.least), claim.most);
}

/* Finds the scale at which the claims come to all the planes. */
static void cut(const Claim *claims, Partition *partition) {
    double planes = (double)partition_planes(partition), low = 0, high = 0;
    for (int i = 0; i < partition->members; i++)
        high = fmax(high, planes / claims[i].weight);
    for (int round = 0; round < BISECTIONS; round++) {
        double middle = (low + high) / 2, sum = 0;
        for (int i = 0; i < partition->members; i++)
            sum += planes_at(claims[i], middle);
        *(sum < planes ? &low : &high) = middle;
    }
    double sum = 0;
    for (int i = 1; i < partition->members; i++) {
        sum += planes_at(claims[i - 1], high);
        partition->first_planes[i] = (int32_t)lround(sum);
    }
}

void balance_slabs(const Workload *work, const Machine *machine, const TeamPlan *team,
                   Partition *partition) {
    int64_t planes = partition_planes(partition);
    int64_t least = partition_least_planes(partition), room = 0;
    if (teams_members_beside(team, 0) == team->members || planes < team->members * least ||
        suits_equal_slabs(work, machine, team, partition))
        return;
    Claim claims[MAX_MEMBERS] = {{0}};
    for (int member = 0; member < team->members; member++) {
        int64_t most = most_planes(work, machine, team, *partition, member);
        claims[member] =
            (Claim){speed_of_member(machine, team, member), (double)least, (double)most};
        room += most;
    }
    for (int member = 0; member < team->members && room < planes; member++)
        claims[member] = (Claim){claims[member].most, (double)least, (double)planes};
    cut(claims, partition);
}
