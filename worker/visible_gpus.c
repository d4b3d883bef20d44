#include "worker/visible_gpus.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char VARIABLE[] = "CUDA_VISIBLE_DEVICES";
enum { LONGEST_ENTRY = 100 };

/* CUDA reads the list up to the first entry that is neither a number nor a UUID, such as -1. */
static bool names_gpu(const char *entry) {
    entry += strspn(entry, " ");
    return isdigit((unsigned char)*entry) || strncmp(entry, "GPU-", 4) == 0 ||
           strncmp(entry, "MIG-", 4) == 0;
}

void visible_gpus_keep(uint64_t gpus) {
    char kept[MAX_DEVICES * (LONGEST_ENTRY + 1) + 1] = "";
    const char *entry = getenv(VARIABLE);
    for (int index = 0; index < MAX_DEVICES && (!entry || names_gpu(entry)); index++) {
        char number[16];
        snprintf(number, sizeof number, "%d", index);
        const char *name = entry ? entry : number;
        size_t length = strcspn(name, ","), used = strlen(kept);
        if (gpus >> index & 1)
            snprintf(kept + used, sizeof kept - used, "%s%.*s", used ? "," : "",
                     length < LONGEST_ENTRY ? (int)length : LONGEST_ENTRY, name);
        if (entry)
            entry += length + (entry[length] == ',');
    }
    setenv(VARIABLE, kept, 1);
}

static uint64_t spread(uint64_t gpus, uint64_t by_ordinal) {
    uint64_t by_index = 0;
    for (int index = 0; index < MAX_DEVICES; index++)
        by_index |= (gpus >> index & by_ordinal >> visible_gpus_ordinal(gpus, index) & 1) << index;
    return by_index;
}

void visible_gpus_renumber(uint64_t gpus, DeviceList *list) {
    int found = list->gpu_count;
    list->gpu_count = 0;
    /* From the top, since a GPU only ever moves up. */
    for (int index = MAX_DEVICES - 1; index >= 0; index--) {
        int ordinal = visible_gpus_ordinal(gpus, index);
        Device gpu = {.trouble = "it was not looked at"};
        if ((gpus >> index & 1) && ordinal < found) {
            gpu = list->gpus[ordinal];
            list->gpu_count = list->gpu_count ? list->gpu_count : index + 1;
        }
        gpu.index = index;
        gpu.peers = spread(gpus, gpu.peers);
        gpu.nvlinks = spread(gpus, gpu.nvlinks);
        list->gpus[index] = gpu;
    }
}
