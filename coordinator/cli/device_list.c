#include "coordinator/cli/device_list.h"

#include "coordinator/log/wording.h"

static void print_details(const Device *device, FILE *stream) {
    if (device->trouble[0]) {
        fprintf(stream, "  cannot be used: %s\n", device->trouble);
        return;
    }
    fprintf(stream,
            "  memory: %s free of %s\n  kernels:", wording_bytes((double)device->free_bytes).text,
            wording_bytes((double)device->total_bytes).text);
    for (KernelKind kernel = KERNEL_PORTABLE; kernel < KERNEL_KINDS; kernel++)
        if (device->kernels & (1U << kernel))
            fprintf(stream, " %s", wording_kernel(kernel));
    fputc('\n', stream);
}

static void print_peers(const DeviceList *list, const Device *gpu, FILE *stream) {
    int count = 0;
    fputs("  peer access:", stream);
    for (int other = 0; other < list->gpu_count; other++)
        if (other != gpu->index && (gpu->peers >> other & 1))
            fprintf(stream, "%s GPU %d", count++ ? "," : "", other);
    if (count == 0)
        fputs(list->gpu_count > 1 ? " none, so its halos go through host memory"
                                  : " there is no other GPU",
              stream);
    fputc('\n', stream);
}

void device_list_print(const DeviceList *list, FILE *stream) {
    if (list->gpu_count == 0)
        fprintf(stream, "No GPU: %s\n", list->gpu_trouble);
    for (int index = 0; index < list->gpu_count; index++) {
        const Device *gpu = &list->gpus[index];
        fprintf(stream, "GPU %d: %s, %s\n", index, gpu->name, gpu->uuid);
        print_details(gpu, stream);
        if (!gpu->trouble[0])
            print_peers(list, gpu, stream);
    }
    fprintf(stream, "CPU: %s, %s\n", list->cpu.name, wording_count(list->cpu.cores, "thread").text);
    print_details(&list->cpu, stream);
}
