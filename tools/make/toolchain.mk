# Finds the compilers, tools and libraries. The Makefile reads this before its other parts.

comma := ,
say = $(if $(filter 0,$(MAKELEVEL)),$(info $(1)))

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
# The first release with __grid_constant__.
OLDEST_CUDA := 11.7
cuda_is_before = $(shell printf '%s\n' $(1) '$(CUDA_RELEASE)' | sort -CV || echo yes)
ifneq ($(and $(NVCC),$(filter-out 0,$(or $(CUDA),auto))),)
CUDA_RELEASE := $(shell $(NVCC) --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')
ifneq ($(call cuda_is_before,$(OLDEST_CUDA)),)
CUDA_TROUBLE := $(NVCC) $(if $(CUDA_RELEASE),is CUDA $(CUDA_RELEASE),gives no version), and the \
                GPU back end needs CUDA $(OLDEST_CUDA) or later
$(if $(CUDA),$(error $(CUDA_TROUBLE). Name a newer one with NVCC=path, or leave CUDA=1 out))
$(call say,$(CUDA_TROUBLE). This build is for the CPU alone; NVCC=path names a newer one.)
endif
endif
CUDA ?= $(if $(and $(NVCC),$(if $(CUDA_TROUBLE),,usable)),1,0)

# Tools from PyPI, each set in a virtual environment of its own.
VENVS ?= $(BUILD)
$(VENVS)/%-venv/ready: tools/packaging/%-requirements.txt
	@$(PACKAGES) name venv
	@echo "Installing the tools in $< from PyPI into $(@D)"
	@rm -rf $(@D)
	@python3 -m venv $(@D) || /usr/bin/python3 -m venv $(@D)
	@$(@D)/bin/pip install --quiet --no-compile --disable-pip-version-check --requirement $<
	@touch $@

LIBRARY_CPPFLAGS := -isystem /usr/include/kissfft -Dkiss_fft_scalar=float

# HDF5 is linked statically where that can be done. The shared library brings some thirty others,
# for reading from the web, which every start would load and every package would carry.
ifdef PORTABLE_TOOLS
# The compiler and libraries of a portable package, from tools/packaging/toolchain.sh.
override CC := $(PORTABLE_TOOLS)/bin/$(shell uname -m)-conda-linux-gnu-gcc
override CPPFLAGS := -isystem $(PORTABLE_TOOLS)/include
LIBRARY_LDFLAGS := -L$(PORTABLE_TOOLS)/lib -Wl,-rpath,$(PORTABLE_TOOLS)/lib
HDF5_ARCHIVE := $(PORTABLE_TOOLS)/lib/libhdf5.a
HDF5_LDLIBS := $(HDF5_ARCHIVE) -lsz
else
# Debian's, unless the compiler already sees another HDF5.
HDF5_ARCHIVE := $(filter /%,$(shell $(CC) $(CPPFLAGS) -E -include H5version.h -x c /dev/null \
                >/dev/null 2>&1 || $(CC) -print-file-name=libhdf5_serial.a 2>/dev/null))
LIBRARY_CPPFLAGS += $(if $(HDF5_ARCHIVE),-isystem /usr/include/hdf5/serial)
# Only some releases of the archive refer to curl, and --as-needed drops it for the others.
HDF5_LDLIBS := $(if $(HDF5_ARCHIVE),$(HDF5_ARCHIVE) -lsz -lcurl -lcrypto,-lhdf5)
endif
