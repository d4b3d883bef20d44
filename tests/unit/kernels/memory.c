/* Blocks, and moving and scanning cells. */
#include "tests/support/program.h"
#include "tests/unit/kernels/state.h"

#include <math.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

Test(memory, blocks_come_zeroed_and_aligned_and_too_large_a_one_is_refused) {
    const Backend *backend = harness_backend();
    static const int64_t SIZES[] = {1, 4097, 2 << 20, (5 << 20) + 12};
    for (size_t i = 0; i < 4 * COUNT_OF(SIZES); i++) {
        int64_t bytes = SIZES[i / 4];
        Block block;
        assert_ok(backend->device.allocate(bytes, i & 2, &block, &error));
        cr_assert(block.bytes >= bytes && (uintptr_t)block.base % 256 == 0);
        char *pattern = scratch_alloc(bytes, 1);
        cr_assert_arr_eq(harness_fetch(block.base, bytes), pattern, bytes);
        backend->device.copy(STREAM_MAIN, block.base, memset(pattern, 7, bytes), bytes);
        backend->device.zero(STREAM_MAIN, (char *)block.base + bytes / 3, bytes / 2);
        char *got = harness_fetch(block.base, bytes);
        memset(pattern + bytes / 3, 0, bytes / 2);
        cr_assert_arr_eq(got, pattern, bytes);
        backend->device.release(&block);
    }
    for (int shareable = 0; shareable < 2; shareable++) {
        Block block = {0};
        Error error = {0};
        cr_assert_eq(backend->device.allocate(INT64_C(1) << 46, shareable, &block, &error),
                     STATUS_WORKER);
        cr_assert(error.fact[0] && !block.base);
        backend->device.release(&block);
        backend->device.close_import(&block);
    }
}

enum { SHARED_BYTES = (3 << 20) + 4 };
static const char GREETING[] = "from the neighbour";

/* In a child process. It first tries handles that are wrong, which must leave it usable. */
static bool greet_through(const Backend *backend, int socket) {
    unsigned char handle[HANDLE_BYTES], wrong[HANDLE_BYTES];
    Device device;
    Block block;
    Error error;
    if (read(socket, handle, sizeof handle) != sizeof handle ||
        backend->device.open(0, 1, &device, &error) != STATUS_OK)
        return false;
    for (int fill = 0; fill < 256; fill += 85)
        if (backend->device.import_block(memset(wrong, fill, sizeof wrong), &block, &error) ==
            STATUS_OK)
            return false;
    if (backend->device.import_block(handle, &block, &error) != STATUS_OK)
        return false;
    backend->device.copy(STREAM_EDGE, (char *)block.base + SHARED_BYTES - sizeof GREETING, GREETING,
                         sizeof GREETING);
    bool drained = false;
    Status status = backend->device.finish(STREAM_EDGE, PATIENCE_S, &drained, &error);
    backend->device.close_import(&block);
    return status == STATUS_OK && drained;
}

Test(memory, another_process_writes_into_an_exported_block_and_a_wrong_handle_is_refused) {
    int sockets[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets), 0);
    /* Neither CUDA nor OpenMP survives a fork, so it comes before the device is opened. */
    const Backend *backend = harness_unopened_backend();
    pid_t child = fork();
    if (child == 0) {
        close(sockets[0]);
        _exit(greet_through(backend, sockets[1]) ? 0 : 1);
    }
    Block block;
    unsigned char handle[HANDLE_BYTES] = {0};
    assert_ok(harness_backend()->device.allocate(SHARED_BYTES, true, &block, &error));
    assert_ok(backend->device.export_block(&block, handle, &error));
    cr_assert_eq(write(sockets[0], handle, sizeof handle), sizeof handle);
    int how = -1;
    WAIT_UNTIL(waitpid(child, &how, WNOHANG) == child);
    cr_assert_eq(how, 0, "the other process failed");
    const char *bytes = harness_fetch(block.base, SHARED_BYTES);
    cr_assert_str_eq(bytes + SHARED_BYTES - sizeof GREETING, GREETING);
    backend->device.release(&block);
}

