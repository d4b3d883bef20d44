# The CUDA back end. Code for sm_80 also runs on sm_86 and sm_89, and the newest architecture's PTX
# is kept for later cards. Architectures that this nvcc does not know are left out.
ifeq ($(CUDA),1)

ifndef CUDA_ARCHS
CUDA_ARCHS := $(filter $(patsubst compute_%,%,$(shell $(NVCC) --list-gpu-arch)),75 80 90 100 120)
endif
CUDA_HAS_HOPPER := $(if $(filter 90,$(CUDA_ARCHS)),1,0)
CUDA_RELEASE := $(shell $(NVCC) --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')
ifneq ($(filter 11.% 12.0 12.1 12.2 12.3 12.4,$(CUDA_RELEASE)),)
$(info The Hopper kernels need CUDA 12.5, so $(CUDA_RELEASE) builds the portable ones alone.)
CUDA_HAS_HOPPER := 0
endif
CUDA_SOURCES := $(filter-out $(if $(filter 0,$(CUDA_HAS_HOPPER)),kernels/cuda/hopper_%), \
                $(wildcard kernels/cuda/*.cu))
CUDA_OBJECTS := $(patsubst %.cu,$(BUILD)/obj/%.o,$(CUDA_SOURCES))
CUDA_LDLIBS := -L$(dir $(realpath $(NVCC)))../lib64 -lcudart_static -lstdc++ -lrt

cuda_code = $(foreach arch,$(1),-gencode arch=compute_$(arch),code=sm_$(arch))
CUDA_CODE = $(call cuda_code,$(CUDA_ARCHS)) \
            -gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
$(BUILD)/obj/kernels/cuda/hopper_%.o: CUDA_CODE = $(call cuda_code,90)
# Only the FMAs that the source names are made, so that every kernel rounds alike.
ALL_NVCCFLAGS = -std=c++17 -O3 -ftz=true -fmad=false -I. -DISOFD_CUDA=1 \
                -DISOFD_HOPPER=$(CUDA_HAS_HOPPER) -Xcompiler -Wall \
                $(if $(WERROR),-Werror all-warnings) $(NVCCFLAGS)

CUDA_OPTIONS := $(NVCC) $(CUDA_ARCHS) $(NVCCFLAGS)
$(BUILD)/obj/cuda-options: FORCE
	@mkdir -p $(@D)
	@echo '$(CUDA_OPTIONS)' | cmp -s - $@ || echo '$(CUDA_OPTIONS)' > $@

$(BUILD)/obj/%.o: %.cu $(BUILD)/obj/cuda-options
	@mkdir -p $(@D)
	@echo "  NVCC  $<"
	@$(NVCC) $(ALL_NVCCFLAGS) $(CUDA_CODE) -MMD -MP -c $< -o $@

endif
