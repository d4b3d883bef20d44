# libFuzzer targets, one for each parser: tests/fuzz/NAME.c, with seeds in tests/fuzz/seeds/NAME/.
# `make fuzz-NAME FUZZ_SECONDS=600` runs one, and `make fuzz` runs each for a few seconds.

FUZZ_NAMES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 3
FUZZ_CFLAGS := -std=c11 -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all \
               -Wno-unknown-pragmas
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/fuzz/obj/%.o,$(call sources,proto config coordinator))

$(BUILD)/fuzz/obj/%.o: %.c
	@mkdir -p $(@D)
	@clang $(ALL_CPPFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@
$(BUILD)/fuzz/libisofd.a: $(FUZZ_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^
$(BUILD)/fuzz/bin/%: $(BUILD)/fuzz/obj/tests/fuzz/%.o $(BUILD)/fuzz/libisofd.a
	@mkdir -p $(@D)
	@clang $(FUZZ_CFLAGS) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

.PHONY: fuzz
fuzz:
	@$(PACKAGES) install build fuzz
	@$(MAKE) $(PARALLEL) $(addprefix fuzz-,$(FUZZ_NAMES))

fuzz-%: $(BUILD)/fuzz/bin/%
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	@$< -seed=1 -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$(BUILD)/fuzz/$*- \
	    $(BUILD)/fuzz/corpus/$* $(wildcard tests/fuzz/seeds/$*) > $(BUILD)/fuzz/$*.log 2>&1 \
	    || { tail -n 60 $(BUILD)/fuzz/$*.log; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 $(BUILD)/fuzz/$*.log)"

-include $(shell find $(BUILD)/fuzz/obj -name '*.d' 2>/dev/null)
