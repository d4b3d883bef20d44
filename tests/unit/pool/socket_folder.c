#include "coordinator/pool/socket_folder.h"

#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From inside the scratch folder, whose own path may be too long for a socket. */
static SocketFolder make_folder(void) {
    cr_assert_eq(chdir(scratch_folder()), 0);
    SocketFolder folder;
    Error error;
    cr_assert_eq(socket_folder_create(".", &folder, &error), STATUS_OK, "%s", error.fact);
    scratch_write(folder.socket_path, "in place of the socket");
    return folder;
}

Test(socket_folder, it_is_private_and_goes_with_its_socket) {
    SocketFolder folder = make_folder(), copy = folder;
    struct stat info;
    cr_assert_eq(stat(folder.path, &info), 0);
    cr_assert_eq(info.st_mode & 0777, 0700);
    socket_folder_destroy(&folder);
    cr_assert_not(scratch_exists(copy.path));
}

Test(socket_folder, the_next_run_removes_an_abandoned_one_and_nothing_else) {
    SocketFolder in_use = make_folder(), abandoned = make_folder(), filled = make_folder();
    const char *notes = scratch_write(scratch_format("%s/notes.txt", filled.path), "mine");
    scratch_write("isofd-results/socket", "mine");
    close(abandoned.lock_fd);
    close(filled.lock_fd);

    make_folder();
    cr_assert_not(scratch_exists(abandoned.path));
    cr_assert(scratch_exists(in_use.socket_path));
    cr_assert(scratch_exists(notes));
    cr_assert(scratch_exists("isofd-results/socket"));
}

Test(socket_folder, a_parent_too_long_for_a_socket_is_refused_by_name) {
    const char *parent = scratch_format("%s/%0100d", scratch_folder(), 0);
    cr_assert_eq(mkdir(parent, 0700), 0);
    SocketFolder folder;
    Error error;
    cr_assert_neq(socket_folder_create(parent, &folder, &error), STATUS_OK);
    cr_assert_not_null(strstr(error.fact, parent));
    cr_assert_eq(rmdir(parent), 0);
}
