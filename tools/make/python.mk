# The Python packages, isofd and isofd_view. They are laid out in $(BUILD) as in an installed tree,
# so they find the programs in the same way in both. Each tools/isofd-NAME.sh is a launcher.
# `make test-python` runs their tests; PYTEST_FLAGS='-k movie' narrows them.

PYTHON_SOURCES := $(shell find tools/isofd tools/isofd_view -type f -not -name '*.pyc' -not -path '*/.*')
PYTHON_FILES := $(patsubst tools/%,$(BUILD)/share/isofd/python/%,$(PYTHON_SOURCES))
LAUNCHERS := $(patsubst tools/%.sh,$(BUILD)/bin/%,$(wildcard tools/isofd-*.sh))
PYTHON_TEST_MODULES := numpy matplotlib xarray pytest
has_modules = $(1) -c 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))'
PYTHON ?= $(shell $(call has_modules,python3) $(PYTHON_TEST_MODULES) 2>/dev/null \
            && command -v python3 || echo /usr/bin/python3)

all: $(LAUNCHERS) $(PYTHON_FILES)

$(LAUNCHERS): $(BUILD)/bin/%: tools/%.sh
	@install -D -m 755 $< $@
$(PYTHON_FILES): $(BUILD)/share/isofd/python/%: tools/%
	@install -D -m 644 $< $@

.PHONY: test-python lint-python
test-python: all
	ISOFD_BUILD="$(abspath $(BUILD))" timeout 1200 "$(PYTHON)" -B -m pytest tests/python \
	    --junitxml=$(TEST_RESULTS)/python.xml $(PYTEST_FLAGS)
# The sanitizers see nothing of Python, and the C tests cover the programs.
check: $(if $(SANITIZE),,test-python)

lint-python:
	ruff check --config tools/pyproject.toml tools tests $(wildcard *.py)
	ruff format --check --config tools/pyproject.toml tools tests $(wildcard *.py)
	mypy --config-file tools/pyproject.toml $(wildcard *.py) \
	    $$(find tools -name '*.py' -not -path 'tools/build/*')
