/* isofd-coord. This is the one place that prints a failure and picks the exit status. */
#include "config/describe.h"
#include "coordinator/cli/affinity.h"
#include "coordinator/cli/device_list.h"
#include "coordinator/cli/file_commands.h"
#include "coordinator/cli/run.h"
#include "coordinator/cli/serve.h"
#include "coordinator/log/log.h"
#include "coordinator/pool/probe.h"
#include "proto/address_space.h"
#include "proto/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { EXIT_SIGNALLED = 128 };

/* Where a standard stream was closed, the next file to be opened would take its place, and
 * messages would be written into it. */
static void fill_standard_streams(void) {
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

static Status print_devices(Error *error) {
    DeviceList list;
    TRY(probe_devices(NULL, &list, error));
    device_list_print(&list, stdout);
    return STATUS_OK;
}

static Status write_starter(const char *path, Error *error) {
    if (!path) {
        describe_starter(stdout);
        return STATUS_OK;
    }
    FILE *file = fopen(path, "wx");
    if (!file && errno == EEXIST) {
        error_write(error, STATUS_INPUT, (Where){.file = path}, "this file exists, and is kept");
        return error_hint(error, "give --init another name");
    }
    if (!file)
        return file_output_error(error, "create", path);
    describe_starter(file);
    bool has_failed = ferror(file);
    if (fclose(file) != 0 || has_failed) {
        Status status = file_output_error(error, "write", path);
        unlink(path);
        return status;
    }
    log_notice("wrote %s; run it with: isofd-coord %s", path, path);
    return STATUS_OK;
}

static Status obey(const Arguments *arguments, Cluster **cluster, int *signal, Error *error) {
    switch (arguments->command) {
    case COMMAND_DEVICES:
        return print_devices(error);
    case COMMAND_INSPECT:
    case COMMAND_EXPORT:
        return file_commands_run(arguments, error);
    case COMMAND_INIT:
        return write_starter(arguments->path, error);
    case COMMAND_SCHEMA:
        return describe_schema(stdout, error);
    case COMMAND_SERVE:
        return serve_client(signal, error);
    case COMMAND_VERSION:
        puts("isofd-coord " ISOFD_VERSION);
        return STATUS_OK;
    case COMMAND_HELP:
        arguments_print_help(stdout);
        return STATUS_OK;
    default:
        TRY(cluster_create(cluster, error));
        return run_job(arguments, *cluster, NULL, signal, error);
    }
}

int main(int argc, char **argv) {
    affinity_unbind(argv);
    address_space_spare();
    fill_standard_streams();
    Arguments arguments;
    Cluster *cluster = NULL;
    Error error;
    int signal = 0;
    Status status = arguments_create(argc, (const char *const *)argv, &arguments, &error);
    if (status == STATUS_OK)
        status = obey(&arguments, &cluster, &signal, &error);
    if (status == STATUS_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = file_output_error(&error, "write", "standard output");
    log_progress("");
    /* Before MPI ends, since mpirun stops every rank once one has exited with a failure. */
    if (status != STATUS_OK && cluster_rank(cluster) == 0)
        error_print(&error, stderr);
    cluster_destroy(cluster);
    arguments_destroy(&arguments);
    return status == STATUS_OK && signal ? EXIT_SIGNALLED + signal : (int)status;
}
