/* Blocks are mappings on huge pages where the system has them: a step reads some twenty planes
 * at once, which small pages would keep out of the TLB. A shareable block is a memfd. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1; older kernels refuse it, which does no harm */
#endif

enum { HUGE_PAGE = 2 << 20, SMALL_PAGE = 4096, COPY_PIECE = 1 << 16, NO_FD = -1 };

/* Tells another process of this user where to find a block, and how to know it. */
typedef struct {
    int64_t pid, fd, bytes;
    uint64_t device, inode;
} MemfdHandle;
_Static_assert(sizeof(MemfdHandle) <= HANDLE_BYTES, "a handle must fit");

static int64_t mapped_bytes(int64_t bytes) {
    return bytes < HUGE_PAGE ? max_i64(bytes, 1) : round_up(bytes, HUGE_PAGE);
}

/* Maps a file, or new memory, from the start of a huge page. NULL, with errno, when it cannot. */
static char *map_aligned(int64_t bytes, int fd) {
    int access = PROT_READ | PROT_WRITE;
    int kind = fd == NO_FD ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    if (bytes < HUGE_PAGE) {
        char *base = mmap(NULL, bytes, access, kind, fd, 0);
        return base == MAP_FAILED ? NULL : base;
    }
    char *room = mmap(NULL, bytes + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    int64_t before = (int64_t)(-(uintptr_t)room % HUGE_PAGE);
    char *base = room + before;
    if (mmap(base, bytes, access, kind | MAP_FIXED, fd, 0) == MAP_FAILED) {
        munmap(room, bytes + HUGE_PAGE);
        return NULL;
    }
    if (before > 0)
        munmap(room, before);
    munmap(base + bytes, HUGE_PAGE - before);
    madvise(base, bytes, MADV_HUGEPAGE);
    return base;
}

/* Faults the pages in now, and on every thread's memory node, instead of in the time loop. */
static void touch_pages(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const Block *block = context;
    for (int64_t page = first; page < end; page++) {
        char *start = (char *)block->base + page * HUGE_PAGE;
        start[0] = 0;
        /* Most systems give a memfd huge pages only when asked in this way. */
        if (block->token != NO_FD && madvise(start, HUGE_PAGE, MADV_COLLAPSE) == 0)
            continue;
        for (int64_t at = 0; at < HUGE_PAGE; at += SMALL_PAGE)
            start[at] = 0;
    }
}

static Status refuse_allocation(int64_t bytes, int cause, Error *error) {
    error_write(error, STATUS_WORKER, (Where){0}, "cannot allocate %.1f MiB of memory: %s",
                (double)bytes / (1 << 20), strerror(cause));
    return error_hint(error, "close other programs, raise the limits of `ulimit`, or use a "
                             "smaller grid");
}

Status cpu_allocate(int64_t bytes, bool shareable, Block *block, Error *error) {
    *block = (Block){0};
    /* The system would promise it, and then kill some process when the pages are touched. */
    if (bytes > cpu_total_bytes())
        return refuse_allocation(bytes, ENOMEM, error);
    int64_t size = mapped_bytes(bytes);
    int fd = shareable ? memfd_create("isofd-slab", MFD_CLOEXEC) : NO_FD;
    bool backed = !shareable || (fd >= 0 && ftruncate(fd, size) == 0);
    char *base = backed ? map_aligned(size, fd) : NULL;
    if (!base) {
        int cause = errno;
        if (fd >= 0)
            close(fd);
        return refuse_allocation(bytes, cause, error);
    }
    *block = (Block){base, bytes, fd};
    threads_run(threads_count(), size / HUGE_PAGE, touch_pages, block);
    return STATUS_OK;
}

void cpu_release(Block *block) {
    if (!block->base)
        return;
    munmap(block->base, mapped_bytes(block->bytes));
    if (block->token != NO_FD)
        close((int)block->token);
    *block = (Block){0};
}

Status cpu_export_block(const Block *block, unsigned char handle[HANDLE_BYTES], Error *error) {
    struct stat file;
    if (!block->base || fstat((int)block->token, &file) != 0)
        return error_set(error, STATUS_WORKER, "cannot export a block that is not shareable");
    MemfdHandle own = {getpid(), block->token, block->bytes, file.st_dev, file.st_ino};
    memset(handle, 0, HANDLE_BYTES);
    memcpy(handle, &own, sizeof own);
    return STATUS_OK;
}

static bool is_handles_file(const MemfdHandle *handle, const struct stat *file) {
    return file->st_dev == handle->device && file->st_ino == handle->inode &&
           handle->bytes <= file->st_size && file->st_size == mapped_bytes(handle->bytes);
}

Status cpu_import_block(const unsigned char handle[HANDLE_BYTES], Block *block, Error *error) {
    *block = (Block){0};
    MemfdHandle other;
    memcpy(&other, handle, sizeof other);
    char path[64];
    snprintf(path, sizeof path, "/proc/%lld/fd/%lld", (long long)other.pid, (long long)other.fd);
    /* The number may by now stand for another file, which must not even be opened. */
    struct stat file;
    bool found = stat(path, &file) == 0;
    if (found && !is_handles_file(&other, &file))
        return error_set(error, STATUS_WORKER, "%s is not the neighbour's block", path);
    int fd = found ? open(path, O_RDWR | O_CLOEXEC) : NO_FD;
    char *base = fd >= 0 ? map_aligned(file.st_size, fd) : NULL;
    int cause = errno;
    if (fd >= 0)
        close(fd);
    if (!base)
        return error_set(error, STATUS_WORKER, "cannot map the neighbour's block %s: %s", path,
                         strerror(cause));
    *block = (Block){base, other.bytes, NO_FD};
    return STATUS_OK;
}

typedef struct {
    char *to;
    const char *from; /* NULL for zeros */
    int64_t bytes;
} Filling;

static void fill_pieces(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const Filling *work = context;
    int64_t at = first * COPY_PIECE, bytes = min_i64(end * COPY_PIECE, work->bytes) - at;
    if (work->from)
        memcpy(work->to + at, work->from + at, bytes);
    else
        memset(work->to + at, 0, bytes);
}

void cpu_copy(Stream stream, void *to, const void *from, int64_t bytes) {
    (void)stream;
    threads_run(threads_for_work(bytes / 16), divide_up(bytes, COPY_PIECE), fill_pieces,
                &(Filling){to, from, bytes});
}

void cpu_copy_rows(Stream stream, const Array *to, const Array *from, Box box) {
    for (int64_t x = box.lo[AXIS_X]; !box_is_empty(box) && x < box.hi[AXIS_X]; x++)
        cpu_copy(stream, array_cell(to, x, box.lo[AXIS_Y], 0),
                 array_cell(from, x, box.lo[AXIS_Y], 0),
                 box_length(box, AXIS_Y) * from->row * (int64_t)sizeof(float));
}

void cpu_zero(Stream stream, void *memory, int64_t bytes) {
    cpu_copy(stream, memory, NULL, bytes);
}
