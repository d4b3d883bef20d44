#include "worker/visible_gpus.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static const char *kept(const char *visible, uint64_t gpus) {
    cr_assert_eq(
        visible ? setenv("CUDA_VISIBLE_DEVICES", visible, 1) : unsetenv("CUDA_VISIBLE_DEVICES"), 0);
    visible_gpus_keep(gpus);
    return getenv("CUDA_VISIBLE_DEVICES");
}

Test(visible_gpus, they_are_chosen_among_those_that_the_user_left_visible) {
    cr_assert_str_eq(kept(NULL, 0xa), "1,3");
    cr_assert_str_eq(kept("3,GPU-5ab2,0", 0x6), "GPU-5ab2,0");
    cr_assert_str_eq(kept("2", 0x3), "2");
    cr_assert_str_eq(kept("0,-1,2", 0x5), "0");
    cr_assert_str_eq(kept("", 0x1), "");
    cr_assert_eq(visible_gpus_ordinal(0xa, 3), 1);
}

Test(visible_gpus, a_list_gets_the_users_numbers_back) {
    DeviceList list = {
        .gpu_count = 2,
        .gpus = {{.name = "a", .peers = 2, .nvlinks = 2}, {.name = "b", .peers = 1}}};
    visible_gpus_renumber(0x2a, &list);
    cr_assert_eq(list.gpu_count, 4);
    cr_assert_str_eq(list.gpus[1].name, "a");
    cr_assert_str_eq(list.gpus[3].name, "b");
    cr_assert(list.gpus[1].peers == 8 && list.gpus[1].nvlinks == 8 && list.gpus[3].peers == 2);
    cr_assert(list.gpus[3].index == 3 && !list.gpus[3].trouble[0] && list.gpus[2].trouble[0]);
}
