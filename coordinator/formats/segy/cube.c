/* SEG-Y and SU files as volumes. */
#include "coordinator/formats/readers.h"

#include "coordinator/formats/segy/trace_file.h"
#include "coordinator/formats/segy/trace_headers.h"

#include <float.h>
#include <math.h>

/* Where SU has floats of its own, from 0. */
enum { SU_D1 = 180, SU_F1 = 184, SU_D2 = 188, SU_F2 = 192 };

/* In depth, the fields for microseconds hold millimetres, and those for milliseconds metres. */
static Status take_traces(VolumeFile *file, const TraceFile *traces, const Triple *shape,
                          Error *error) {
    double delay = trace_file_delay_ms(traces, traces->first_header);
    file->encoding = traces->encoding;
    file->data_offset = traces->data_offset;
    file->trace_header_bytes = traces->header_bytes;
    file->grid.shape[AXIS_Z] = traces->samples;
    file->has_spacing[AXIS_Z] = traces->interval_us > 0;
    file->has_origin[AXIS_Z] = traces->interval_us > 0 || delay != 0;
    file->grid.spacing_m[AXIS_Z] = traces->interval_us / 1000 * traces->metres;
    file->grid.origin_m[AXIS_Z] = delay * traces->metres;
    return trace_headers_arrange(file, traces->count, shape, traces->metres, error);
}

Status cube_open_segy(VolumeFile *file, const Triple *shape, Error *error) {
    TraceFile traces = {.path = file->data_path, .fd = file->fd, .size = file->size};
    TRY(trace_file_read_segy(&traces, &file->notes, error));
    if (traces.metres != 1)
        notes_warn(&file->notes, NULL,
                   "the header says feet, so coordinates and depths are converted to metres; "
                   "values are converted only with `unit: ft/s`");
    return take_traces(file, &traces, shape, error);
}

/* SU's floats for the spacing and the first value of an axis, as they were typed. Whole numbers
 * left there by SEG-Y read as floats of no believable size. */
static void take_su_axis(VolumeFile *file, int axis, const unsigned char *spacing,
                         const unsigned char *origin) {
    double spacing_m = sample_decode(file->encoding, spacing);
    double origin_m = sample_decode(file->encoding, origin);
    if (!(spacing_m > 1e-6 && spacing_m < 1e6 && fabs(origin_m) < 1e9))
        return;
    file->has_spacing[axis] = file->has_origin[axis] = true;
    file->grid.spacing_m[axis] = decimal_round(spacing_m, FLT_DIG + 1);
    file->grid.origin_m[axis] = decimal_round(origin_m, FLT_DIG + 1);
}

Status cube_open_su(VolumeFile *file, const Triple *shape, Error *error) {
    TraceFile traces = {.path = file->data_path, .fd = file->fd, .size = file->size};
    TRY(trace_file_read_su(&traces, file->spec->endian, error));
    TRY(take_traces(file, &traces, shape, error));
    const unsigned char *trace = traces.first_header;
    if (file->lines[0].count == 0)
        take_su_axis(file, AXIS_Z, trace + SU_D1, trace + SU_F1);
    if (file->grid.dimensions == 2 && !file->has_spacing[AXIS_X] && !file->doubt[AXIS_X][0])
        take_su_axis(file, AXIS_X, trace + SU_D2, trace + SU_F2);
    return STATUS_OK;
}
