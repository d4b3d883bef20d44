#include "proto/partition.h"
#include "kernels/backend.h"
#include "proto/taylor.h"
#include "tests/support/domains.h"

#include <criterion/criterion.h>
#include <math.h>

Test(partition, slabs_cover_every_plane_once_and_know_their_owner) {
    for (int planes = 1; planes < 70; planes++)
        for (int members = 1; members <= planes && members < 12; members++) {
            Partition partition = {domain_of(planes, 3, 3, 2, 0), members, 1, 0,
                                   .kernel = KERNEL_AUTO};
            int64_t next = 0;
            for (int member = 0; member < members; member++) {
                Box slab = partition_slab(&partition, member);
                cr_assert_eq(slab.lo[AXIS_X], next);
                cr_assert_geq(box_length(slab, AXIS_X), planes / members);
                for (; next < slab.hi[AXIS_X]; next++)
                    cr_assert_eq(partition_owner(&partition, next), member);
            }
            cr_assert_eq(next, planes);
        }
}

Test(partition, slabs_of_16_planes_work_at_any_order_and_thinner_ones_may_not) {
    for (int order = 2; order <= 16; order += 2) {
        Partition partition = {domain_of(40, 3, 3, order, 20), 5, 1, 8, .kernel = KERNEL_AUTO};
        cr_assert_eq(partition_unmet_halo(&partition), 0);
    }
    Partition thin = {domain_of(39, 3, 3, 16, 20), 5, 1, 8, .kernel = KERNEL_AUTO};
    cr_assert_eq(partition_unmet_halo(&thin), 16);
}

Test(partition, a_halo_is_doubled_for_two_steps_and_beside_an_x_region) {
    Partition partition = {domain_of(200, 3, 3, 8, 20), 8, 1, 0, .kernel = KERNEL_AUTO};
    cr_assert_eq(partition_halo(&partition, 0, SIDE_LOW), 0);
    cr_assert_eq(partition_halo(&partition, 0, SIDE_HIGH), 8);
    cr_assert_eq(partition_halo(&partition, 1, SIDE_LOW), 8);
    cr_assert_eq(partition_halo(&partition, 1, SIDE_HIGH), 4);
    cr_assert_not_null(
        partition_two_step_obstacle(&partition, &(Device){.kernels = 1U << KERNEL_PORTABLE}));
    partition.members = 2;
    partition.steps_per_pass = 2;
    cr_assert_eq(partition_halo(&partition, 0, SIDE_HIGH), 8);
    cr_assert_null(
        partition_two_step_obstacle(&partition, &(Device){.kernels = 1U << KERNEL_PORTABLE}));
}

Test(partition, a_gpu_needs_12_bytes_a_cell_for_one_step_a_pass_and_20_for_two) {
    Partition partition = {domain_of(2048, 2048, 2048, 8, 0), 1, 1, 0, .kernel = KERNEL_AUTO};
    double cells = (double)box_cells(domain_box(&partition.domain));
    cr_assert(fabs((double)partition_bytes(&partition, 0, &(Device){0}, 0) / cells - 12) < 0.1);
    partition.steps_per_pass = 2;
    cr_assert(fabs((double)partition_bytes(&partition, 0, &(Device){0}, 0) / cells - 20) < 0.1);
}

Test(partition, two_steps_a_pass_cost_a_lone_cpu_worker_no_memory) {
    Device cpu = {.traits = *cpu_backend.traits};
    Partition one = {domain_of(90, 37, 53, 8, 6), 1, 1, 0, .kernel = KERNEL_AUTO}, two = one;
    two.steps_per_pass = 2;
    cr_assert_eq(partition_bytes(&two, 0, &cpu, 0), partition_bytes(&one, 0, &cpu, 0));
    one.members = two.members = 2;
    cr_assert_gt(partition_bytes(&two, 0, &cpu, 0), partition_bytes(&one, 0, &cpu, 0));
}

Test(partition, the_estimate_is_what_a_slab_allocates_but_for_its_absorbing_profiles) {
    Partition partition = {domain_of(90, 37, 53, 8, 6), 3, 1, 4, .kernel = KERNEL_AUTO};
    partition.domain.has_density = true;
    Device device = {.traits.layout = cpu_backend.traits->layout};
    for (int member = 0; member < partition.members; member++) {
        Slab *slab;
        Wavefield *wave;
        Error error;
        cr_assert_eq(slab_create(&cpu_backend, &partition, member, &slab, &error), STATUS_OK);
        cr_assert_eq(wavefield_create(slab, &wave, &error), STATUS_OK);
        int64_t profiles = slab->medium.block.bytes + wave->block.bytes -
                           partition_bytes(&partition, member, &device, 0);
        cr_assert(profiles >= 0 && profiles <= 4096, "%d bytes", (int)profiles);
        wavefield_destroy(wave);
        slab_destroy(slab);
    }
}

Test(taylor, the_weights_of_order_8_are_the_exact_fractions) {
    const double wanted[] = {-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
    for (int d = 0; d <= 4; d++)
        cr_assert(fabs(taylor_second(8, d) - wanted[d]) < 1e-15);
}

Test(box, a_rim_and_its_hole_make_up_the_box) {
    Box box = {{1, 2, 3}, {9, 8, 7}};
    const Box holes[] = {{{3, 3, 4}, {5, 6, 6}}, {{0, 0, 0}, {4, 20, 5}}, {{0}, {0}}, box};
    for (int i = 0; i < 4; i++) {
        Boxes rim = box_rim(box, holes[i]);
        int64_t cells = box_cells(box_intersect(box, holes[i]));
        for (int k = 0; k < rim.count; k++) {
            cr_assert(box_contains(box, rim.items[k]));
            cr_assert(box_is_empty(box_intersect(rim.items[k], holes[i])));
            cells += box_cells(rim.items[k]);
        }
        cr_assert_eq(cells, box_cells(box));
    }
}
