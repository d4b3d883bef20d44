#include "coordinator/store/xdmf.h"

#include "coordinator/formats/npy.h"
#include "coordinator/store/layout.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* A volume's name holds only letters, digits and "_-.", so XML needs none of it escaped. */
static void print_array(FILE *out, const ShotSlice *volume, const char *quantity,
                        const char *prefix, int64_t frame) {
    const int64_t *count = volume->nodes.count;
    fprintf(out,
            "   <Attribute Name=\"%s\" Center=\"Node\">\n"
            "    <DataItem Format=\"Binary\" Precision=\"4\" Endian=\"Little\" Seek=\"%" PRId64
            "\" Dimensions=\"%" PRId64 " %" PRId64 " %" PRId64 "\">%s%s.npy</DataItem>\n"
            "   </Attribute>\n",
            quantity,
            NPY_HEADER_BYTES + frame * lattice_cells(volume->nodes) * (int64_t)sizeof(float),
            count[AXIS_X], count[AXIS_Y], count[AXIS_Z], prefix, volume->slice->name);
}

static void print_triple(FILE *out, const double values[AXES]) {
    fprintf(out, "    <DataItem Precision=\"8\" Dimensions=\"3\">%.17g %.17g %.17g</DataItem>\n",
            values[AXIS_X], values[AXIS_Y], values[AXIS_Z]);
}

/* XDMF lists axes from the slowest to the fastest, and calls the fastest X. So its X is depth. */
static void print_frame(FILE *out, const Shot *shot, const ShotSlice *volume, int64_t frame) {
    const Grid *grid = &shot->task->scheme->grid;
    const Lattice *nodes = &volume->nodes;
    double origin_m[AXES], spacing_m[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        origin_m[axis] = grid_coordinate(grid, axis, nodes->first[axis]);
        spacing_m[axis] = (double)nodes->stride[axis] * grid->spacing_m[axis];
    }
    fprintf(out,
            "  <Grid Name=\"%s\">\n   <Time Value=\"%.15g\"/>\n"
            "   <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"%" PRId64 " %" PRId64
            " %" PRId64 "\"/>\n   <Geometry GeometryType=\"ORIGIN_DXDYDZ\">\n",
            volume->slice->name, (double)volume->slice->steps[frame] * shot->domain.dt_s,
            nodes->count[AXIS_X], nodes->count[AXIS_Y], nodes->count[AXIS_Z]);
    print_triple(out, origin_m);
    print_triple(out, spacing_m);
    fputs("   </Geometry>\n", out);
    print_array(out, volume, "pressure", VOLUME_PREFIX, frame);
    print_array(out, volume, "velocity", VELOCITY_PREFIX, 0);
    if (shot->model->has_density)
        print_array(out, volume, "density", DENSITY_PREFIX, 0);
    fputs("  </Grid>\n", out);
}

static Status fill(const Draft *draft, const Shot *shot, const ShotSlice *volume, Error *error) {
    int fd = fcntl(draft->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return file_output_error(error, "write", draft->path.text);
    FILE *out = fdopen(fd, "w");
    if (!out) {
        close(fd);
        return disk_no_memory(draft->path.text, error);
    }
    fputs("<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\"><Domain>\n"
          " <Grid Name=\"frames\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
          out);
    for (int64_t frame = 0; frame < volume->slice->step_count; frame++)
        print_frame(out, shot, volume, frame);
    fputs(" </Grid>\n</Domain></Xdmf>\n", out);
    bool has_failed = ferror(out);
    if (fclose(out) != 0 || has_failed)
        return file_output_error(error, "write", draft->path.text);
    return STATUS_OK;
}

Status xdmf_write(const Shot *shot, const ShotSlice *volume, const char *folder, Error *error) {
    Draft draft;
    Status status =
        draft_create(&draft, layout_slice(folder, volume->slice, false, ".xdmf").text, error);
    if (status == STATUS_OK)
        status = fill(&draft, shot, volume, error);
    if (status == STATUS_OK)
        status = draft_commit(&draft, SYNCED, error);
    draft_destroy(&draft);
    return status;
}
