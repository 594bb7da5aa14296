#include "tqctl/worker/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tqctl/output/report.h"

typedef struct Process {
    pid_t pid, parent, group;
    char state;
} Process;

void descendants_adopt(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static bool read_process(const char *name, Process *process) {
    char path[300], text[256];
    snprintf(path, sizeof path, "/proc/%s/stat", name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    /* "pid (name) state parent group ...", where the name may hold anything. */
    const char *rest = strrchr(text, ')');
    process->pid = atoi(text);
    return rest &&
           sscanf(rest, ") %c %d %d", &process->state, &process->parent, &process->group) == 3;
}

/* /proc/PID/task/TID/children would be quicker, but not every kernel has it. */
static Process *read_processes(size_t *count) {
    Process *processes = NULL, process;
    /* The /proc of another PID namespace has other processes under the same numbers. */
    DIR *folder =
        read_process("self", &process) && process.pid == getpid() ? opendir("/proc") : NULL;
    if (!folder)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (atoi(entry->d_name) > 0 && read_process(entry->d_name, &process)) {
            processes = array_grow(processes, *count, sizeof process);
            processes[(*count)++] = process;
        }
    }
    closedir(folder);
    return processes;
}

size_t descendants_signal(int number, pid_t spared_group, bool (*spares)(void *context, pid_t pid),
                          void *context) {
    size_t count = 0, found = 0, signalled = 0;
    Process *all = read_processes(&count);
    /* Breadth first: the descendants found so far gather at the front of the array. */
    for (size_t visited = 0; visited <= found; visited++) {
        pid_t parent = visited == 0 ? getpid() : all[visited - 1].pid;
        for (size_t i = found; i < count; i++) {
            Process process = all[i];
            if (process.parent != parent || (spares && spares(context, process.pid)))
                continue;
            all[i] = all[found];
            all[found++] = process;
            if (process.group != spared_group && kill(process.pid, number) == 0)
                signalled += process.state != 'Z';
        }
    }
    free(all);
    return signalled;
}
