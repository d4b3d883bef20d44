# `make bench` times the kernels; BENCH_FLAGS='--cpu 256x256x256,order=4' chooses what.

$(BUILD)/bin/isofd-bench: $(BUILD)/obj/tools/bench/kernels.o $(BUILD)/obj/tools/bench/case.o \
                          $(call archives,kernels proto)
	$(call link,$(CUDA_LDLIBS))

.PHONY: bench
bench: $(BUILD)/bin/isofd-bench
	$< $(BENCH_FLAGS)

# `make bench-batch` times batches of small shots, on a GPU alone.
$(BUILD)/bin/isofd-bench-batch: $(BUILD)/obj/tools/bench/batch.o $(call archives,kernels proto)
	$(call link,$(CUDA_LDLIBS))

.PHONY: bench-batch
bench-batch: $(BUILD)/bin/isofd-bench-batch
	$< $(BENCH_FLAGS)

# `make bench-slab` times one slab of a team, with its halos staged through the host.
$(BUILD)/bin/isofd-bench-slab: $(BUILD)/obj/tools/bench/slab.o $(BUILD)/obj/tools/bench/case.o \
                               $(call archives,worker kernels proto)
	$(call link,$(CUDA_LDLIBS))

.PHONY: bench-slab
bench-slab: $(BUILD)/bin/isofd-bench-slab
	$< $(BENCH_FLAGS)

# They are built with the tests, so that a change cannot break them unseen.
test-programs: $(addprefix $(BUILD)/bin/isofd-bench,-batch -slab) $(BUILD)/bin/isofd-bench