Test(memory, a_cpu_handle_is_refused_once_its_number_stands_for_another_block) {
    Block block, other, imported;
    unsigned char handle[HANDLE_BYTES];
    assert_ok(cpu_backend.device.allocate(4096, true, &block, &error));
    assert_ok(cpu_backend.device.export_block(&block, handle, &error));
    cpu_backend.device.release(&block);
    Error refusal;
    cr_assert_eq(cpu_backend.device.import_block(handle, &imported, &refusal), STATUS_WORKER);
    assert_ok(cpu_backend.device.allocate(4096, true, &other, &error));
    cr_assert_eq(cpu_backend.device.import_block(handle, &imported, &refusal), STATUS_WORKER);
    cr_assert_null(imported.base);
    cpu_backend.device.release(&other);
}

Test(memory, the_cpu_is_listed_with_its_cores_memory_and_kernels) {
    DeviceList *list = scratch_alloc(1, sizeof *list);
    cpu_list_devices(list);
    cr_assert(list->cpu.cores >= 1 && list->cpu.cores <= sysconf(_SC_NPROCESSORS_ONLN));
    cr_assert(list->cpu.free_bytes > 0 && list->cpu.free_bytes <= list->cpu.total_bytes);
    cr_assert(list->cpu.index == -1 && list->cpu.name[0] && !list->cpu.trouble[0]);
    cr_assert(list->cpu.kernels & 1U << KERNEL_PORTABLE);
    cr_assert_not(list->cpu.kernels & 1U << KERNEL_HOPPER);
}

/* Unlike those of `advance`, it may start and end anywhere along z. */
static Box any_box(const Harness *harness, Dice *dice) {
    Box box = harness_random_box(harness, dice, harness->slab->held);
    box.lo[AXIS_Z] = dice_integer(dice, box.lo[AXIS_Z], box.hi[AXIS_Z] - 1);
    box.hi[AXIS_Z] = dice_integer(dice, box.lo[AXIS_Z] + 1, box.hi[AXIS_Z]);
    return box;
}

static Array dense_array(Box box) {
    int64_t row = box_length(box, AXIS_Z);
    return (Array){scratch_alloc(box_cells(box), sizeof(float)), box, row,
                   row * box_length(box, AXIS_Y)};
}

Test(memory, any_box_is_read_scaled_and_written_and_nothing_outside_it_changes) {
    Dice dice = {5};
    Harness *harness =
        harness_create((SlabCase){{80, 45, 67}, 4, .density = true, .members = 2, .member = 1});
    const Slab *slab = harness->slab;
    State wanted = state_take(harness);
    for (int i = 0; i < 12; i++) {
        Box box = i == 0 ? slab->held : any_box(harness, &dice);
        if (i % 4 == 1)
            box.hi[i / 4] = box.lo[i / 4] + 1;
        harness->note = scratch_format(", box %s", box_text(box));
        Array plain = dense_array(box), scaled = dense_array(box);
        assert_ok(harness->backend->device.read(&harness->wave->fields[CURRENT], NULL, box,
                                                plain.data, &error));
        assert_same_cells(harness, "what was read", plain, state_field(wanted, CURRENT), box);

        assert_ok(harness->backend->device.read(
            &harness->wave->fields[CURRENT], &slab->medium.root_density, box, scaled.data, &error));
        FOR_CELLS(box, x, y, z) {
            *array_cell(&plain, x, y, z) *=
                (float)harness->root_density[reference_index(harness->reference, x, y, z)];
        }
        assert_same_cells(harness, "what was scaled", scaled, plain, box);

        assert_ok(harness->backend->device.write(&harness->wave->fields[PREVIOUS], box, scaled.data,
                                                 &error));
        paste_cells(state_field(wanted, PREVIOUS), scaled, box);
        assert_same_state(state_take(harness), wanted);
    }
    harness_destroy(harness);
}

