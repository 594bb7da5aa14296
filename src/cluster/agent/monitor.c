#include "cluster/agent/monitor.h"

#include <ctype.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cluster/clock.h"
#include "cluster/postgres/array.h"

typedef struct Monitor {
    Database database;
    Address address;
    Answer answer;
} Monitor;

enum LookColumn {
    FORMAT,
    BATCH,
    TOKEN,
    LEADER,
    CLOCK,
    HOSTS,
    CUT_OFF,
    RIVALS,
};

static Span own_address(const Monitor *monitor) {
    return span_of(monitor->answer.own_address.text);
}

static bool make_move(Monitor *monitor, const Query *query) {
    const Lease *lease = &query->lease;
    if (query->move == MOVE_TAKE)
        return result_discard(database_call(
            &monitor->database, "SELECT tqd.take_lease($1, $2, $3)",
            PARAMETERS(BIGINT(lease->batch), BIGINT(lease->token), own_address(monitor))));
    return query->move != MOVE_RELEASE ||
           result_discard(database_call(&monitor->database, "SELECT tqd.release_lease($1)",
                                        PARAMETERS(BIGINT(lease->token))));
}

static bool identify(Monitor *monitor, const Query *query) {
    if (query->name_count == 0)
        return true;
    Array names = {0};
    for (size_t i = 0; i < query->name_count; i++)
        array_add_bytes(&names, span_of(query->names[i].text));
    if (names.bytes.failed)
        _exit(EXIT_FAILURE);
    PGresult *result =
        database_call(&monitor->database, "SELECT tqd.identify(unnest($1::bytea[]), true)",
                      PARAMETERS(array_parameter(&names)));
    for (int i = 0; i < PQntuples(result) && i < QUERY_NAMES; i++)
        monitor->answer.numbers[i] = (uint32_t)result_integer(result, i, 0);
    buffer_free(&names.bytes);
    return result_discard(result);
}

/* The database read its clock somewhere within the round trip, so only the rest is surely skew. */
static bool look(Monitor *monitor) {
    Answer *answer = &monitor->answer;
    Micros before = clock_read(CLOCK_REALTIME);
    PGresult *result = database_call(&monitor->database, "SELECT * FROM tqd.look($1)",
                                     PARAMETERS(own_address(monitor)));
    Micros doubt = (clock_read(CLOCK_REALTIME) - before) / 2;
    if (!result)
        return false;
    if (result_integer(result, 0, FORMAT) != SCHEMA_FORMAT) {
        PQclear(result);
        database_close(&monitor->database);
        return problem_set(&monitor->database.problem, "the schema tqd has changed");
    }
    answer->skew = before + doubt - result_integer(result, 0, CLOCK);
    answer->sighting =
        (Sighting){.lease = {result_integer(result, 0, BATCH), result_integer(result, 0, TOKEN), 0},
                   .is_skewed = llabs(answer->skew) - llabs(doubt) > SKEW_LIMIT,
                   .hosts = result_integer(result, 0, HOSTS),
                   .cut_off = result_integer(result, 0, CUT_OFF),
                   .rivals = result_integer(result, 0, RIVALS)};
    snprintf(answer->leader.text, sizeof answer->leader.text, "%s", PQgetvalue(result, 0, LEADER));
    return result_discard(result);
}

/* PostgreSQL would refuse bytes that are not UTF-8. */
static Span as_ascii(char *text) {
    for (char *at = text; *at; at++)
        *at = isprint((unsigned char)*at) ? *at : '?';
    return span_of(text);
}

static bool report(Monitor *monitor, Query *query) {
    Answer *answer = &monitor->answer;
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name);
    PGresult *result =
        database_call(&monitor->database, "SELECT tqd.report($1, $2, $3, $4, $5, $6, $7)",
                      PARAMETERS(own_address(monitor), as_ascii(name), SPAN(PACKAGE_VERSION),
                                 BIGINT(answer->skew), BIGINT(answer->sighting.is_skewed),
                                 BIGINT(query->unreached), as_ascii(query->trouble.text)));
    if (result && result_bytes(result, 0, 0).length < sizeof answer->status)
        snprintf(answer->status, sizeof answer->status, "%s", PQgetvalue(result, 0, 0));
    return result_discard(result);
}

static bool leave(Monitor *monitor) {
    return result_discard(database_call(&monitor->database,
                                        "DELETE FROM tqd.host WHERE address = $1",
                                        PARAMETERS(own_address(monitor))));
}

static SchemaOutcome connect_if_need_be(Monitor *monitor) {
    Database *database = &monitor->database;
    if (database->connection)
        return SCHEMA_OPEN;
    SchemaOutcome outcome = schema_open(database, &monitor->answer.keys);
    if (outcome == SCHEMA_OPEN) {
        monitor->address = address_to_advertise(&monitor->address, PQsocket(database->connection));
        monitor->answer.own_address = address_text(&monitor->address);
    }
    return outcome;
}

static SchemaOutcome carry_out(Monitor *monitor, Query *query) {
    SchemaOutcome outcome = connect_if_need_be(monitor);
    if (outcome != SCHEMA_OPEN)
        return outcome;
    bool is_done = make_move(monitor, query) && identify(monitor, query) && look(monitor) &&
                   (query->leaves ? leave(monitor) : !query->reports || report(monitor, query));
    return is_done ? SCHEMA_OPEN : SCHEMA_FAILED;
}

static _Noreturn void serve(int fd, const char *url, const Address *address) {
    static Monitor monitor;
    static Query query;
    Answer *answer = &monitor.answer;
    monitor.database = (Database){.url = url, .application = "tqd-cluster"};
    monitor.address = *address;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "tqd-monitor");
    while (recv(fd, &query, sizeof query, 0) > 0) {
        *answer->status = '\0';
        answer->outcome = carry_out(&monitor, &query);
        answer->problem = monitor.database.problem;
        send(fd, answer, offsetof(Answer, status) + strlen(answer->status) + 1, MSG_NOSIGNAL);
    }
    database_close(&monitor.database);
    _exit(EXIT_SUCCESS);
}

int monitor_start(const char *url, const Address *address) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        dup2(ends[1], STDIN_FILENO);
        closefrom(STDERR_FILENO + 1);
        serve(STDIN_FILENO, url, address);
    }
    close(ends[1]);
    if (pid > 0)
        return ends[0];
    close(ends[0]);
    return -1;
}
