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

static int is_process(const struct dirent *entry) {
    return atoi(entry->d_name) > 0;
}

/* /proc/PID/task/TID/children would be quicker, but not every kernel has it. */
static int list_processes(struct dirent ***entries) {
    /* The /proc of another PID namespace has other processes under the same numbers. */
    Process self;
    bool is_ours = read_process("self", &self) && self.pid == getpid();
    int count = is_ours ? scandir("/proc", entries, is_process, NULL) : 0;
    return count > 0 ? count : 0;
}

typedef struct Search {
    int number;
    pid_t spared_group;
    Process *all; /* the descendants found so far gather at its front */
    size_t count, found, signalled;
} Search;

static void take(Search *search, size_t position) {
    Process process = search->all[position];
    search->all[position] = search->all[search->found];
    search->all[search->found++] = process;
    if (process.group != search->spared_group && kill(process.pid, search->number) == 0)
        search->signalled += process.state != 'Z';
}

size_t descendants_signal(int number, pid_t spared_group, bool (*spares)(void *context, pid_t pid),
                          void *context) {
    struct dirent **entries = NULL;
    int left = list_processes(&entries);
    Search search = {number, spared_group, .all = must(calloc(left + 1, sizeof(Process)))};
    /* The highest numbers first, and children on sight: a process that forks and exits over and
     * over is gone by the time that all others have been read. */
    for (pid_t self = getpid(); left-- > 0; free(entries[left])) {
        Process *process = &search.all[search.count];
        if (!read_process(entries[left]->d_name, process))
            continue;
        search.count++;
        if (process->parent == self && !(spares && spares(context, process->pid)))
            take(&search, search.count - 1);
    }
    for (size_t visited = 0; visited < search.found; visited++)
        for (size_t i = search.found; i < search.count; i++)
            if (search.all[i].parent == search.all[visited].pid)
                take(&search, i);
    free(entries);
    free(search.all);
    return search.signalled;
}
