# The CUDA back end. Code for sm_80 also runs on sm_86 and sm_89, and the newest architecture's PTX
# is kept for later cards. Architectures that this nvcc does not know are left out.
ifeq ($(CUDA),1)

ifndef CUDA_ARCHS
CUDA_ARCHS := $(filter $(patsubst compute_%,%,$(shell $(NVCC) --list-gpu-arch)),70 75 80 90 100 120)
endif
CUDA_HAS_HOPPER := $(if $(filter 90,$(CUDA_ARCHS)),1,0)
ifneq ($(call cuda_is_before,12.5),)
$(call say,The Hopper kernels need CUDA 12.5$(comma) so $(CUDA_RELEASE) builds the portable ones alone.)
CUDA_HAS_HOPPER := 0
endif
CUDA_SOURCES := $(filter-out $(if $(filter 0,$(CUDA_HAS_HOPPER)),kernels/cuda/hopper_%), \
                $(wildcard kernels/cuda/*.cu))
# A second build may take the first one's CUDA objects, which are slow to make.
CUDA_BUILD ?= $(BUILD)
CUDA_OBJECTS := $(patsubst %.cu,$(CUDA_BUILD)/obj/%.o,$(CUDA_SOURCES))

# The runtime goes by its whole path, since the linker's search may find another toolkit's. It lies
# near nvcc or, where nvcc is a wrapper, in a folder that nvcc names.
CUDA_ROOTS := $(dir $(realpath $(shell command -v $(lastword $(NVCC))))).. \
              $(shell $(NVCC) --dryrun -c -x cu /dev/null 2>&1 \
                  | sed -n 's/^.\$$ TOP=//p; s/^.\$$ LIBRARIES=//p' | sed 's/"//g; s/ -L/ /g')
CUDA_RUNTIME := $(firstword $(wildcard $(foreach root,$(CUDA_ROOTS), \
                $(foreach lib,lib64 lib targets/*/lib .,$(root)/$(lib)/libcudart_static.a))))
ifeq ($(CUDA_RUNTIME),)
$(call say,$(NVCC) has no libcudart_static.a of its own$(comma) so the linker will look for one.)
CUDA_RUNTIME := -lcudart_static
endif
CUDA_LDLIBS := $(CUDA_RUNTIME) -lstdc++ -lrt

cuda_code = $(foreach arch,$(1),-gencode arch=compute_$(arch),code=sm_$(arch))
CUDA_CODE = $(call cuda_code,$(CUDA_ARCHS)) \
            -gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
$(BUILD)/obj/kernels/cuda/hopper_%.o: CUDA_CODE = $(call cuda_code,90)
CUDA_FLUSHES = true
$(BUILD)/obj/kernels/cuda/device_resampler.o: CUDA_FLUSHES = false
ifeq ($(CUDA_QUICK)$(call cuda_is_before,13.0),1)
override NVCCFLAGS += --Ofast-compile=max
endif
# Only the FMAs that the source names are made, so that every kernel rounds alike.
ALL_NVCCFLAGS = -std=c++17 -O3 -ftz=$(CUDA_FLUSHES) -fmad=false -I. -DISOFD_CUDA=1 \
                -DISOFD_HOPPER=$(CUDA_HAS_HOPPER) -Xcompiler -Wall -Wno-deprecated-gpu-targets \
                $(if $(WERROR),-Werror all-warnings) $(NVCCFLAGS)

CUDA_OPTIONS := $(NVCC) $(CUDA_RELEASE) $(CUDA_ARCHS) $(NVCCFLAGS)
$(BUILD)/obj/cuda-options: FORCE
	@mkdir -p $(@D)
	@echo '$(CUDA_OPTIONS)' | cmp -s - $@ || echo '$(CUDA_OPTIONS)' > $@

$(BUILD)/obj/%.o: %.cu $(BUILD)/obj/cuda-options
	@mkdir -p $(@D)
	@echo "  NVCC  $<"
	@$(NVCC) $(ALL_NVCCFLAGS) $(CUDA_CODE) -MMD -MP -c $< -o $@

endif
