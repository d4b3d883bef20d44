#include "coordinator/plan/host_memory.h"
#include "tests/unit/plan/planning.h"

Test(host_memory, a_job_that_fits_its_gpu_but_not_the_host_is_refused) {
    const char *carpet = "receivers={line: {from: [0, 5, 5], to: [900, 5, 5], count: 300000}}";
    machine_add_gpus(1, 8 * GIB);
    cr_assert_gt(host_memory_of_coordinator(&planned(carpet)->resources), 215e6);
    machine()->devices.cpu.free_bytes = GIB;
    planned(AS_IT_IS);
    assert_has(refusal(carpet), "of host memory, and 1 GiB is free");
}
