/* The daemon in unusual places: namespaces, cgroups, a bad drop-in and a kernel that says no. */
#include "socket/manager.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_timerfd_settime64
#define SYS_timerfd_settime64 SYS_timerfd_settime
#endif

/* Root in a container often may not make namespaces. */
static bool may_unshare(const char *option) {
    bool may = process_run(.argv = STRINGS("unshare", option, "true"))->status == 0;
    if (!may)
        fprintf(stderr, "Left out because it needs unshare %s: %s\n", option, tcase_name());
    return may;
}

static void break_timerfds(void *context) {
    (void)context;
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timerfd_settime, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timerfd_settime64, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH_OF(filter), filter});
}

TEST(an_alarm_that_cannot_be_set_is_reported_and_not_tried_for_ever) {
    Process *process = process_wait(tqd_launch(tqd_new(.prepare = break_timerfds)));
    ck_assert_int_eq(process->status, 1);
    assert_contains(process->err, "can't set a timerfd");
}

TEST(the_daemon_sleeps_towards_a_deadline_after_2038) {
    Tqd *tqd = tqd_start();
    schedule(client_connect(tqd), "'at':'2100-01-01T00:00:00Z'");
    assert_sleeps(tqd);
}

static const struct {
    const char *option;
    int status;
} drop_ins[] = {{"--user-memory=lots", 2}, {"--frobnicate", 2}, {"surplus", 2}, {"--version", 0}};

TEST_EACH(a_daemon_that_will_not_run_turns_waiting_clients_away, drop_ins) {
    Manager *manager = manager_new(NULL);
    manager->tqd->options.args = STRINGS(drop_ins[_i].option);
    Client *clients[] = {client_connect(manager->tqd), client_connect(manager->tqd)};
    ck_assert_int_eq(process_wait(tqd_launch(manager->tqd))->status, drop_ins[_i].status);
    for (int i = 0; i < LENGTH_OF(clients); i++) {
        assert_contains(client_line(clients[i]), "can't run with its options");
        ck_assert_int_eq(client_await_end(clients[i]), 0);
    }
}

static const Identity nobody = {65534, 65534, 0, NULL};

/* Only a process outside the new namespace may map more than one id. */
static void enter_user_namespace(void *context) {
    (void)context;
    if (unshare(CLONE_NEWUSER) < 0 || raise(SIGSTOP) != 0)
        _exit(126);
}

static bool is_stopped(pid_t pid) {
    return strstr(file_read(text_format("/proc/%d/status", pid)), "State:\tT");
}

static Tqd *start_in_user_namespace(const char *uid_map, const char *gid_map) {
    Tqd *tqd = tqd_new(.prepare = enter_user_namespace);
    pid_t pid = tqd_launch(tqd)->pid;
    AWAIT(is_stopped(pid));
    file_write(text_format("/proc/%d/uid_map", pid), uid_map, strlen(uid_map));
    file_write(text_format("/proc/%d/gid_map", pid), gid_map, strlen(gid_map));
    kill(pid, SIGCONT);
    AWAIT(file_exists(tqd->socket));
    return tqd;
}

/* With 65534 mapped too, a stranger would pass for that user. */
static const char *const uid_maps[] = {"0 0 1\n", "0 0 1\n65534 65534 1\n"};

TEST_AS_ROOT(users_that_a_namespace_does_not_map_are_refused) {
    for (int i = 0; i < LENGTH_OF(uid_maps) && may_unshare("--user"); i++) {
        Tqd *tqd = start_in_user_namespace(uid_maps[i], "0 0 1\n");
        schedule(client_connect(tqd), "'queue':'q','after':60");
        Client *stranger = client_connect_as(tqd, &ann);
        assert_json(client_reply(stranger), "{'ok':false,'error':'forbidden'}");
        ck_assert_int_eq(client_await_end(stranger), 0);
    }
}

TEST_AS_ROOT(groups_that_a_namespace_does_not_map_have_no_queue) {
    if (!may_unshare("--user"))
        return;
    Tqd *tqd = start_in_user_namespace(text_format("0 0 1\n%u %u 1\n", ann.uid, ann.uid),
                                       text_format("0 0 1\n%u %u 1\n", TEAM_GID, TEAM_GID));
    Client *client = client_connect_as(tqd, &ann);
    schedule(client, "'queue':'q','gid':%u,'after':60", TEAM_GID);
    client_refused(client, "forbidden", "{'op':'list','queue':'q','gid':%u}", nobody.gid);
}

TEST_AS_ROOT(nobody_is_a_user_like_any_other_where_all_are_mapped) {
    if (!may_unshare("--user") || !strstr(file_read("/proc/self/uid_map"), "4294967295"))
        return;
    Tqd *tqd = start_in_user_namespace("0 0 4294967295\n", "0 0 4294967295\n");
    schedule(client_connect_as(tqd, &nobody), "'queue':'q','gid':%u,'after':60", nobody.gid);
}

static const struct {
    const char *membership;
    const char *files; /* shell commands that make them */
} cgroups[] = {
    {"0::/a/b\n", "mkdir -p a/b; echo max >a/b/memory.max; echo $LIMIT >a/memory.max"},
    {"5:cpu,cpuacct:/c\n4:memory:/a/b\n0::/\n",
     "mkdir -p memory/a/b; echo 9223372036854771712 >memory/memory.limit_in_bytes;"
     "echo $LIMIT >memory/a/b/memory.limit_in_bytes"},
    /* A container sees its own group at the top. */
    {"4:cpuset,memory:/docker/1f\n", "mkdir memory; echo $LIMIT >memory/memory.limit_in_bytes"},
};

/* Shows the daemon the files "membership" and "tree" of a folder in place of the kernel's. */
static void mock_cgroups(void *folder) {
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount(text_format("%s/membership", (char *)folder), "/proc/self/cgroup", NULL, MS_BIND,
              NULL) < 0 ||
        mount(text_format("%s/tree", (char *)folder), "/sys/fs/cgroup", NULL, MS_BIND, NULL) < 0)
        _exit(126);
}

TEST_AS_ROOT(a_cgroup_of_either_version_bounds_the_default_memory) {
    for (int i = 0; i < LENGTH_OF(cgroups) && may_unshare("--mount"); i++) {
        char *folder = temp_dir();
        file_write(text_format("%s/membership", folder), cgroups[i].membership,
                   strlen(cgroups[i].membership));
        const char *script = text_format("set -e; LIMIT=%d; cd %s; mkdir tree; cd tree; %s",
                                         200 * MIB, folder, cgroups[i].files);
        ck_assert_int_eq(process_run(.argv = STRINGS("sh", "-c", script))->status, 0);
        assert_json(stats(client_connect(tqd_start(.prepare = mock_cgroups, .context = folder))),
                    "{'memory':{'limit':%d}}", 100 * MIB);
    }
}
