#include "tests/support/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PF_FORKNOEXEC = 0x40 }; /* Linux's flag of a process that has not called exec */

typedef struct {
    pid_t pid, parent, group;
    char state; /* 'X' once it is gone */
    bool has_called_exec;
} Process;

/* Reads the start of /proc/PID/NAME, with NULs as spaces. It is empty once the process is gone. */
static void read_proc(pid_t pid, const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    for (ssize_t i = 0; i < length; i++)
        if (text[i] == '\0')
            text[i] = ' ';
    text[length > 0 ? length : 0] = '\0';
}

static Process read_process(pid_t pid) {
    enum { PARENT, GROUP, SESSION, TERMINAL, TERMINAL_GROUP, FLAGS, FIELDS };
    char text[256];
    read_proc(pid, "stat", text, sizeof text);
    char *after_name = strrchr(text, ')'); /* ") STATE", and then the fields */
    if (!after_name)
        return (Process){.pid = pid, .state = 'X'};
    long fields[FIELDS];
    char *next = after_name + 3;
    for (int i = 0; i < FIELDS; i++)
        fields[i] = strtol(next, &next, 10);
    return (Process){.pid = pid,
                     .parent = (pid_t)fields[PARENT],
                     .group = (pid_t)fields[GROUP],
                     .state = after_name[2],
                     .has_called_exec = !(fields[FLAGS] & PF_FORKNOEXEC)};
}

bool pid_is_alive(pid_t pid) {
    char state = read_process(pid).state;
    return state != 'Z' && state != 'X';
}

bool pid_is_stopped(pid_t pid) {
    return read_process(pid).state == 'T';
}

static DIR *list_processes(void) {
    DIR *list = opendir("/proc");
    if (!list)
        abort();
    return list;
}

static bool next_process(DIR *list, Process *process) {
    for (struct dirent *entry; (entry = readdir(list));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0) {
            *process = read_process(pid);
            return true;
        }
    }
    return false;
}

pid_t process_find_child(pid_t parent, const char *text) {
    DIR *list = list_processes();
    pid_t found = 0;
    for (Process process; !found && next_process(list, &process);) {
        if (process.parent != parent)
            continue;
        char command[PATH_MAX]; /* a zombie's is empty */
        read_proc(process.pid, "cmdline", command, sizeof command);
        if (strstr(command, text))
            found = process.pid;
    }
    closedir(list);
    return found;
}

pid_t process_find_in_group(pid_t group) {
    DIR *list = list_processes();
    pid_t found = 0;
    for (Process process; !found && next_process(list, &process);)
        if (process.group == group && (process.has_called_exec || !HAS_LEAK_CHECKER))
            found = process.pid;
    closedir(list);
    return found;
}
