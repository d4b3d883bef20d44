#include "coordinator/formats/npy.h"

#include "coordinator/formats/input.h"
#include "proto/box.h"
#include "proto/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file starts with the magic, two bytes of version, and the length of a Python dictionary
 * such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }. */
static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = 6, SHORT_PREAMBLE = 10, LONG_PREAMBLE = 12, MAX_DICTIONARY_BYTES = 16384 };

static const struct {
    const char *code;
    SampleType type;
} TYPES[] = {
    {"f4", SAMPLE_FLOAT32}, {"f8", SAMPLE_FLOAT64}, {"i1", SAMPLE_INT8},  {"i2", SAMPLE_INT16},
    {"i4", SAMPLE_INT32},   {"i8", SAMPLE_INT64},   {"u1", SAMPLE_UINT8}, {"u2", SAMPLE_UINT16},
    {"u4", SAMPLE_UINT32},  {"u8", SAMPLE_UINT64},  {"b1", SAMPLE_UINT8},
};

bool npy_has_magic(const void *bytes, int64_t size) {
    return size >= MAGIC_BYTES && memcmp(bytes, MAGIC, MAGIC_BYTES) == 0;
}

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t\r\n");
}

/* The text after 'key':, or "" when the key is absent. */
static const char *find_value(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    if (!found)
        return "";
    const char *end = found + strlen(key);
    if (*end != '\'' && *end != '"')
        return "";
    const char *colon = skip_blanks(end + 1);
    return *colon == ':' ? skip_blanks(colon + 1) : "";
}

static Status parse_type(const char *value, const char *path, Encoding *encoding, Error *error) {
    bool is_string = *value == '\'' || *value == '"';
    const char *code = value + is_string;
    int length = (int)strspn(code, "<>|=0123456789bcfiuMmOSUV");
    if (is_string && length == 3 && strchr("<>|=", code[0]))
        for (size_t i = 0; i < COUNT_OF(TYPES); i++)
            if (strncmp(code + 1, TYPES[i].code, 2) == 0) {
                *encoding = (Encoding){TYPES[i].type, code[0] == '>'};
                return STATUS_OK;
            }
    if (is_string)
        error_set(error, STATUS_INPUT,
                  "%s holds values of NumPy type '%.*s', which isofd cannot use", path,
                  length < 16 ? length : 16, code);
    else
        error_set(error, STATUS_INPUT, "%s holds records, not plain numbers", path);
    return error_hint(error, "save a real array: numpy.save(path, array.astype('float32'))");
}

static bool parse_shape(const char *value, NpyHeader *header) {
    if (*value != '(')
        return false;
    header->count = 1;
    const char *next = skip_blanks(value + 1);
    while (*next != ')') {
        if (!isdigit((unsigned char)*next) || header->rank == NPY_MAX_RANK)
            return false;
        char *end;
        int64_t length = strtoll(next, &end, 10);
        header->shape[header->rank++] = length;
        if (__builtin_mul_overflow(header->count, length, &header->count))
            return false;
        next = skip_blanks(end + (*end == 'L')); /* Python 2 wrote 3L */
        if (*next != ',' && *next != ')')
            return false;
        next = skip_blanks(next + (*next == ','));
    }
    return header->count <= INT64_MAX / 16;
}

static Status refuse_header(const char *path, Error *error) {
    error_set(error, STATUS_INPUT, "the npy header of %s is damaged", path);
    return error_hint(error, "save the array again with numpy.save");
}

static Status read_dictionary(int fd, const char *path, int64_t size, char *dictionary,
                              int64_t *data_offset, Error *error) {
    unsigned char start[LONG_PREAMBLE] = {0};
    TRY(file_read_at(fd, path, start, min_i64(size, LONG_PREAMBLE), 0, error));
    if (!npy_has_magic(start, size)) {
        error_set(error, STATUS_INPUT, "%s is not an npy file", path);
        return error_hint(error, "save one array with numpy.save");
    }
    int version = start[MAGIC_BYTES];
    Encoding length_type = {version == 1 ? SAMPLE_UINT16 : SAMPLE_UINT32, false};
    int64_t length = (int64_t)sample_decode(length_type, start + MAGIC_BYTES + 2);
    int64_t preamble = version == 1 ? SHORT_PREAMBLE : LONG_PREAMBLE;
    *data_offset = preamble + length;
    if (version < 1 || version > 3 || length > MAX_DICTIONARY_BYTES || *data_offset > size)
        return refuse_header(path, error);
    dictionary[length] = '\0';
    return file_read_at(fd, path, dictionary, length, preamble, error);
}

bool npy_is_meant(const char *path, const InputArray *array) {
    const char *suffix = strrchr(path, '.');
    return array || (suffix && strcasecmp(suffix, ".npy") == 0);
}

