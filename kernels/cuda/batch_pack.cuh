/* Lays a BatchJob out in one piece of host memory, which one copy then takes to the device. */
#ifndef ISOFD_KERNELS_CUDA_BATCH_PACK_CUH
#define ISOFD_KERNELS_CUDA_BATCH_PACK_CUH

#include "kernels/cuda/batch.cuh"

namespace isofd {

/* Hands out pieces at the same offsets on both sides. With no memory, it only adds up their sizes.
 */
struct Packer {
    char *host, *device;
    int64_t used;

    template <class Item> Item *take(int64_t count) {
        Item *piece = host ? reinterpret_cast<Item *>(host + used) : nullptr;
        used += round_up(count * sizeof(Item), 256);
        return piece;
    }
    template <class Item> Item *on_device(Item *piece) const {
        return piece ? (Item *)(device + ((const char *)piece - host)) : nullptr;
    }
    template <class Item> Item *on_host(Item *piece) const {
        return (Item *)(host + ((const char *)piece - device));
    }
};

/* The most planes by which a receiver's taps reach past its home plane. */
int receiver_reach(const BatchJob &job);

/* The result's pointers are the device's. Without memory, only its counts are set. */
PackedJob pack_job(const Domain &domain, const BatchJob &job, Packer &packer);
StripLists pack_strips(const Domain &domain, const StripPlan &plan, const PackedJob &job,
                       Packer &packer);

} // namespace isofd

#endif
