# `make install` and `make uninstall` take PREFIX and DESTDIR. `make deb` and `make dist` write
# their packages into dist/, and `make test-packaging` tries all three as a user would.

PREFIX ?= /usr/local
DIST ?= dist
PACKAGING := BUILD='$(BUILD)' VERSION=$(VERSION) CUDA=$(CUDA) NVCC='$(NVCC)' sh tools/packaging

.PHONY: install uninstall deb dist test-packaging
install: all
	@$(PACKAGING)/uninstall.sh "$(DESTDIR)$(PREFIX)" > /dev/null
	@$(PACKAGING)/install.sh "$(DESTDIR)$(PREFIX)"
	@echo "Installed isofd $(VERSION) in $(DESTDIR)$(PREFIX)"

uninstall:
	@$(PACKAGING)/uninstall.sh "$(DESTDIR)$(PREFIX)"

deb: all
	@$(PACKAGES) name deb
	@$(PACKAGING)/deb.sh "$(DIST)"

dist: all
	@$(PACKAGING)/dist.sh "$(DIST)"

test-packaging: all
	@MAKE='$(MAKE)' bash tests/packaging/check.sh
