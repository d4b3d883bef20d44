#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Allocation {
    struct Allocation *next;
    _Alignas(16) unsigned char bytes[];
} Allocation;

/* Reachable from here, so that the leak checker accepts them. */
static Allocation *allocations;
static char folder[PATH_MAX];
static pid_t folder_owner;

void *scratch_alloc(int64_t count, int64_t size) {
    Allocation *allocation = calloc(1, sizeof *allocation + (size_t)(count * size));
    if (!allocation)
        abort();
    allocation->next = allocations;
    allocations = allocation;
    return allocation->bytes;
}

void scratch_free(const void *memory) {
    for (Allocation **link = &allocations; *link; link = &(*link)->next) {
        Allocation *allocation = *link;
        if (allocation->bytes == memory) {
            *link = allocation->next;
            free(allocation);
            return;
        }
    }
}

static char *format_list(const char *format, va_list arguments) {
    char *made = NULL;
    int length = vasprintf(&made, format, arguments);
    if (length < 0)
        abort();
    char *text = memcpy(scratch_alloc(length + 1, 1), made, length);
    free(made);
    return text;
}

char *scratch_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_folder(void) {
    if (getpid() != folder_owner)
        return;
    if (getenv("ISOFD_TEST_KEEP"))
        fprintf(stderr, "kept %s\n", folder);
    else
        remove_tree(folder);
}

const char *scratch_folder(void) {
    if (!folder[0]) {
        const char *parent = getenv("TMPDIR");
        char *made = scratch_format("%s/isofd_test.XXXXXX", parent && parent[0] ? parent : "/tmp");
        cr_assert(mkdtemp(made) && realpath(made, folder), "%s: %s", made, strerror(errno));
        folder_owner = getpid();
        atexit(remove_folder);
    }
    return folder;
}

const char *scratch_path(const char *name) {
    return name[0] == '/' ? name : scratch_format("%s/%s", scratch_folder(), name);
}

const char *scratch_write_bytes(const char *name, const void *bytes, int64_t size) {
    char *path = scratch_format("%s", scratch_path(name));
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file, "cannot write %s: %s", path, strerror(errno));
    bool whole = size == 0 || fwrite(bytes, size, 1, file) == 1;
    bool closed = fclose(file) == 0;
    cr_assert(whole && closed, "cannot write %s: %s", path, strerror(errno));
    return path;
}

const char *scratch_write(const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return scratch_write_bytes(name, text, (int64_t)strlen(text));
}

char *scratch_read(const char *name, int64_t *size) {
    FILE *file = fopen(scratch_path(name), "rb");
    cr_assert_not_null(file, "cannot read %s: %s", name, strerror(errno));
    /* Files under /proc do not know their size, so read until the end. */
    int64_t room = 4096, filled = 0;
    char *text = scratch_alloc(room + 1, 1);
    while ((filled += (int64_t)fread(text + filled, 1, room - filled, file)) == room) {
        room *= 2;
        char *larger = memcpy(scratch_alloc(room + 1, 1), text, filled);
        scratch_free(text);
        text = larger;
    }
    fclose(file);
    if (size)
        *size = filled;
    return text;
}

bool scratch_exists(const char *name) {
    return access(scratch_path(name), F_OK) == 0;
}

void scratch_remove(const char *name) {
    remove_tree(scratch_path(name));
}

const char *scratch_outside_data(const char *name) {
    char *path = scratch_alloc(PATH_MAX, 1);
    if (!realpath(scratch_format("../shared/data/%s", name), path))
        cr_skip_test("../shared/data/%s is not there", name);
    return path;
}
