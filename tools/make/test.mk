# Each folder of tests/unit, and tests/physics and tests/system, is one Criterion program.
# `make test-unit-config` builds and runs one; TEST_FLAGS='--filter "suite/*"' narrows it.
# `make check` runs every test, and `make test` does so after installing what is missing.
# WITHOUT=physics leaves that program out.

TEST_FOLDERS := $(patsubst %/,%,$(sort $(dir $(shell find tests/unit tests/physics tests/system \
                -name '*.c' 2>/dev/null))))
test_name = $(subst /,-,$(patsubst tests/%,%,$(1)))
TEST_NAMES := $(filter-out $(WITHOUT),$(foreach folder,$(TEST_FOLDERS),$(call test_name,$(folder))))
TEST_PROGRAMS := $(addprefix $(BUILD)/tests/,$(TEST_NAMES))
TEST_RESULTS := $(BUILD)/test-results
# Criterion's own timeout is not reliable, and it exits 0 on a leak unless the sanitizer aborts.
TEST_RUN := ASAN_OPTIONS=abort_on_error=1 timeout 1200

$(call archives,support): $(call objects,tests/support)

define test_rules
$(BUILD)/tests/$(2): $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)/*.c)) \
                     $(call archives,support coordinator config worker kernels proto)
	$$(call link,-lcriterion $$(CUDA_LDLIBS))
.PHONY: test-$(2)
test-$(2): $(BUILD)/tests/$(2) $(if $(filter tests/unit/%,$(1)),,all)
	@mkdir -p $(TEST_RESULTS)
	$$(TEST_RUN) $(BUILD)/tests/$(2) --tap=$(TEST_RESULTS)/$(2).tap $$(TEST_FLAGS)
endef
$(foreach folder,$(TEST_FOLDERS),$(eval $(call test_rules,$(folder),$(call test_name,$(folder)))))

.PHONY: test check test-c test-programs
test-programs: all $(TEST_PROGRAMS)
test-c: $(addprefix test-,$(TEST_NAMES))
check: test-c

# Not part of `make test`: it needs root, and installing Slurm's packages enables their services.
.PHONY: test-slurm
test-slurm: all
	@$(PACKAGES) name slurm
	@ISOFD_BUILD='$(abspath $(BUILD))' bash tests/slurm/check.sh

# Without the extra packages the MPI tests skip, and the Python tests fail with the reason.
test:
	@$(PACKAGES) install $(BUILD_GROUPS) test
	@$(PACKAGES) install view extra || echo "Going on without them."
	@$(MAKE) $(PARALLEL) test-programs
	@rm -rf $(TEST_RESULTS)
	@$(MAKE) --keep-going check; status=$$?; \
	    [ $$status = 0 ] && echo "No test failed." || echo "Some tests FAILED; see above."; \
	    python3 tools/make/summary.py $(TEST_NAMES:%=$(TEST_RESULTS)/%.tap) \
	        $(if $(SANITIZE),,$(TEST_RESULTS)/python.xml) || status=1; \
	    $(if $(WITHOUT),echo "Left out on request: $(WITHOUT).";) \
	    $(if $(SANITIZE),echo "The Python tests are left out under the sanitizers.";) exit $$status
