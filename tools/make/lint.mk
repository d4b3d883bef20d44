# `make lint` installs the linters and runs them all; `make format` rewrites the C and CUDA files.
# `make tidy/config/bind.c` runs clang-tidy on one file.

SOURCE_FOLDERS := $(wildcard config coordinator kernels proto tests tools worker)
find_sources = $(sort $(shell find $(SOURCE_FOLDERS) -regextype egrep -regex '.*\.($(1))'))
FORMATTED = $(call find_sources,c|h|cu|cuh)
SCRIPTS = .ci/run $(call find_sources,sh|bash)
# How far the static analyser follows each function's paths. Its default is five times slower.
TIDY_NODES ?= 40000
LINT_VENV := $(VENVS)/lint-venv

.PHONY: lint lint-all lint-format lint-structure lint-tidy lint-shell format
lint:
	@$(PACKAGES) install build test extra lint venv
	@$(MAKE) $(PARALLEL) --keep-going --output-sync lint-all

lint-all: lint-format lint-structure lint-shell lint-python lint-tidy

lint-format:
	@echo "  LINT  clang-format"
	@clang-format --dry-run --Werror $(FORMATTED)
format:
	@clang-format -i $(FORMATTED)

lint-structure: $(call objects,proto config coordinator worker kernels) $(CUDA_OBJECTS)
	@echo "  LINT  includes, calls and type names"
	@python3 tools/lint/structure.py $^

lint-shell:
	@echo "  LINT  shellcheck"
	@shellcheck $(SCRIPTS)

lint-tidy: $(addprefix tidy/,$(call find_sources,c))
tidy/%_plugin.c: TIDY_FLAGS = $(addprefix -isystem ,$(shell mpicc --showme:incdirs))
tidy/%: FORCE
	@echo "  TIDY  $*"
	@clang-tidy --quiet $* -- $(ALL_CPPFLAGS) $(TIDY_FLAGS) -std=c11 -fopenmp \
	    -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)

# ruff and mypy come from PyPI at fixed versions, since each release finds other things.
lint-python: export PATH := $(abspath $(LINT_VENV))/bin:$(PATH)
lint-python: $(LINT_VENV)/ready