static Scan scan_plainly(State state, int field_count, Box box, Box skip) {
    Scan scan = {.bad_cell = -1};
    Array fields[] = {state_field(state, CURRENT), state_field(state, PREVIOUS)};
    FOR_CELLS(box, x, y, z) {
        for (int i = 0; i < field_count; i++) {
            float value = *array_cell(&fields[i], x, y, z);
            if (same_bits(value, 0) || box_contains(skip, box_of_cell(x, y, z)))
                continue;
            scan.nonzero = box_join(scan.nonzero, box_of_cell(x, y, z));
            scan.peak = fmaxf(scan.peak, fabsf(value));
            if (!isfinite(value) && scan.bad_cell < 0)
                scan.bad_cell = reference_index(state.harness->reference, x, y, z);
        }
    }
    return scan;
}

Test(memory, a_scan_bounds_every_set_bit_and_finds_the_first_cell_that_is_not_finite) {
    static const float VALUES[] = {1, -0.0F, 1e-42F, 3e38F, NAN, INFINITY, -INFINITY};
    static const int FIELDS[] = {CURRENT, PREVIOUS};
    Dice dice = {6};
    int bad_found = 0;
    for (int flat = 0; flat < 2; flat++) {
        Harness *harness =
            harness_create((SlabCase){{80, flat ? 0 : 37, 83}, 8, .members = 2, .member = flat});
        const Slab *slab = harness->slab;
        for (int i = 0; i < 40; i++) {
            harness->backend->device.zero(STREAM_MAIN, harness->wave->block.base,
                                          harness->wave->block.bytes);
            for (int k = 0; k < i % 10; k++) {
                Box at = any_box(harness, &dice);
                harness_set_cell(harness, &harness->wave->fields[k % 2],
                                 box_of_cell(at.lo[AXIS_X], at.hi[AXIS_Y] - 1, at.lo[AXIS_Z]),
                                 VALUES[dice_integer(&dice, 0, COUNT_OF(VALUES) - 1)]);
            }
            Box box = i % 3 ? slab->held : harness_random_box(harness, &dice, slab->held);
            Box skip = i % 2 ? any_box(harness, &dice) : (Box){0};
            int field_count = i % 4 == 3 ? 1 : 2;
            State state = state_take(harness);
            Scan got, wanted = scan_plainly(state, field_count, box, skip);
            assert_ok(harness->backend->operators.scan(harness->wave, FIELDS, field_count, box,
                                                       skip, &got, &error));
            cr_assert(box_contains(got.nonzero, wanted.nonzero) &&
                          box_contains(wanted.nonzero, got.nonzero),
                      "%s, in %s without %s: found %s, not %s", harness->name, box_text(box),
                      box_text(skip), box_text(got.nonzero), box_text(wanted.nonzero));
            cr_assert_eq(got.bad_cell, wanted.bad_cell, "%s, in %s without %s", harness->name,
                         box_text(box), box_text(skip));
            cr_assert(wanted.bad_cell >= 0 || got.peak == wanted.peak, "%s", harness->name);
            bad_found += got.bad_cell >= 0;
            state_free(state);
        }
        harness_destroy(harness);
    }
    cr_assert_gt(bad_found, 10);
}

Test(memory, the_streaming_kernel_reads_three_arrays_and_writes_one) {
    Harness *harness = harness_create((SlabCase){{20, 33, 70}, .order = 8});
    Reference *reference = harness->reference;
    harness->backend->operators.triad(harness->wave, CURRENT, PREVIOUS);
    for (int64_t i = 0; i < reference->cells; i++)
        reference->previous[i] =
            reference->current[i] * reference->speed[i] - reference->previous[i];
    assert_near(harness, "b", state_field(state_take(harness), PREVIOUS), reference->previous,
                harness->all, 2e-7);
    harness_destroy(harness);
}
