#include "tests/support/results.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char NPY_MAGIC[] = "\x93NUMPY\x01";
enum { NPY_PREFIX_BYTES = 10, NPY_HEADER_BYTES = 128 };

Tensor tensor_create(int rank, int64_t a, int64_t b, int64_t c) {
    return (Tensor){rank, {a, b, c}, a * b * c, scratch_alloc(a * b * c, sizeof(float))};
}

Tensor tensor_load(const char *name) {
    int64_t size;
    char *bytes = scratch_read(name, &size);
    cr_assert(size > NPY_PREFIX_BYTES && memcmp(bytes, NPY_MAGIC, sizeof NPY_MAGIC) == 0,
              "%s is not an npy file of version 1.0", name);
    int64_t start = NPY_PREFIX_BYTES + (uint8_t)bytes[8] + 256 * (uint8_t)bytes[9];
    cr_assert(start <= size && bytes[start - 1] == '\n', "%s has a broken header", name);
    bytes[start - 1] = '\0';
    const char *header = bytes + NPY_PREFIX_BYTES;
    cr_assert(strstr(header, "'<f4'") && strstr(header, "False") && strchr(header, '('),
              "%s is not float32 in C order: %s", name, header);

    int rank = 0;
    int64_t shape[3] = {1, 1, 1};
    for (char *at = strchr(header, '('), *end; rank < 3 && *at != ')'; at = end) {
        int64_t length = strtoll(at + 1, &end, 10);
        if (end == at + 1)
            break;
        shape[rank++] = length;
    }
    cr_assert_eq(size - start, shape[0] * shape[1] * shape[2] * (int64_t)sizeof(float),
                 "%s has %" PRId64 " bytes of values for %s", name, size - start, header);
    Tensor tensor = tensor_create(rank, shape[0], shape[1], shape[2]);
    memcpy(tensor.values, bytes + start, size - start);
    scratch_free(bytes);
    return tensor;
}

void tensor_save(const char *name, Tensor tensor) {
    const char *shape = "";
    for (int axis = 0; axis < tensor.rank; axis++)
        shape = scratch_format("%s%" PRId64 ",", shape, tensor.shape[axis]);
    const char *header =
        scratch_format("{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", shape);
    int64_t size = NPY_HEADER_BYTES + tensor.count * (int64_t)sizeof(float);
    char *bytes = scratch_alloc(size + 1, 1);
    int length = NPY_HEADER_BYTES - NPY_PREFIX_BYTES;
    memcpy(bytes, NPY_MAGIC, sizeof NPY_MAGIC);
    bytes[8] = (char)length;
    snprintf(bytes + NPY_PREFIX_BYTES, length + 1, "%-*s\n", length - 1, header);
    memcpy(bytes + NPY_HEADER_BYTES, tensor.values, size - NPY_HEADER_BYTES);
    scratch_write_bytes(name, bytes, size);
    scratch_free(bytes);
}

double tensor_peak(Tensor tensor) {
    float peak = 0;
    for (int64_t i = 0; i < tensor.count; i++) {
        if (isnan(tensor.values[i]))
            return NAN;
        peak = fmaxf(peak, fabsf(tensor.values[i]));
    }
    return peak;
}

double relative_l2_double(const float *values, const double *wanted, int64_t count) {
    double difference = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        difference += (values[i] - wanted[i]) * (values[i] - wanted[i]);
        size += wanted[i] * wanted[i];
    }
    double ratio = sqrt(difference / size);
    return isfinite(ratio) ? ratio : INFINITY;
}

double relative_l2(const float *values, const float *wanted, int64_t count) {
    double *widened = scratch_alloc(count, sizeof *widened);
    for (int64_t i = 0; i < count; i++)
        widened[i] = wanted[i];
    double ratio = relative_l2_double(values, widened, count);
    scratch_free(widened);
    return ratio;
}

void assert_same_npy(const char *name, const char *wanted_name) {
    Tensor got = tensor_load(name), wanted = tensor_load(wanted_name);
    cr_assert(got.rank == wanted.rank && memcmp(got.shape, wanted.shape, sizeof got.shape) == 0,
              "%s and %s differ in shape", name, wanted_name);
    double peak = tensor_peak(wanted);
    cr_assert(isfinite(peak) && peak > 0, "the peak of %s is %g", wanted_name, peak);
    for (int64_t i = 0; i < got.count; i++)
        if (!same_bits(got.values[i], wanted.values[i]))
            cr_assert_fail("%s[%" PRId64 "][%" PRId64 "][%" PRId64 "] is %.9g, but %.9g in %s",
                           name, i / (got.shape[1] * got.shape[2]), i / got.shape[2] % got.shape[1],
                           i % got.shape[2], got.values[i], wanted.values[i], wanted_name);
    scratch_free(got.values);
    scratch_free(wanted.values);
}

json_t *document_load(const char *name) {
    json_error_t error;
    json_t **kept = scratch_alloc(1, sizeof(json_t *));
    *kept = json_load_file(scratch_path(name), JSON_REJECT_DUPLICATES, &error);
    cr_assert_not_null(*kept, "%s:%d: %s", name, error.line, error.text);
    return *kept;
}

json_t *document_find(json_t *root, const char *path) {
    while (root && *path) {
        size_t length = strcspn(path, ".");
        root = json_is_array(root) ? json_array_get(root, strtoul(path, NULL, 10))
                                   : json_object_getn(root, path, length);
        path += length + (path[length] == '.');
    }
    return root;
}

static void assert_type(bool right, const char *type, json_t *root, const char *path) {
    if (!right)
        cr_assert_fail("%s is not %s in %s", path, type, json_dumps(root, JSON_ENCODE_ANY));
}

const char *document_text(json_t *root, const char *path) {
    json_t *value = document_find(root, path);
    assert_type(json_is_string(value), "a string", root, path);
    return json_string_value(value);
}

double document_number(json_t *root, const char *path) {
    json_t *value = document_find(root, path);
    assert_type(json_is_number(value), "a number", root, path);
    return json_number_value(value);
}

int64_t document_integer(json_t *root, const char *path) {
    json_t *value = document_find(root, path);
    assert_type(json_is_integer(value), "an integer", root, path);
    return json_integer_value(value);
}

int64_t document_length(json_t *root, const char *path) {
    json_t *value = document_find(root, path);
    assert_type(json_is_array(value), "a list", root, path);
    return (int64_t)json_array_size(value);
}
