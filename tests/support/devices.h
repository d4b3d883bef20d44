#ifndef ISOFD_TESTS_SUPPORT_DEVICES_H
#define ISOFD_TESTS_SUPPORT_DEVICES_H

#include "kernels/backend.h"
#include "tests/support/program.h"

/* The device that the tests run on, so that a test can tell beforehand whether it applies. */
static inline const Device *test_device(void) {
    static DeviceList list;
    if (!test_backend_is_cuda()) {
        cpu_list_devices(&list);
        return &list.cpu;
    }
#if ISOFD_CUDA
    if (list.gpu_count == 0)
        cuda_list_devices(&list);
#endif
    cr_assert_gt(list.gpu_count, 0, "there is no GPU: %s", list.gpu_trouble);
    return &list.gpus[0];
}

static inline void need_two_steps(void) {
    if (!(test_device()->kernels & ~test_device()->traits.one_step_kernels))
        cr_skip_test("this device takes only one step a pass");
}

#endif
