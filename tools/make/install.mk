# `make install` and `make uninstall` take PREFIX and DESTDIR. `make deb`, `make dist` and
# `make wheel` write their packages into dist/, and `make test-packaging` tries all as a user would.

PREFIX ?= /usr/local
DIST ?= dist
PACKAGING = BUILD='$(BUILD)' VERSION=$(VERSION) CUDA=$(CUDA) NVCC='$(NVCC)' \
            PORTABLE_TOOLS='$(PORTABLE_TOOLS)' HDF5_ARCHIVE='$(HDF5_ARCHIVE)' sh tools/packaging

.PHONY: install uninstall deb dist wheel cuda-objects pack-dist pack-wheel wheel-files test-packaging
install: all
	@$(PACKAGING)/uninstall.sh "$(DESTDIR)$(PREFIX)" > /dev/null
	@$(PACKAGING)/install.sh "$(DESTDIR)$(PREFIX)"
	@echo "Installed isofd $(VERSION) in $(DESTDIR)$(PREFIX)"

uninstall:
	@$(PACKAGING)/uninstall.sh "$(DESTDIR)$(PREFIX)"

deb: all
	@$(PACKAGES) name deb
	@$(PACKAGING)/deb.sh "$(DIST)"

# Where there is micromamba, the C code is built again for glibc 2.28. PORTABLE=1 insists on that,
# and PORTABLE=0 packs this machine's build.
dist wheel: $(BUILD)/obj/options
	@if [ '$(PORTABLE)' != 0 ] && sh tools/packaging/toolchain.sh $(abspath $(BUILD))/toolchain; then \
	    $(MAKE) $(PARALLEL) cuda-objects && $(MAKE) $(PARALLEL) pack-$@ BUILD=$(BUILD)/portable \
	        PORTABLE_TOOLS=$(abspath $(BUILD))/toolchain CUDA_BUILD=$(BUILD) VENVS=$(VENVS); \
	else \
	    [ '$(PORTABLE)' != 1 ] && echo "Packing this machine's build, which needs about as new a glibc." \
	        && $(MAKE) $(PARALLEL) pack-$@; \
	fi
cuda-objects: $(CUDA_OBJECTS)
	@:

pack-dist: all
	@$(PACKAGING)/dist.sh "$(DIST)"

pack-wheel: all $(VENVS)/wheel-venv/ready
	@rm -rf $(BUILD)/wheel-files
	@$(MAKE) wheel-files DESTDIR=$(BUILD)/wheel-files
	@PATH="$(abspath $(VENVS))/wheel-venv/bin:$$PATH" \
	    $(PACKAGING)/wheel.sh "$(DIST)" $(BUILD)/wheel-files

# What a wheel holds besides Python. pip comes here through tools/packaging/wheel_hook.py.
wheel-files: all
	@$(if $(MPI_PLUGIN),install -D -t "$(DESTDIR)/lib/isofd" $(MPI_PLUGIN))
	@install -D -t "$(DESTDIR)/bin" $(BUILD)/bin/isofd-coord $(BUILD)/bin/isofd-worker
	@strip --strip-debug "$(DESTDIR)"/bin/*

test-packaging: all
	@$(PACKAGES) install deb venv
	@MAKE='$(MAKE)' ISOFD_BUILD='$(abspath $(BUILD))' bash tests/packaging/check.sh
