/* Describing the GPUs. A context takes tenths of a second to make, and on a GPU in exclusive mode
 * shuts other processes out, so one is made only where nothing else can tell. */
#include "kernels/cuda/nvml.cuh"
#include "kernels/cuda/runtime.cuh"

#include <pthread.h>

namespace isofd {
namespace {

/* A context reserves a stack for every thread that the GPU can hold. */
constexpr int64_t CONTEXT_BYTES_A_MULTIPROCESSOR = 3 << 20, OTHER_OVERHEAD_BYTES = 400 << 20;
constexpr int64_t TWO_STEP_CELLS_A_MULTIPROCESSOR = 16000;
constexpr unsigned BUSY_PERCENT = 50;
constexpr auto MPS_ENABLED = static_cast<cudaDeviceAttr>(133); /* has a name from CUDA 12.3 */

__global__ void do_nothing() {
}

void write_uuid(const cudaUUID_t &uuid, char *text) {
    text += sprintf(text, "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += sprintf(text, starts_group ? "-%02x" : "%02x", (unsigned char)uuid.bytes[i]);
    }
}

/* -1 where the driver does not tell. */
int attribute_of(int index, cudaDeviceAttr attribute) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, attribute, index) == cudaSuccess ? value : -1;
}

constexpr int BUILT[] = {__CUDA_ARCH_LIST__}; /* ascending; 800 for sm_80 */

/* The newest machine code that the device can run, or 0. */
int machine_code_for(const cudaDeviceProp &properties) {
    int found = 0;
    for (int architecture : BUILT)
        if (architecture / 100 == properties.major && architecture % 100 / 10 <= properties.minor)
            found = architecture / 10;
    return found;
}

/* Each generation doubles a lane's speed, and about 80% of it carries data. */
int64_t pcie_bytes_s(const GpuUse &use) {
    return use.pcie_generation > 8 ? 0
                                   : (INT64_C(100000000) << use.pcie_generation) * use.pcie_lanes;
}

cudaError_t examine(const Nvml &nvml, int index, Device *device) {
    cudaDeviceProp properties;
    cudaError_t result = describe(index, &properties, device);
    if (result != cudaSuccess)
        return result;
    int mode = attribute_of(index, cudaDevAttrComputeMode);
    bool is_exclusive = mode == cudaComputeModeExclusiveProcess;
    if (mode == cudaComputeModeProhibited)
        return cudaErrorDevicesUnavailable;
    device->is_exclusive = is_exclusive && attribute_of(index, MPS_ENABLED) == 0;
    /* The clock is in kHz, and each tick makes two transfers. */
    device->memory_bytes_s = max_i64(attribute_of(index, cudaDevAttrMemoryClockRate), 0) * 2000 *
                             (properties.memoryBusWidth / 8);

    GpuUse use;
    /* For a MIG instance it may tell of the whole card. */
    bool is_known = nvml.ask(device->uuid, &use) && 0.8 * use.bytes.total < device->total_bytes;
    device->pcie_bytes_s = pcie_bytes_s(use);
    device->is_busy = use.busy_percent.cores >= BUSY_PERCENT;
    device->free_bytes =
        is_known ? min_i64((int64_t)use.bytes.free, device->total_bytes) : device->total_bytes;
    if (device->free_bytes < device->traits.overhead_bytes)
        return cudaErrorMemoryAllocation;
    /* The program on an exclusive GPU may be the MPS server, which admits others. */
    bool is_in_doubt = is_exclusive ? use.programs > 0 : !is_known;
    return is_in_doubt || !machine_code_for(properties) ? start_context(device) : cudaSuccess;
}

/* Only NVLink carries atomics between GPUs. */
void find_peers(int count, Device *device) {
    for (int other = 0; other < count; other++) {
        if (other == device->index || !can_reach_each_other(device->index, other))
            continue;
        int has_atomics = 0;
        cudaDeviceGetP2PAttribute(&has_atomics, cudaDevP2PAttrNativeAtomicSupported, device->index,
                                  other);
        device->peers |= UINT64_C(1) << other;
        device->nvlinks |= (uint64_t)(has_atomics != 0) << other;
    }
}

