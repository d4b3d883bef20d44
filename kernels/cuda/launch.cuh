/* From sm_90 on, a kernel's blocks may be placed while the kernel before it still runs. That hides
 * the gaps between the short kernels of a small grid's pass. */
#ifndef ISOFD_KERNELS_CUDA_LAUNCH_CUH
#define ISOFD_KERNELS_CUDA_LAUNCH_CUH

#include "kernels/cuda/view.cuh"

namespace isofd {

/* Until it calls this, a kernel given to launch_early must touch nothing that kernels write. */
INLINE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

struct LaunchSize {
    unsigned blocks, threads;
    size_t shared_bytes;
};

template <class... Parameters, class... Arguments>
void launch_early(const Slab *slab, Stream stream, void (*kernel)(Parameters...), LaunchSize size,
                  const Arguments &...arguments) {
#if CUDART_VERSION >= 11080
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    bool is_early = runtime.code_version >= 90 && slab->partition.kernel != KERNEL_PORTABLE;
    cudaLaunchConfig_t config = {
        size.blocks, size.threads,      size.shared_bytes, runtime.streams[stream],
        &early,      is_early ? 1U : 0U};
    note(cudaLaunchKernelEx(&config, kernel, arguments...));
#else
    kernel<<<size.blocks, size.threads, size.shared_bytes, runtime.streams[stream]>>>(arguments...);
#endif
}

} // namespace isofd

#endif
