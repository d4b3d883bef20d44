/* Madagascar's RSF: a text header of key=value pairs, where the last of a key counts. The samples
 * are in the file that `in` names, or follow the header. */
#include "coordinator/formats/readers.h"

#include "coordinator/formats/input.h"
#include "proto/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_HEADER_BYTES = 1 << 22, RSF_AXES = 9, DIGITS = 14 };
static const char END_OF_HEADER[] = "\f\f\004";
static const char BLANKS[] = " \t\r\n\f\v";

/* Cuts `text` into its words, each ending in a NUL and without its quotes. A quote that is still
 * open at the end of a line closes there, since history lines are free text. */
static char *split_words(char *text) {
    char *out = text;
    bool is_quoted = false;
    for (const char *in = text; *in; in++) {
        is_quoted = *in == '"' ? !is_quoted : is_quoted && *in != '\n';
        if (!is_quoted && strchr(BLANKS, *in))
            *out++ = '\0';
        else if (*in != '"')
            *out++ = *in;
    }
    *out = '\0';
    return out;
}

typedef struct {
    const char *path;
    const char *words, *end;
    int64_t data_offset; /* of samples that follow the header; 0 for none */
} RsfHeader;

/* The last value of a key, with `number` after its name unless that is 0; or NULL. */
static const char *find(const RsfHeader *header, const char *name, int number) {
    char key[32];
    snprintf(key, sizeof key, number ? "%s%d=" : "%s=", name, number);
    const char *value = NULL;
    for (const char *word = header->words; word < header->end; word += strlen(word) + 1)
        if (strncmp(word, key, strlen(key)) == 0)
            value = word + strlen(key);
    return value;
}

/* NaN for a key that is absent. */
static Status find_number(const RsfHeader *header, const char *name, int number, double *value,
                          Error *error) {
    const char *text = find(header, name, number);
    char *end = NULL;
    *value = text ? strtod(text, &end) : NAN;
    if (text && (end == text || *end || !(fabs(*value) < 1e15)))
        return error_set(error, STATUS_INPUT, "%s: %s%d=%.40s is not a usable number", header->path,
                         name, number, text);
    return STATUS_OK;
}

static Status read_shape(const RsfHeader *header, VolumeFile *file, Error *error) {
    if (!find(header, "n", 1))
        return error_set(error, STATUS_INPUT, "%s is not an RSF header: it has no n1",
                         header->path);
    int64_t lengths[AXES]; /* n3, n2, n1 */
    for (int number = 1; number <= RSF_AXES; number++) {
        double length;
        TRY(find_number(header, "n", number, &length, error));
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
    return array_set_axes(file, rank, lengths + AXES - rank, axes, error);
}

/* 0 for a unit that is not a length. */
static double metres_in(const char *unit) {
    static const struct {
        const char *name;
        double metres;
    } LENGTHS[] = {{"", 1},       {"m", 1},      {"meter", 1},   {"meters", 1},
                   {"metre", 1},  {"metres", 1}, {"km", 1000},   {"kilometers", 1000},
                   {"cm", 0.01},  {"mm", 0.001}, {"ft", 0.3048}, {"feet", 0.3048},
                   {"kft", 304.8}};
    for (size_t i = 0; i < COUNT_OF(LENGTHS); i++)
        if (strcasecmp(unit, LENGTHS[i].name) == 0)
            return LENGTHS[i].metres;
    return 0;
}

static Status read_axis(const RsfHeader *header, int number, VolumeFile *file, Error *error) {
    int axis = file->order[AXES - number];
    double spacing, origin;
    TRY(find_number(header, "d", number, &spacing, error));
    TRY(find_number(header, "o", number, &origin, error));
    const char *unit = find(header, "unit", number);
    double metres = metres_in(unit ? unit : "");
    if (metres == 0) {
        snprintf(file->doubt[axis], sizeof file->doubt[axis], "unit%d is %.20s, not a length",
                 number, unit);
        return STATUS_OK;
    }
    if (spacing <= 0) {
        snprintf(file->doubt[axis], sizeof file->doubt[axis], "d%d is %g, not positive", number,
                 spacing);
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
    const char *format = find(header, "data_format", 0);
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

static Unit find_value_unit(const RsfHeader *header) {
    static const char *const NAMES[] = {
        [UNIT_KM_S] = "km/s", [UNIT_FT_S] = "ft/s", [UNIT_G_CM3] = "g/cm3"};
    const char *unit = find(header, "unit", 0);
    for (size_t i = 0; unit && i < COUNT_OF(NAMES); i++)
        if (NAMES[i] && strcasecmp(unit, NAMES[i]) == 0)
            return (Unit)i;
    return UNIT_DEFAULT;
}

static void set_data_path(VolumeFile *file, const char *name) {
    const char *path = file->spec->path, *slash = strrchr(path, '/');
    int folder = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    snprintf(file->data_path, sizeof file->data_path, "%.*s%s", folder, path, name);
}

/* `in` is only ever a path. Madagascar writes an absolute one, which is stale once the two files
 * have been copied elsewhere, so the header's own folder is tried next. */
static Status open_samples(const RsfHeader *header, VolumeFile *file, Error *error) {
    const char *name = find(header, "in", 0);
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
    close(file->fd);
    if (input_open(file->data_path, NULL, &file->fd, &file->size, error) == STATUS_OK)
        return STATUS_OK;
    error_detail(error, "%s names it with in=", header->path);
    return error_hint(error, "put the file of samples beside the header, or correct in=");
}

static Status read_header(char *text, int64_t size, VolumeFile *file, Error *error) {
    RsfHeader header = {.path = file->spec->path, .words = text};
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
    header.end = split_words(text);

    TRY(read_shape(&header, file, error));
    for (int number = 1; number <= file->grid.dimensions; number++)
        TRY(read_axis(&header, number, file, error));
    TRY(read_encoding(&header, file, error));
    file->unit = find_value_unit(&header);
    return open_samples(&header, file, error);
}

Status rsf_open(VolumeFile *file, const Triple *shape, Error *error) {
    (void)shape;
    int64_t size = min_i64(file->size, MAX_HEADER_BYTES);
    char *text = malloc((size_t)size + 1);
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
    const unsigned char *found = memmem(start, (size_t)size, "n1=", 3);
    return found && (found == start || isspace(found[-1])) &&
           !memchr(start, '\0', (size_t)(found - start)) && memmem(start, (size_t)size, "in=", 3);
}