static Status describe_array(const InputArray *array, int64_t size, NpyHeader *header,
                             Error *error) {
    header->encoding.type = array->dtype == DTYPE_FLOAT64 ? SAMPLE_FLOAT64 : SAMPLE_FLOAT32;
    header->rank = array->rank;
    header->data_offset = array->offset_bytes;
    header->count = 1;
    bool fits =
        array->rank >= 0 && array->rank <= (int)COUNT_OF(array->shape) && array->offset_bytes >= 0;
    for (int axis = 0; fits && axis < array->rank; axis++) {
        header->shape[axis] = array->shape[axis];
        fits = array->shape[axis] >= 0 &&
               !__builtin_mul_overflow(header->count, array->shape[axis], &header->count);
    }
    if (fits && header->count <= (size - array->offset_bytes) / sample_bytes(header->encoding.type))
        return STATUS_OK;
    return error_set(error, STATUS_INPUT, "%s does not lie within its shared memory", array->name);
}

Status npy_read_header(int fd, const char *path, const InputArray *array, NpyHeader *header,
                       Error *error) {
    *header = (NpyHeader){0};
    struct stat info;
    int64_t size = fstat(fd, &info) == 0 ? info.st_size : 0;
    if (array)
        return describe_array(array, size, header, error);
    char dictionary[MAX_DICTIONARY_BYTES + 1];
    TRY(read_dictionary(fd, path, size, dictionary, &header->data_offset, error));

    const char *type = find_value(dictionary, "descr");
    const char *order = find_value(dictionary, "fortran_order");
    header->is_fortran_order = strncmp(order, "True", 4) == 0;
    if (!*type || (!header->is_fortran_order && strncmp(order, "False", 5) != 0) ||
        !parse_shape(find_value(dictionary, "shape"), header))
        return refuse_header(path, error);
    TRY(parse_type(type, path, &header->encoding, error));

    int64_t expected = header->data_offset + header->count * sample_bytes(header->encoding.type);
    if (size == expected)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "%s has %" PRId64 " bytes, but its header calls for %" PRId64,
              path, size, expected);
    return error_hint(error, size < expected ? "the file was cut short: copy or save it again"
                                             : "save one array to a file with numpy.save");
}

/* Where the value that is `index`-th in C order is stored. */
static int64_t stored_index(const NpyHeader *header, int64_t index) {
    if (!header->is_fortran_order)
        return index;
    int64_t stored = 0;
    for (int axis = header->rank - 1; axis >= 0; axis--) {
        stored = stored * header->shape[axis] + index % header->shape[axis];
        index /= header->shape[axis];
    }
    return stored;
}

static Status read_values(int fd, const char *path, int64_t max_count, const NpyHeader *header,
                          double **values, Error *error) {
    if (header->count > max_count)
        return error_set(error, STATUS_INPUT,
                         "%s holds %" PRId64 " values, but the limit is %" PRId64, path,
                         header->count, max_count);
    int64_t size = sample_bytes(header->encoding.type);
    char *bytes = malloc((size_t)(header->count * size) + 1);
    *values = malloc((size_t)(header->count + 1) * sizeof **values);
    Status status = bytes && *values ? file_read_at(fd, path, bytes, header->count * size,
                                                    header->data_offset, error)
                                     : input_no_memory(error, path);
    for (int64_t i = 0; status == STATUS_OK && i < header->count; i++)
        (*values)[i] = sample_decode(header->encoding, bytes + stored_index(header, i) * size);
    free(bytes);
    return status;
}

Status npy_load(const char *path, const InputArray *array, int64_t max_count, NpyHeader *header,
                double **values, Error *error) {
    *values = NULL;
    int fd;
    int64_t size;
    TRY(input_open(path, array, &fd, &size, error));
    Status status = npy_read_header(fd, path, array, header, error);
    if (status == STATUS_OK)
        status = read_values(fd, path, max_count, header, values, error);
    close(fd);
    if (status != STATUS_OK) {
        free(*values);
        *values = NULL;
    }
    return status;
}

static void format_header(char header[NPY_HEADER_BYTES], int rank, const int64_t *shape,
                          const char *is_fortran_order) {
    char lengths[64] = "";
    for (int axis = 0; axis < rank; axis++) {
        size_t used = strlen(lengths);
        snprintf(lengths + used, sizeof lengths - used, "%s%" PRId64, axis ? ", " : "",
                 shape[axis]);
    }
    char dictionary[2 * NPY_HEADER_BYTES];
    int length = snprintf(dictionary, sizeof dictionary,
                          "{'descr': '<f4', 'fortran_order': %s, 'shape': (%s%s), }",
                          is_fortran_order, lengths, rank == 1 ? "," : "");
    const char version_and_length[] = {1, 0, NPY_HEADER_BYTES - SHORT_PREAMBLE, 0};
    memset(header, ' ', NPY_HEADER_BYTES);
    memcpy(header, MAGIC, MAGIC_BYTES);
    memcpy(header + MAGIC_BYTES, version_and_length, sizeof version_and_length);
    memcpy(header + SHORT_PREAMBLE, dictionary,
           (size_t)min_i64(length, NPY_HEADER_BYTES - SHORT_PREAMBLE));
    header[NPY_HEADER_BYTES - 1] = '\n';
}

void npy_format_header(char header[NPY_HEADER_BYTES], int rank, const int64_t *shape) {
    format_header(header, rank, shape, "False");
}

void npy_format_fortran_header(char header[NPY_HEADER_BYTES], int rank, const int64_t *shape) {
    format_header(header, rank, shape, "True");
}
