# The viewer. It is laid out in $(BUILD) as in an installed tree, so one launcher serves both.
# `make test-python` runs its tests; PYTEST_FLAGS='-k movie' narrows them.

VIEW_SOURCES := $(wildcard $(addprefix tools/isofd_view/,*.py *.css *.js py.typed))
VIEW_FILES := $(patsubst tools/%,$(BUILD)/share/isofd/python/%,$(VIEW_SOURCES))
VIEW_TEST_MODULES := numpy matplotlib xarray pytest
has_modules = $(1) -c 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))'
PYTHON ?= $(shell $(call has_modules,python3) $(VIEW_TEST_MODULES) 2>/dev/null \
            && command -v python3 || echo /usr/bin/python3)

all: $(BUILD)/bin/isofd-view

$(BUILD)/bin/isofd-view: tools/isofd-view.sh $(VIEW_FILES)
	@install -D -m 755 $< $@
$(BUILD)/share/isofd/python/%: tools/%
	@install -D -m 644 $< $@

.PHONY: test-python lint-python
test-python: all
	ISOFD_BUILD="$(abspath $(BUILD))" timeout 600 "$(PYTHON)" -B -m pytest tests/python $(PYTEST_FLAGS)
# The sanitizers see nothing of Python, and the C tests cover the programs.
check: $(if $(SANITIZE),,test-python)

lint-python:
	ruff check --config tools/pyproject.toml tools tests/python
	ruff format --check --config tools/pyproject.toml tools tests/python
	mypy --config-file tools/pyproject.toml tools/isofd_view $(wildcard tools/bench/*.py)
