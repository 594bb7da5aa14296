/* What clients and operators see of the store's faults, through the real daemon. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "disk.h"

#define EXIT_STORE 78

static void schedule(Client *client, const char *name) {
    client_ok(client, "{'op':'schedule','queue':'q','name':'%s','after':'1h'}", name);
}

static int64_t timer_count(Client *client) {
    return field_int(client_ok(client, "{'op':'stats'}"), "timers");
}

static bool storage_is(Client *client, const char *state) {
    return strcmp(field_text(client_ok(client, "{'op':'stats'}"), "storage"), state) == 0;
}

static void assert_connection_timers_work(const Tqd *tqd) {
    Client *client = client_connect(tqd);
    client_ok(client, "{'op':'schedule','after':'1ms','name':'mine'}");
    assert_json(client_event(client), "{'name':'mine'}");
    client_close(client);
}

/* Returns how many were accepted. */
static int schedule_until_refused(Client *client) {
    const char *data = text_repeat("x", 20000);
    for (int count = 0;; count++) {
        Json *reply = client_call(
            client, "{'op':'schedule','queue':'q','name':'big%d','after':'1h','data':'%s'}", count,
            data);
        if (field_at(reply, "error")) {
            assert_json(reply, "{'error':'storage_failed'}");
            return count;
        }
    }
}

TEST_AS_ROOT(a_full_disk_refuses_only_new_durable_timers) {
    const char *disk = small_disk(8192);
    Tqd *tqd = tqd_start(.state_dir = text_format("%s/state", disk));
    Client *client = client_connect(tqd);
    schedule(client, "kept");
    schedule(client, "cancelled");
    client_ok(client, "{'op':'schedule','queue':'due','after':0}");
    int accepted = schedule_until_refused(client);
    ck_assert_int_gt(accepted, 100);
    disk_fill(disk);

    tqd_kill(tqd);
    client = client_connect(tqd_resume(tqd));
    ck_assert(storage_is(client, "full"));
    client_refused(client, "storage_failed",
                   "{'op':'schedule','queue':'q','name':'kept','after':0}");
    assert_json(client_ok(client, "{'op':'list','queue':'q','name':'kept','state':'pending'}"),
                "{'timers':[{'name':'kept'}]}");
    assert_connection_timers_work(tqd);
    assert_json(client_ok(client, "{'op':'cancel','queue':'q','name':'cancelled'}"),
                "{'cancelled':1}");
    client_ok(client, "{'op':'subscribe','queue':'due'}");
    int64_t receipt = field_int(client_event(client), "receipt");
    assert_json(client_ok(client, "{'op':'ack','receipt':%" PRId64 "}", receipt), "{'acked':1}");

    tqd_restart(tqd);
    client = client_connect(tqd);
    ck_assert_int_eq(timer_count(client), accepted + 1);
    client_ok(client, "{'op':'cancel','queue':'q','prefix':'big'}");
    schedule(client, "at once");
}

TEST_AS_ROOT(the_daemon_recovers_when_space_returns) {
    const char *disk = small_disk(8192);
    disk_fill(disk);
    Tqd *tqd = tqd_start(.state_dir = text_format("%s/state", disk));
    Client *client = client_connect(tqd);
    for (int round = 0; round < 2; round++) {
        ck_assert_int_le(schedule_until_refused(client), round);
        assert_connection_timers_work(tqd);
        disk_unfill(disk);
        AWAIT(storage_is(client, "ok"));
        schedule(client, "again");
        disk_fill(disk);
    }
}

static void assert_cancels(Client *client, const char *name) {
    assert_json(client_ok(client, "{'op':'cancel','queue':'q','name':'%s'}", name),
                "{'cancelled':1}");
}

/* Returns how many were accepted. */
static int schedule_jobs_until_refused(Client *client) {
    for (int count = 0, size = 500;;) {
        Json *reply =
            client_call(client, "{'op':'schedule','queue':'due','after':0,'payloads':[%s0]}",
                        text_repeat("0,", (size_t)size - 1));
        if (!field_at(reply, "error"))
            count += size;
        else if ((size /= 2) == 0)
            return count;
    }
}

