/* tqd-soak [SECONDS]: a steady mixed workload, which fails unless the daemon's memory, descriptors
 * and files end as they were once it had warmed up.
 *
 * Each round ends with the same timers alive, and is measured at that point. It runs in a process
 * of its own, as the harness keeps all that it allocates. */
#include "socket/excess.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RESIDENT_TIMERS = 20000,
    JOBS = 200,
    SETTLING_MS = 400,
};

typedef enum Gauge {
    CHARGED,
    DESCRIPTORS,
    DAEMON_KIB,
    STORE_KIB,
    FILES_KIB,
    GAUGES
} Gauge;

/* The allowance is for allocators and caches; what the daemon counts itself must be exact. */
static const struct {
    const char *name;
    long allowance;
} gauges[GAUGES] = {
    [CHARGED] = {"charged bytes", 0},         [DESCRIPTORS] = {"descriptors", 0},
    [DAEMON_KIB] = {"daemon KiB", 2048},      [STORE_KIB] = {"store child KiB", 2048},
    [FILES_KIB] = {"state folder KiB", 4096},
};

static long duration_s = 600;

static void churn_connection_timers(const Tqd *tqd, int round) {
    Client *client = client_connect(tqd);
    schedule_many(client, text_format("%d:", round), 3000,
                  text_format("'after':'1h','data':'%s'", text_repeat("x", round * 37 % 2000)));
    client_ok(client, "{'op':'cancel','prefix':'%d:1'}", round);
    client_ok(client, "{'op':'list','all':true,'limit':500}");
    client_refused(client, "bad_request", "{'op':'schedule','after':'round %d'}", round);
    schedule(client, "'cron':'@hourly','tz':'Etc/GMT+%d'", round % 12);
    schedule_many(client, "tick", 50, "'every':'2ms'");
    for (int i = 0; i < 500; i++)
        client_line(client);
    write_text(client, "{\"op\":");
}

static void work_a_queue(const Tqd *tqd, int round) {
    const char *queue = text_format("'queue':'jobs %d'", round);
    Client *quitter = subscriber(tqd, text_format("%s,'prefetch':10", queue));
    schedule_many(client_connect(tqd), "", JOBS,
                  text_format("%s,'after':'1ms','data':{'round':%d}", queue, round));
    client_event(quitter);
    client_close(quitter);
    Client *worker = subscriber(tqd, text_format("%s,'prefetch':50", queue));
    for (int done = 0, seen = 0; done < JOBS; seen++) {
        Json *event = client_event(worker);
        bool succeeds = seen % 5 != 0;
        client_send(worker, "{'op':'%s','receipt':%" PRId64 "%s}", succeeds ? "ack" : "retry",
                    field_int(event, "receipt"),
                    succeeds ? "" : ",\"after\":\"1ms\",\"reason\":\"busy\"");
        assert_json(client_reply(worker), "{'%s':1}", succeeds ? "acked" : "retried");
        done += succeeds;
    }
    /* Its history would keep the queue for a month. */
    client_ok(worker, "{'op':'configure',%s,'history':0}", with_quotes(queue));
    client_ok(worker, "{'op':'configure',%s,'reset':true}", with_quotes(queue));
}

static void exceed_the_quota(const Tqd *tqd, int round) {
    Client *client = client_connect(tqd);
    for (int payload = 500 + round % 400; payload < 20000; payload *= 3)
        fill_and_thin_out(client, payload, payload < 5000 ? 100 : 2);
    Crowd silent = crowd_writing(tqd, NULL, 200, with_quotes("{'op':'schedule','every':0.001}\n"));
    Crowd unfinished = crowd_writing(tqd, NULL, 700, text_repeat(" ", 32000));
    sleep_ms(100);
    crowd_close(silent);
    crowd_close(unfinished);
}

static void renew_heartbeats(Client *client, int group) {
    schedule_many(client, text_format("host %02d:", group), RESIDENT_TIMERS / 20,
                  "'queue':'heartbeats','after':'1h'");
}

static void run_round(const Tqd *tqd, int round) {
    pid_t pid = fork();
    REQUIRE(pid >= 0, "fork: %m");
    if (pid == 0) {
        churn_connection_timers(tqd, round);
        work_a_queue(tqd, round);
        renew_heartbeats(client_connect(tqd), round % 20);
        if (round % 4 == 0)
            exceed_the_quota(tqd, round);
        _exit(EXIT_SUCCESS);
    }
    int status;
    REQUIRE(waitpid(pid, &status, 0) == pid && status == 0, "round %d failed", round);
    if (round % 50 == 0)
        kill(tqd->process->pid, SIGHUP);
}

/* The daemon gives memory back a moment after a peak. */
static bool has_settled(const Tqd *tqd) {
    long before = resident_kib(tqd);
    sleep_ms(SETTLING_MS);
    return resident_kib(tqd) == before;
}

static void raise_peaks(long *peaks, const Tqd *tqd, Client *observer) {
    AWAIT(stat_of(observer, "connections") == 1 && stat_of(observer, "timers") == RESIDENT_TIMERS);
    AWAIT(has_settled(tqd));
    const long now[GAUGES] = {
        [CHARGED] = stat_of(observer, "memory.used"),
        [DESCRIPTORS] = process_descriptor_count(tqd->process->pid) +
                        process_descriptor_count(tqd_store_pid(tqd)),
        [DAEMON_KIB] = resident_kib(tqd),
        [STORE_KIB] = process_status_field(tqd_store_pid(tqd), "VmRSS"),
        [FILES_KIB] =
            strtol(process_run(.argv = STRINGS("du", "-sk", tqd->state_dir))->out, NULL, 10),
    };
    for (int i = 0; i < GAUGES; i++)
        peaks[i] = now[i] > peaks[i] ? now[i] : peaks[i];
}

/* The first quarter warms up. The peaks of the last are compared with those of the second. */
TEST(resources_stay_flat) {
    Tqd *tqd = tqd_start(.args = STRINGS("--user-memory", "32M"));
    Client *observer = client_connect(tqd);
    for (int group = 0; group < 20; group++)
        renew_heartbeats(observer, group);
    long peaks[4][GAUGES] = {0};
    int rounds = 0;
    for (int quarter = 0; quarter < 4; quarter++)
        for (int64_t end = elapsed_us() + duration_s * SECOND / 4; elapsed_us() < end;) {
            run_round(tqd, rounds++);
            raise_peaks(peaks[quarter], tqd, observer);
        }
    printf("%d rounds, %" PRId64 " timers, %" PRId64 " events. Peaks by quarter:\n", rounds,
           stat_of(observer, "scheduled"), stat_of(observer, "expired"));
    for (int i = 0; i < GAUGES; i++)
        printf("%-18s %10ld %10ld %10ld %10ld\n", gauges[i].name, peaks[0][i], peaks[1][i],
               peaks[2][i], peaks[3][i]);
    fflush(stdout);
    for (int i = 0; i < GAUGES; i++)
        ck_assert_msg(peaks[3][i] <= peaks[1][i] + gauges[i].allowance, "%s grew", gauges[i].name);
}

int main(int argc, char **argv) {
    char *end = "";
    if (argc > 1)
        duration_s = strtol(argv[1], &end, 10);
    if (argc > 2 || *end || duration_s < 4 || duration_s > 3600) {
        fputs("Usage: tqd-soak [SECONDS]    from 4 to 3600; 600 by default\n", stderr);
        return 2;
    }
    return suite_run_with_timeout((int)duration_s + 120);
}
