/* Madagascar's RSF: a text header of key=value pairs, where the last of a key counts. The samples
 * are in the file that `in` names, or follow the header. */
#include "coordinator/formats/readers.h"

#include "coordinator/formats/input.h"
#include "coordinator/formats/rsf_header.h"
#include "proto/file.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_HEADER_BYTES = 1 << 22, RSF_AXES = 9, DIGITS = 14 };
static const char END_OF_HEADER[] = "\f\f\004";

static bool matches(const char *text, const char *pattern) {
    return text && strlen(text) < 40 && fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static Status read_shape(const RsfHeader *header, VolumeFile *file, Error *error) {
    if (!rsf_header_find(header, "n", 1))
        return error_set(error, STATUS_INPUT, "%s is not an RSF header: it has no n1",
                         header->path);
    int64_t lengths[AXES]; /* n3, n2, n1 */
    for (int number = 1; number <= RSF_AXES; number++) {
        double length;
        TRY(rsf_header_number(header, "n", number, &length, error));
        length = isnan(length) ? 1 : length;
        if (length < 1 || length > MAX_AXIS_NODES || length != floor(length))
            return error_set(error, STATUS_INPUT, "%s: n%d=%.10g is not a count from 1 to %d",
                             header->path, number, length, MAX_AXIS_NODES);
        if (number > AXES && length > 1)
            return error_set(error, STATUS_INPUT, "%s has n%d=%.0f, but a volume has three axes",
                             header->path, number, length);
        if (number <= AXES)
            lengths[AXES - number] = (int64_t)length;
    }
    const char *axes = file->spec->axes;
    int rank = lengths[0] > 1 || (axes && strlen(axes) == AXES) ? 3 : 2;
    file->has_shape = true;
    file->has_axes = !axes;
    if (!axes)
        axes = rank == 3 ? "yxz" : "xz";
    return arrays_set_axes(file, rank, lengths + AXES - rank, axes, error);
}

#define METRES "m?(et@(er|re)?(s))"
#define KILOMETRES "@(km|kilo" METRES ")"
#define FEET "@(f|ft|feet|foot)"
#define SECONDS "s?(ec?(ond)?(s))"
#define PER "*( )@(/|per|p)*( )"
#define SQUARED "?(^|[*][*])2"

/* 0 for a unit that is not a length. */
static double metres_in(const char *unit) {
    static const struct {
        const char *pattern;
        double metres;
    } LENGTHS[] = {{"?(" METRES ")", 1}, {KILOMETRES, 1000}, {"cm", 0.01},
                   {"mm", 0.001},        {FEET, 0.3048},     {"kft", 304.8}};
    for (size_t i = 0; i < COUNT_OF(LENGTHS); i++)
        if (matches(unit, LENGTHS[i].pattern))
            return LENGTHS[i].metres;
    return 0;
}

/* A depth axis that falls to below zero, or is labelled so, is elevation: the top comes first. */
static bool is_elevation(const RsfHeader *header, int number, double last) {
    return !(last > -1e-9) ||
           matches(rsf_header_find(header, "label", number), "*@(elev|height|altitude)*");
}

static Status read_axis(const RsfHeader *header, int number, VolumeFile *file, Error *error) {
    int axis = file->order[AXES - number];
    double spacing, origin;
    TRY(rsf_header_number(header, "d", number, &spacing, error));
    TRY(rsf_header_number(header, "o", number, &origin, error));
    if (axis != AXIS_Z && file->has_axes &&
        matches(rsf_header_find(header, "label", number), "@(depth*|z)"))
        notes_warn(&file->notes, NULL,
                   "label%d of %s says depth, but that axis is taken as %c\n  hint: `axes` beside "
                   "`file` lists the axes from the last to the first",
                   number, header->path, axis_letter(axis));
    const char *unit = rsf_header_find(header, "unit", number);
    double metres = metres_in(unit ? unit : "");
    double last = origin + (double)(file->grid.shape[axis] - 1) * spacing;
    if (spacing < 0 && (axis != AXIS_Z || !is_elevation(header, number, last))) {
        notes_tell(&file->notes, NULL, "d%d is negative, so the values are reversed along %c",
                   number, axis_letter(axis));
        file->is_reversed[axis] = true;
        origin = fabs(last) < -1e-9 * spacing ? 0 : last;
        spacing = -spacing;
    }
    if (metres == 0) {
        snprintf(file->doubt[axis], sizeof file->doubt[axis], "unit%d is %.20s, not a length",
                 number, unit);
        return STATUS_OK;
    }
    if (spacing <= 0) {
        snprintf(file->doubt[axis], sizeof file->doubt[axis], "d%d is %g%s", number, spacing,
                 spacing < 0 ? ", as for elevations; the first sample is taken as the top, unless "
                               "`flip: [z]` is given"
                             : "");
        return STATUS_OK;
    }
    file->has_spacing[axis] = !isnan(spacing);
    file->has_origin[axis] = !isnan(origin);
    file->grid.spacing_m[axis] = isnan(spacing) ? 0 : decimal_round(spacing * metres, DIGITS);
    file->grid.origin_m[axis] = isnan(origin) ? 0 : decimal_round(origin * metres, DIGITS);
    return STATUS_OK;
}

static Status read_encoding(const RsfHeader *header, VolumeFile *file, Error *error) {
    static const struct {
        const char *name;
        SampleType type;
    } TYPES[] = {{"float", SAMPLE_FLOAT32}, {"double", SAMPLE_FLOAT64}, {"int", SAMPLE_INT32},
                 {"long", SAMPLE_INT64},    {"short", SAMPLE_INT16},    {"char", SAMPLE_INT8},
                 {"uchar", SAMPLE_UINT8}};
    const char *format = rsf_header_find(header, "data_format", 0);
    format = format ? format : "native_float";
    bool is_xdr = strncmp(format, "xdr_", 4) == 0;
    if (is_xdr || strncmp(format, "native_", 7) == 0)
        for (size_t i = 0; i < COUNT_OF(TYPES); i++)
            if (strcmp(strchr(format, '_') + 1, TYPES[i].name) == 0) {
                /* "native" is the order of the machine that wrote it, which `endian` can tell. */
                file->encoding =
                    (Encoding){TYPES[i].type, is_xdr || file->spec->endian == ENDIAN_BIG};
                return STATUS_OK;
            }
    error_set(error, STATUS_INPUT, "%s has data_format=%.40s, which isofd does not read",
              header->path, format);
    return error_hint(error, "convert it to real binary numbers: native_float or xdr_float");
}

static void read_value_unit(const RsfHeader *header, VolumeFile *file) {
    static const char *const PATTERNS[] = {[UNIT_DEFAULT] = "?(" METRES PER SECONDS "|kg/m?(^)3)",
                                           [UNIT_KM_S] = "@(" KILOMETRES PER SECONDS "|m/ms|mm/us)",
                                           [UNIT_FT_S] = FEET PER SECONDS,
                                           [UNIT_G_CM3] = "g?(m|r)" PER "@(cc|cm?(^)3)",
                                           [UNIT_S_M] = SECONDS PER METRES,
                                           [UNIT_S_KM] = SECONDS PER KILOMETRES,
                                           [UNIT_S2_M2] = SECONDS SQUARED PER METRES SQUARED,
                                           [UNIT_S2_KM2] = SECONDS SQUARED PER KILOMETRES SQUARED};
    const char *unit = rsf_header_find(header, "unit", 0);
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        if (PATTERNS[i] && matches(unit, PATTERNS[i])) {
            file->unit = (Unit)i;
            return;
        }
    if (unit && file->spec->unit == UNIT_DEFAULT)
        notes_warn(&file->notes, NULL,
                   "%s has unit=%.40s, which is not known, so the values are not converted\n  "
                   "hint: `unit` beside `file` settles it",
                   header->path, unit);
}

static void set_data_path(VolumeFile *file, const char *name) {
    const char *path = file->spec->path, *slash = strrchr(path, '/');
    int folder = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    snprintf(file->data_path, sizeof file->data_path, "%.*s%s", folder, path, name);
}

/* `in` is only ever a path. Madagascar writes an absolute one, which is stale once the two files
 * have been copied elsewhere, so the header's own folder is tried next. */
static Status open_samples(const RsfHeader *header, VolumeFile *file, Error *error) {
    const char *name = rsf_header_find(header, "in", 0);
    file->data_offset = header->data_offset;
    if (header->data_offset && (!name || strcmp(name, "stdin") == 0))
        return STATUS_OK;
    if (!name || strcmp(name, "stdin") == 0)
        return error_set(error, STATUS_INPUT,
                         "%s holds no samples, and names no file of them with in=", header->path);
    file->data_offset = 0;
    set_data_path(file, name);
    if (access(file->data_path, F_OK) != 0 && strchr(name, '/')) {
        set_data_path(file, strrchr(name, '/') + 1);
        if (access(file->data_path, F_OK) == 0)
            notes_tell(&file->notes, NULL, "%s is absent, so the samples are read from %s", name,
                       file->data_path);
        else
            set_data_path(file, name);
    }
    size_t length = strlen(file->data_path);
    if (file->was_packed && access(file->data_path, F_OK) != 0)
        snprintf(file->data_path + length, sizeof file->data_path - length, ".gz");
    close(file->fd);
    if (input_open(file->data_path, NULL, &file->fd, &file->size, error) == STATUS_OK)
        return input_gunzip(file->data_path, &file->fd, &file->size, &file->was_packed, error);
    error_detail(error, "%s names it with in=", header->path);
    return error_hint(error, "put the file of samples beside the header, or correct in=");
}

static Status read_header(char *text, int64_t size, VolumeFile *file, Error *error) {
    RsfHeader header = {.path = file->spec->path, .words = text + size + 1};
    TRY(file_read_at(file->fd, header.path, text, size, 0, error));
    text[size] = '\0';
    char *end = strstr(text, END_OF_HEADER);
    if (end) {
        header.data_offset = end - text + (int64_t)strlen(END_OF_HEADER);
        *end = '\0';
    } else if ((int64_t)strlen(text) < file->size) {
        return error_set(error, STATUS_INPUT,
                         "%s is not an RSF header, which is text of at most %d bytes", header.path,
                         MAX_HEADER_BYTES);
    }
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        memset(text, ' ', 3);
    header.end = rsf_header_split(text, text + size + 1);

    TRY(read_shape(&header, file, error));
    for (int number = 1; number <= file->grid.dimensions; number++)
        TRY(read_axis(&header, number, file, error));
    TRY(read_encoding(&header, file, error));
    read_value_unit(&header, file);
    return open_samples(&header, file, error);
}

Status rsf_open(VolumeFile *file, const Triple *shape, Error *error) {
    (void)shape;
    int64_t size = min_i64(file->size, MAX_HEADER_BYTES);
    /* The text, and then its pairs: each grows by a NUL at the most. */
    char *text = malloc(3 * (size_t)size + 2);
    Status status =
        text ? read_header(text, size, file, error) : input_no_memory(error, file->spec->path);
    free(text);
    TRY(status);

    int64_t expected = grid_nodes(&file->grid) * sample_bytes(file->encoding.type);
    if (file->size - file->data_offset == expected)
        return STATUS_OK;
    error_set(error, STATUS_INPUT,
              "%s has %" PRId64 " bytes of samples, but %" PRId64 " are expected", file->data_path,
              file->size - file->data_offset, expected);
    error_detail(error, "the header %s gives %s values of %s", file->spec->path,
                 grid_shape_text(&file->grid).text, sample_name(file->encoding.type));
    return error_hint(error, "check n1, n2 and n3, and that the file was copied whole");
}

bool rsf_recognise(const unsigned char *start, int64_t size) {
    char *text = strndup((const char *)start, (size_t)size), *pairs = malloc(2 * (size_t)size + 1);
    RsfHeader header = {.words = pairs,
                        .end = text && pairs ? rsf_header_split(text, pairs) : pairs};
    bool is_rsf = rsf_header_find(&header, "n", 1) && rsf_header_find(&header, "in", 0);
    free(text);
    free(pairs);
    return is_rsf;
}