void *start_nvml(void *nvml) {
    static_cast<Nvml *>(nvml)->start();
    return nullptr;
}

} // namespace

/* The copy engine and the kernels' own tests supply the zeros around an array. */
const BackendTraits traits = {.layout = {},
                              .overhead_bytes = 640000000,
                              .two_step_least_cells = 0,
                              .two_step_least_cores = 0,
                              .one_step_kernels = 0};

int code_version_for(const cudaDeviceProp &properties) {
    int machine_code = machine_code_for(properties);
    return machine_code ? machine_code : BUILT[COUNT_OF(BUILT) - 1] / 10;
}

cudaError_t describe(int index, cudaDeviceProp *properties, Device *device) {
    *device = Device{};
    device->index = index;
    device->traits = traits;
    cudaError_t result = cudaGetDeviceProperties(properties, index);
    if (result != cudaSuccess)
        return result;
    snprintf(device->name, sizeof device->name, "%.95s", properties->name);
    write_uuid(properties->uuid, device->uuid);
    device->total_bytes = (int64_t)properties->totalGlobalMem;
    device->multiprocessors = properties->multiProcessorCount;
    device->traits.overhead_bytes =
        OTHER_OVERHEAD_BYTES + device->multiprocessors * CONTEXT_BYTES_A_MULTIPROCESSOR;
    /* Two steps pay once each walk is long enough, even where L2 could hold the grid. */
    device->traits.two_step_least_cells = device->multiprocessors * TWO_STEP_CELLS_A_MULTIPROCESSOR;
    if (code_version_for(*properties) < 80)
        device->traits.one_step_kernels = ~0U;
    device->kernels = 1U << KERNEL_PORTABLE;
    if (ISOFD_HOPPER && properties->major == 9)
        device->kernels |= 1U << KERNEL_HOPPER;
    return cudaSuccess;
}

cudaError_t start_context(Device *device) {
    size_t free_bytes = 0, total_bytes = 0;
    cudaFuncAttributes attributes;
    cudaError_t result = cudaSetDevice(device->index);
    if (result == cudaSuccess &&
        (result = cudaMemGetInfo(&free_bytes, &total_bytes)) == cudaSuccess)
        result = cudaFuncGetAttributes(&attributes, do_nothing);
    device->free_bytes = (int64_t)free_bytes;
    return result;
}

} // namespace isofd

void cuda_list_devices(DeviceList *list) {
    isofd::Nvml nvml;
    pthread_t starter; /* the two libraries start side by side */
    bool has_thread = pthread_create(&starter, nullptr, isofd::start_nvml, &nvml) == 0;
    int count = 0, driver = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    cudaDriverGetVersion(&driver);
    if (has_thread)
        pthread_join(starter, nullptr);
    list->gpu_count = result == cudaSuccess ? (int)min_i64(count, MAX_DEVICES) : 0;
    list->has_failed = driver > 0 && result != cudaSuccess && result != cudaErrorNoDevice &&
                       result != cudaErrorInsufficientDriver;
    snprintf(list->gpu_trouble, sizeof list->gpu_trouble, "%s",
             list->gpu_count > 0 ? ""
             : driver == 0       ? "no NVIDIA driver was found"
                                 : cudaGetErrorString(result ? result : cudaErrorNoDevice));
    for (int index = 0; index < list->gpu_count; index++) {
        Device *device = &list->gpus[index];
        if ((result = isofd::examine(nvml, index, device)) != cudaSuccess)
            snprintf(device->trouble, sizeof device->trouble, "%s", cudaGetErrorString(result));
        isofd::find_peers(list->gpu_count, device);
    }
    cudaGetLastError();
}
