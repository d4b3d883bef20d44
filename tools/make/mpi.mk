# The plugin that isofd-coord loads under mpirun or srun. It is built where there is an mpicc.
# MPI=0 leaves it out, and MPICC=path picks a cluster's own MPI.

MPICC ?= $(shell command -v mpicc)
# Debian's mpicc comes with the runtime, so it may be there without the headers.
HAS_MPI = $(if $(MPICC),$(shell $(MPICC) -E -include mpi.h -x c /dev/null >/dev/null 2>&1 && echo 1))
MPI ?= $(or $(HAS_MPI),0)
MPI_PLUGIN := $(if $(filter 1,$(MPI)),$(BUILD)/lib/isofd/libisofd-mpi.so)

all: $(MPI_PLUGIN)

$(BUILD)/lib/isofd/libisofd-mpi.so: coordinator/cli/mpi_plugin.c coordinator/cli/mpi_plugin.h \
                                    proto/clock.h $(BUILD)/obj/options
	@mkdir -p $(@D)
	@echo "  MPICC $<"
	@$(MPICC) $(ALL_CPPFLAGS) -std=c11 $(WARNINGS) $(CFLAGS) -fPIC -shared $(LDFLAGS) $< -o $@
