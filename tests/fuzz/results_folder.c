/* Reads any bytes as the traces.json of a shot's folder, beside two traces of three samples. */
#include "coordinator/formats/npy.h"
#include "tests/fuzz/geometry.h"

static char folder[] = "/tmp/isofd-fuzz-XXXXXX", sidecar[64], samples[64];

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "we");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
}

static void remove_folder(void) {
    unlink(sidecar);
    unlink(samples);
    rmdir(folder);
}

static void make_folder(void) {
    if (!mkdtemp(folder) || atexit(remove_folder) != 0)
        abort();
    snprintf(sidecar, sizeof sidecar, "%s/traces.json", folder);
    snprintf(samples, sizeof samples, "%s/traces.npy", folder);
    char npy[NPY_HEADER_BYTES + 6 * sizeof(float)] = {0};
    npy_format_header(npy, 2, (int64_t[]){2, 3});
    write_file(samples, npy, sizeof npy);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!sidecar[0])
        make_folder();
    write_file(sidecar, bytes, size);
    read_geometry_at(folder, GEOMETRY_AUTO, size % 3 ? 0 : 2);
    return 0;
}
