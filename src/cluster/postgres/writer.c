#include "cluster/postgres/writer.h"

#include <sys/param.h>
#include <unistd.h>

#include "cluster/clock.h"
#include "store/child.h"

#define RETRY_DELAY (100 * MILLISECOND)
#define DISK_FULL "53100"

/* A hiccup only delays replies. After this long, new timers are refused. */
#define FAILING_AFTER (2 * SECOND)

/* PostgreSQL doesn't say how much space it has, so this only bounds a batch. */
#define ROOM ((uint64_t)32 << 20)

enum LeaseColumn {
    BATCH,
    TOKEN,
    APPLIED,
    ELAPSED_AT_STAMP,
    SINCE_STAMP,
};

enum {
    FIXED_PARAMETERS = 4
};

void writer_report(const Writer *writer, const char *trouble) {
    child_report((ChildStatus){.synced = (uint64_t)writer->lease.applied,
                               .room = trouble ? 0 : ROOM,
                               .health = trouble ? STORE_FAILING : STORE_OK,
                               .trouble = trouble});
}

static void back_off(Writer *writer) {
    if (clock_now() - writer->committed_at >= FAILING_AFTER && writer->is_serving)
        writer_report(writer, writer->database.problem.text);
    else if (clock_now() - writer->committed_at >= LEASE_TERM)
        child_exit(STORE_FENCED, writer->database.problem.text);
    usleep(RETRY_DELAY);
}

static PGresult *read_lease(Writer *writer) {
    static const char sql[] = "SELECT batch, token, applied, elapsed_us, "
                              "tqd.micros(clock_timestamp() - stamp) FROM tqd.current_lease()";
    PGresult *result;
    while (!(result = database_call(&writer->database, sql, NULL, 0)))
        back_off(writer);
    return result;
}

/* Frees the result. */
static Verdict review(Writer *writer, PGresult *result) {
    Lease found = {result_integer(result, 0, BATCH), result_integer(result, 0, TOKEN),
                   result_integer(result, 0, APPLIED)};
    PQclear(result);
    Verdict verdict = lease_review(&writer->lease, &found);
    if (verdict == VERDICT_FENCED)
        child_exit(STORE_FENCED, "the lease has gone to another leader");
    if (verdict == VERDICT_REWOUND)
        child_exit(STORE_FENCED,
                   "the database has lost commits that it had confirmed, as when an asynchronous "
                   "standby is promoted; the cluster starts again from what it has");
    return verdict;
}

Resumption writer_open(Writer *writer, const char *url, Token token) {
    *writer = (Writer){.database = {.url = url, .application = "tqd-store"},
                       .lease = {.token = token},
                       .committed_at = clock_now()};
    PGresult *result = read_lease(writer);
    Micros downtime = MAX(result_integer(result, 0, SINCE_STAMP), 0);
    Micros base = result_integer(result, 0, ELAPSED_AT_STAMP) + downtime - clock_now();
    review(writer, result);
    return (Resumption){base, downtime};
}

/* `applied` is the count to leave in the lease. Without `has_rows`, no other table changes. */
static bool try_commit(Writer *writer, int64_t applied, bool has_rows) {
    static const char sql[] =
        "SELECT tqd.commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, "
        "$13, $14, $15, $16, $17)";
    Rows *rows = &writer->rows;
    bool knows_time = rows->has_timeline && applied > writer->lease.applied;
    Span elapsed = BIGINT(clock_now() + rows->timeline.base);
    Span parameters[FIXED_PARAMETERS + COLUMN_COUNT] = {
        BIGINT(writer->lease.batch), BIGINT(writer->lease.token), BIGINT(applied),
        knows_time ? elapsed : SQL_NULL};
    for (Column column = 0; has_rows && column < COLUMN_COUNT; column++)
        parameters[FIXED_PARAMETERS + column] = array_parameter(&rows->columns[column]);
    PGresult *result =
        database_call(&writer->database, sql, parameters, FIXED_PARAMETERS + COLUMN_COUNT);
    bool is_through = result && result_integer(result, 0, 0);
    PQclear(result);
    if (is_through)
        writer->lease = (Lease){writer->lease.batch + 1, writer->lease.token, applied};
    return is_through;
}

static void commit(Writer *writer, bool has_rows) {
    int64_t applied = writer->lease.applied + has_rows;
    while (!try_commit(writer, applied, has_rows)) {
        bool is_full = strcmp(writer->database.sqlstate, DISK_FULL) == 0;
        if (!writer->database.connection)
            back_off(writer);
        if (review(writer, read_lease(writer)) == VERDICT_APPLIED)
            has_rows = false;
        else if (is_full) /* another leader would fare no better */
            try_commit(writer, writer->lease.applied, false);
    }
    writer->committed_at = clock_now();
}

void writer_commit(Writer *writer) {
    commit(writer, true);
    writer_report(writer, NULL);
}

void writer_renew(Writer *writer) {
    commit(writer, false);
}