TEST_AS_ROOT(retry_reasons_cannot_keep_anyone_from_cancelling) {
    const char *disk = small_disk(4096);
    Tqd *tqd = tqd_start(.state_dir = text_format("%s/state", disk));
    Client *client = client_connect(tqd);
    schedule(client, "first");
    schedule(client, "second");
    int jobs = schedule_jobs_until_refused(client);
    ck_assert_int_gt(jobs, 10000);
    disk_fill(disk);
    client_ok(client, "{'op':'subscribe','queue':'due','prefetch':500}");
    const char *reason = text_repeat("r", 60);
    for (int offers = 0, replies = 0; replies < jobs;) {
        const char *line = client_line(client);
        const char *receipt = strstr(line, "\"receipt\":");
        if (!receipt) {
            replies += strstr(line, "\"ok\":true") != NULL;
            continue;
        }
        long long number = strtoll(strchr(receipt, ':') + 1, NULL, 10);
        if (++offers % 100)
            client_send(client, "{'op':'retry','receipt':%lld,'after':'1h','reason':'%s'}", number,
                        reason);
        else
            client_send(client, "{'op':'ack','receipt':%lld}", number);
    }
    assert_cancels(client_connect(tqd), "first");
    tqd_kill(tqd);
    client = client_connect(tqd_resume(tqd));
    assert_cancels(client, "second");
    assert_json(client_ok(client, "{'op':'cancel','queue':'due','all':true}"), "{'cancelled':%d}",
                jobs - jobs / 100);
    ck_assert_ptr_null(strstr(process_err(tqd->process), "no space"));
}

static void send_batch_of_2_megabytes(Client *client) {
    char *names = suite_alloc(1000 * sizeof "'999',");
    for (int i = 0, length = 0; i < 1000; i++)
        length += sprintf(names + length, "%s\"%d\"", i ? "," : "", i);
    client_send(client, "{'op':'schedule','queue':'batch','after':'1h','names':[%s],'data':'%s'}",
                names, text_repeat("x", 2000));
}

TEST_AS_ROOT(a_batch_that_meets_a_disk_filled_meanwhile_holds_up_nobody) {
    const char *disk = small_disk(64 * 1024);
    Tqd *tqd = tqd_start(.state_dir = text_format("%s/state", disk));
    Client *other = client_connect_as(tqd, &(Identity){.uid = 4243, .gid = 4243});
    schedule(other, "mine");
    disk_fill(disk);
    Client *client = client_connect(tqd);
    send_batch_of_2_megabytes(client);
    assert_cancels(other, "mine");
    assert_json(client_reply(client), "{'error':'storage_failed'}");
    ck_assert_int_eq(timer_count(client), 0);
    ck_assert(storage_is(client, "full"));
}

TEST_AS_ROOT(a_large_batch_is_accepted_on_a_small_disk_that_has_the_space) {
    Tqd *tqd = tqd_start(.state_dir = text_format("%s/state", small_disk(16 * 1024)));
    Client *client = client_connect(tqd);
    send_batch_of_2_megabytes(client);
    assert_json(client_reply(client), "{'ok':true}");
    tqd_kill(tqd);
    ck_assert_int_eq(timer_count(client_connect(tqd_resume(tqd))), 1000);
}

TEST(the_daemon_survives_a_limit_on_file_size) {
    Tqd *tqd = tqd_start(.wrapper = STRINGS("prlimit", "--fsize=3000000"));
    Client *client = client_connect(tqd);
    int accepted = schedule_until_refused(client);
    ck_assert_int_gt(accepted, 50);
    assert_json(client_ok(client, "{'op':'cancel','queue':'q','all':true}"), "{'cancelled':%d}",
                accepted);
    schedule(client, "again");
}

TEST(the_largest_batch_is_accepted_on_a_roomy_disk) {
    Client *client = client_connect(tqd_start());
    const char *names = "\"0\"";
    for (int i = 1; i < 30; i++)
        names = text_format("%s,\"%d\"", names, i);
    const char *data = text_repeat("x", 250000);
    for (int i = 0; i < 4; i++)
        client_send(client, "{'op':'schedule','queue':'q','after':60,'names':[%s],'data':'%s'}",
                    names, data);
    for (int i = 0; i < 4; i++)
        assert_json(client_reply(client), "{'ok':true}");
}

TEST(no_reply_is_sent_while_syncs_fail) {
    shim_load();
    Tqd *tqd = tqd_start();
    Client *waiting = client_connect(tqd);
    Client *other = client_connect(tqd);
    schedule(waiting, "before");
    shim_set("fail", true);
    client_send(waiting, "{'op':'schedule','queue':'q','name':'during','after':'1h'}");
    AWAIT(storage_is(other, "failing"));
    client_refused(other, "storage_failed", "{'op':'schedule','queue':'q','after':'1h'}");
    assert_connection_timers_work(tqd);
    ck_assert_ptr_null(client_poll_line(waiting, 300));
    assert_contains(process_err(tqd->process), "Input/output error");
    shim_set("fail", false);
    assert_json(client_reply(waiting), "{'ok':true}");
    schedule(other, "after");
    tqd_kill(tqd);
    ck_assert_int_eq(timer_count(client_connect(tqd_resume(tqd))), 3);
}

