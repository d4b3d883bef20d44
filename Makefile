# make            build the programs into build/bin
# make demo       build, run an example and draw it
# make test       build and run the tests
# make info       show what this build will use
# These and the other targets (bench, lint, fuzz, install, deb, dist, wheel) are in tools/make/.
# demo, test, lint and fuzz first install the packages that are missing; the others only name them.
#
# BUILD=dir       where everything is built
# CUDA=0          leave the CUDA back end out (the default without an nvcc of 11.7 or later)
# CUDA_ARCHS=90   build for these GPU architectures only, which is quicker
# CUDA_QUICK=1    with CUDA 13, compile the kernels three times sooner, into slow code
# SANITIZE=1      build under AddressSanitizer and UndefinedBehaviorSanitizer
# WERROR=1        treat warnings as errors
# INSTALL_PACKAGES=0   never install a package

VERSION := 0.1.0
BUILD ?= build
include tools/make/toolchain.mk

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wformat=2 -Wno-format-nonliteral \
            $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined \
              -fno-sanitize-recover=all -fno-omit-frame-pointer)
ALL_CPPFLAGS = -I. -D_GNU_SOURCE -DISOFD_VERSION='"$(VERSION)"' -DISOFD_CUDA=$(CUDA) \
               $(LIBRARY_CPPFLAGS) $(CPPFLAGS)
# Contraction is off so that a sum is rounded the same way wherever it is compiled.
ALL_CFLAGS = -std=c11 -fopenmp -ffp-contract=off $(WARNINGS) $(SANITIZERS) $(CFLAGS)
# Lets square roots over whole models be taken several at a time.
%/model/band_limit.o %/model/load.o %/model/low_pass.o: ALL_CFLAGS += -fno-math-errno
ALL_LDFLAGS = -fopenmp -pthread $(SANITIZERS) -Wl,--as-needed \
              -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/isofd' $(LIBRARY_LDFLAGS) \
              $(LDFLAGS)
LDLIBS := -lzmq -lyaml -ljansson -lxxhash -lkissfft-float $(HDF5_LDLIBS) -lz -lm -ldl

PACKAGES = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' sh tools/packaging/packages.sh
BUILD_GROUPS := build $(if $(filter 1,$(CUDA)),cuda)
# A target that installs packages goes on in a second make, which sees them, and uses every core.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
MAKEFLAGS += --no-print-directory

sources = $(sort $(shell find $(1) -name '*.c' -not -name main.c -not -name '*_plugin.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))
archives = $(patsubst %,$(BUILD)/obj/lib%.a,$(1))

.PHONY: all info clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BUILD)/bin/isofd-coord $(BUILD)/bin/isofd-worker

include $(sort $(filter-out %/toolchain.mk,$(wildcard tools/make/*.mk)))

# Objects depend on this file, which changes only when the options do.
OPTIONS := $(CC) $(VERSION) $(CFLAGS) $(CPPFLAGS) $(SANITIZERS) CUDA=$(CUDA)
$(BUILD)/obj/options: FORCE
	@mkdir -p $(@D)
	@echo '$(OPTIONS)' | cmp -s - $@ || { $(PACKAGES) name $(BUILD_GROUPS) \
	    && echo '$(OPTIONS)' > $@; }

$(BUILD)/obj/%.o: %.c $(BUILD)/obj/options
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(call archives,proto): $(call objects,proto)
$(call archives,config): $(call objects,config)
$(call archives,coordinator): $(call objects,coordinator)
$(call archives,worker): $(call objects,worker)
$(call archives,kernels): $(call objects,kernels) $(CUDA_OBJECTS)
$(BUILD)/obj/lib%.a:
	@mkdir -p $(@D) && rm -f $@ && $(AR) qcs $@ $^

define link
@mkdir -p $(@D)
@echo "  LINK  $@"
@$(CC) $(ALL_LDFLAGS) $(filter %.o %.a,$^) $(1) $(LDLIBS) -o $@
endef

$(BUILD)/bin/isofd-coord: $(BUILD)/obj/coordinator/cli/main.o $(call archives,coordinator config proto)
	$(call link)
$(BUILD)/bin/isofd-worker: $(BUILD)/obj/worker/main.o $(call archives,worker kernels proto)
	$(call link,$(CUDA_LDLIBS))

info:
	@echo "isofd $(VERSION), built into $(BUILD)"
	@echo "C:    $(CC) $(ALL_CFLAGS)"
	@echo "CUDA: $(if $(filter 1,$(CUDA)),$(NVCC) for $(CUDA_ARCHS) with $(CUDA_RUNTIME),left out)"

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
