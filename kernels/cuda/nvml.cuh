/* What NVML, the driver's management library, knows of a GPU. It opens no context. The library
 * comes with the driver and its header with only some toolkits, so the few calls are declared here.
 */
#ifndef ISOFD_KERNELS_CUDA_NVML_CUH
#define ISOFD_KERNELS_CUDA_NVML_CUH

#include <dlfcn.h>

namespace isofd {

struct GpuUse {
    struct {
        unsigned long long total, free, used;
    } bytes;
    struct {
        unsigned cores, memory;
    } busy_percent;
    unsigned programs; /* that compute on it */
    unsigned pcie_generation, pcie_lanes;
};

class Nvml {
  public:
    void start() {
        library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
        if (!call("nvmlInit_v2"))
            library = nullptr;
    }

    /* Returns whether the memory is known. Whatever else is not stays 0. */
    bool ask(const char *uuid, GpuUse *use) const {
        *use = GpuUse{};
        void *gpu = nullptr;
        if (!call("nvmlDeviceGetHandleByUUID", uuid, &gpu))
            return false;
        call("nvmlDeviceGetMaxPcieLinkGeneration", gpu, &use->pcie_generation);
        call("nvmlDeviceGetCurrPcieLinkWidth", gpu, &use->pcie_lanes);
        /* With no room for the list, it gives the count. */
        call("nvmlDeviceGetComputeRunningProcesses_v2", gpu, &use->programs, (void *)nullptr);
        if (use->programs > 0)
            call("nvmlDeviceGetUtilizationRates", gpu, &use->busy_percent);
        return call("nvmlDeviceGetMemoryInfo", gpu, &use->bytes);
    }

  private:
    void *library = nullptr;

    template <class... Arguments> bool call(const char *name, Arguments... arguments) const {
        void *function = library ? dlsym(library, name) : nullptr;
        return function && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
    }
};

} // namespace isofd

#endif