TEST(timers_fire_while_a_sync_hangs) {
    shim_load();
    Tqd *tqd = tqd_start();
    Client *waiting = client_connect(tqd);
    Client *other = client_connect(tqd);
    schedule(waiting, "before");
    shim_set("stall", true);
    client_send(waiting, "{'op':'schedule','queue':'due','after':0}");
    AWAIT(shim_is_set("stalled"));
    client_ok(other, "{'op':'subscribe','queue':'due'}");
    client_ok(other, "{'op':'schedule','every':'2ms','count':20,'name':'tick'}");
    for (int i = 0; i < 20; i++)
        assert_json(client_event(other), "{'name':'tick'}");
    ck_assert_ptr_null(client_poll_line(waiting, 0));
    shim_set("stall", false);
    assert_json(client_reply(waiting), "{'ok':true}");
    assert_json(client_event(other), "{'queue':'due'}");
}

static void assert_start_refused(Tqd *tqd, const char *reason) {
    const char *before = folder_fingerprint(tqd->state_dir);
    Process *process = process_wait(tqd_launch(tqd));
    ck_assert_int_eq(process->status, EXIT_STORE);
    assert_contains(process->err, reason);
    assert_contains(process->err, tqd->state_dir);
    ck_assert_str_eq(folder_fingerprint(tqd->state_dir), before);
}

static Tqd *stopped_with_a_timer(void) {
    Tqd *tqd = tqd_start();
    schedule(client_connect(tqd), "a needle");
    tqd_stop(tqd);
    return tqd;
}

TEST(a_damaged_store_stops_the_daemon) {
    Tqd *tqd = stopped_with_a_timer();
    file_spoil(text_format("%s/tqd.db", tqd->state_dir), "a needle", strlen("a needle"));
    assert_start_refused(tqd, "restore the folder from a backup");
}

TEST(a_newer_store_stops_the_daemon) {
    Tqd *tqd = stopped_with_a_timer();
    run_sql(tqd->state_dir, "PRAGMA user_version = 1000");
    assert_start_refused(tqd, "upgrade tqd");
}

TEST(a_second_daemon_is_refused) {
    Tqd *first = tqd_start();
    Client *client = client_connect(first);
    schedule(client, "before");
    Process *second = process_wait(tqd_launch(tqd_new(.state_dir = first->state_dir)));
    ck_assert_int_eq(second->status, EXIT_STORE);
    assert_contains(second->err, "in use by another tqd");
    schedule(client, "after");
}

TEST(a_start_waits_for_the_old_child) {
    Tqd *tqd = stopped_with_a_timer();
    int old_childs_lock = open(text_format("%s/lock", tqd->state_dir), O_RDONLY | O_CLOEXEC);
    ck_assert_int_eq(flock(old_childs_lock, LOCK_EX), 0);
    Process *process = tqd_launch(tqd);
    sleep_ms(1500);
    ck_assert(!process_has_ended(process));
    close(old_childs_lock);
    Client *client;
    AWAIT((client = client_try_connect(tqd->socket)));
    ck_assert_int_eq(timer_count(client), 1);
}

TEST(the_child_can_be_replaced_after_an_upgrade) {
    const char *program = temp_path("tqd");
    process_run(.argv = STRINGS("cp", build_path("tqd"), program));
    Tqd *tqd = tqd_start(.wrapper = STRINGS("sh", "-c", "shift; exec \"$0\" \"$@\"", program));
    Client *client = client_connect(tqd);
    ck_assert_int_eq(unlink(program), 0);
    kill(tqd_store_pid(tqd), SIGKILL);
    schedule(client, "after");
}

TEST(rescheduling_keeps_the_files_in_proportion) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    enum {
        BATCHES = 100,
        BATCH = 1000
    };
    char *names[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        char *end = names[batch] = suite_alloc(BATCH * sizeof "\"123456\",");
        for (int i = 0; i < BATCH; i++)
            end += sprintf(end, "%s\"%d\"", i ? "," : "", i * BATCHES + batch);
    }
    for (int round = 0; round < 20; round++) {
        for (int batch = 0; batch < BATCHES; batch++)
            client_send(client, "{'op':'%s','queue':'q','after':'%dh','names':[%s]}",
                        round % 2 ? "reschedule" : "schedule", round + 1, names[batch]);
        for (int batch = 0; batch < BATCHES; batch++)
            assert_contains(client_line(client), "\"ok\":true");
        ck_assert_int_lt(folder_bytes(tqd->state_dir), 32 << 20);
    }
    tqd_kill(tqd);
    ck_assert_int_eq(timer_count(client_connect(tqd_resume(tqd))), BATCHES * BATCH);
}
