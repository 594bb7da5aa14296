/* Starting and stopping: the command line, the socket file, activation, and sleep. */
#include "socket/manager.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

static mode_t mode_of(const char *path) {
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status.st_mode & 0777;
}

static const int stop_signals[] = {SIGTERM, SIGINT};

TEST_EACH(the_socket_is_open_to_all_and_removed_at_exit, stop_signals) {
    umask(077);
    Tqd *tqd = tqd_start();
    ck_assert_int_eq(mode_of(tqd->socket), 0666);
    ck_assert_int_eq(mode_of(tqd->state_dir), 0700);
    ck_assert_int_eq(process_status_field(tqd->process->pid, "Threads"), 1);
    ck_assert_int_eq(process_stop(tqd->process, stop_signals[_i])->status, 0);
    ck_assert(!file_exists(tqd->socket));
}

TEST(a_stale_socket_is_replaced) {
    Tqd *tqd = tqd_start();
    tqd_kill(tqd);
    ck_assert(file_exists(tqd->socket));
    client_ok(client_connect(tqd_resume(tqd)), "{'op':'ping'}");
}

TEST(a_live_socket_is_refused) {
    Tqd *first = tqd_start();
    Process *second = process_wait(tqd_launch(tqd_new(.socket = first->socket)));
    ck_assert_int_eq(second->status, 1);
    assert_contains(second->err, first->socket);
    client_ok(client_connect(first), "{'op':'ping'}");
}

TEST(a_file_that_is_no_socket_is_left_alone) {
    Tqd *tqd = tqd_new();
    file_write(tqd->socket, "precious", 8);
    ck_assert_int_eq(process_wait(tqd_launch(tqd))->status, 1);
    ck_assert_str_eq(file_read(tqd->socket), "precious");
}

TEST(a_daemon_does_not_remove_its_successors_socket) {
    Tqd *first = tqd_start();
    ck_assert_int_eq(remove(first->socket), 0);
    Tqd *second = tqd_start(.socket = first->socket);
    tqd_stop(first);
    client_ok(client_connect(second), "{'op':'ping'}");
}

TEST(an_unusable_socket_path_is_reported) {
    const char *paths[] = {temp_path("missing/tqd.sock"), temp_path(text_repeat("x", 120))};
    for (int i = 0; i < LENGTH_OF(paths); i++) {
        Process *process = process_wait(tqd_launch(tqd_new(.socket = paths[i])));
        ck_assert(process->status == 1 || process->status == 2);
        assert_contains(process->err, i == 0 ? paths[i] : "too long");
    }
}

TEST(the_longest_socket_path_works) {
    const char *folder = temp_dir();
    tqd_start(.socket = text_format("%s/%s", folder, text_repeat("x", 106 - strlen(folder))));
}

TEST(the_environment_gives_the_socket_and_the_state_folder) {
    const char *folder = temp_dir(), *socket = temp_path("tqd.sock");
    const char *cases[][2] = {{"STATE_DIRECTORY=%s/managed", "%s/managed"},
                              {"XDG_STATE_HOME=%s/xdg", "%s/xdg/tqd"},
                              {"XDG_STATE_HOME=", "%s/.local/state/tqd"}};
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        const char *setting = strchr(cases[i][0], '%') ? fill_in(cases[i][0], folder) : cases[i][0];
        Process *process = process_start(.argv = STRINGS(build_path("tqd")),
                                         .env = STRINGS(text_format("TQD_SOCKET=%s", socket),
                                                        text_format("HOME=%s", folder), setting));
        AWAIT(file_exists(socket));
        schedule(client_connect(tqd_new(.socket = socket)), "'queue':'q','after':60");
        ck_assert(file_exists(fill_in(cases[i][1], folder)));
        ck_assert_int_eq(process_stop(process, SIGTERM)->status, 0);
    }
}

TEST(bad_usage_is_named_and_starts_nothing) {
    const char *cases[][2] = {{"--user-memory", "lots"},
                              {"--user-memory", "-1"},
                              {"--user-memory", ""},
                              {"--max-memory", "99999999999999999999"},
                              {"--max-memory", "99999999999G"},
                              {"--user-connections", "0"},
                              {"--user-connections", "2x"},
                              {"--user-memory", NULL},
                              {"--frobnicate", NULL},
                              {"surplus", NULL}};
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Tqd *tqd = tqd_new(.args = STRINGS(cases[i][0], cases[i][1]));
        Process *process = process_wait(tqd_launch(tqd));
        ck_assert_int_eq(process->status, 2);
        assert_contains(process->err, cases[i][0]);
        ck_assert(!file_exists(tqd->socket) && !file_exists(tqd->state_dir));
    }
}

TEST(sizes_are_read_as_people_write_them) {
    const char *sizes[] = {"16M", "16m", "16384K", "16777216", "16MiB"};
    for (int i = 0; i < LENGTH_OF(sizes); i++)
        assert_json(stats(client_connect(
                        tqd_start(.args = STRINGS("--user-memory", sizes[i], "--max-memory=1G")))),
                    "{'memory':{'user_limit':%d,'limit':%d}}", 16 * MIB, 1024 * MIB);
}

TEST(help_and_version_go_to_standard_output) {
    Process *help = process_wait(tqd_launch(tqd_new(.args = STRINGS("--help"))));
    Process *version = process_wait(tqd_launch(tqd_new(.args = STRINGS("--version"))));
    ck_assert(help->status == 0 && version->status == 0);
    assert_contains(help->out, "--user-connections");
    assert_contains(version->out, PACKAGE_VERSION);
}

TEST(an_idle_daemon_never_wakes) {
    Tqd *tqd = tqd_start();
    Client *client = subscriber(tqd, "'queue':'q'");
    schedule_many(client, "", 10000, "'after':'1h'");
    schedule(client, "'queue':'q','cron':'0 0 29 2 *'");
    schedule(client, "'queue':'unwatched','every':'1ms'");
    schedule(client, "'queue':'q','after':'1ms','every':'1ms'");
    client_event(client);
    assert_sleeps(tqd);
}

TEST(an_activated_daemon_serves_who_was_waiting_and_leaves_the_socket) {
    Manager *manager = manager_new(NULL);
    Client *early = client_connect(manager->tqd);
    client_send(early, "{'op':'schedule','queue':'q','after':60}");
    manager_start(manager);
    assert_json(client_reply(early), "{'ok':true}");
    AWAIT(manager_has_heard(manager, "STATUS="));
    manager_stop(manager);
    ck_assert(file_exists(manager->tqd->socket));
}

TEST(the_watchdog_is_fed_while_idle) {
    Manager *manager = manager_new("WATCHDOG_USEC=100000");
    manager_start(manager);
    for (int i = 0; i < 3; i++) {
        manager->heard = "";
        AWAIT(manager_has_heard(manager, "WATCHDOG=1"));
    }
    manager_stop(manager);
}
