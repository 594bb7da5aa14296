#include "cluster/postgres/database.h"

#include <assert.h>
#include <ctype.h>
#include <poll.h>
#include <stdio.h>

#define SILENCE_LIMIT_MS 2500
#define COPY_STEP_MS 100
#define COPY_SILENCE_LIMIT_MS 60000
#define MOST_PARAMETERS 24
#define BINARY 1

/* With a bare @ or / in the password, libpq takes part of it for the host, and its messages would
 * show that part. */
static bool is_ambiguous(const char *url) {
    const char *scheme_end = strstr(url, "://");
    if (!scheme_end || memchr(url, '=', (size_t)(scheme_end - url)))
        return false;
    const char *rest = scheme_end + strlen("://");
    const char *last_at = strrchr(rest, '@');
    return last_at && last_at != rest + strcspn(rest, "@/");
}

bool database_check_url(const char *url, Problem *problem) {
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_readable = options != NULL;
    PQconninfoFree(options);
    if (is_readable && !is_ambiguous(url))
        return true;
    return problem_set(problem,
                       "the database's URL is malformed: write postgresql://USER:PASSWORD@HOST/NAME"
                       ", with %%40 for @, %%2F for / and %%25 for %% in the password, and only "
                       "options that libpq knows");
}

void database_close(Database *database) {
    PQfinish(database->connection);
    database->connection = NULL;
}

/* libpq's messages have several lines, and may be in any encoding. */
static void put_on_one_line(char *text) {
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (!isspace((unsigned char)*in))
            *out++ = isprint((unsigned char)*in) ? *in : '?';
        else if (in[1] && !isspace((unsigned char)in[1]))
            *out++ = ' ';
    }
    *out = '\0';
}

static bool fail(Database *database, const char *what, const char *cause) {
    problem_set(&database->problem, "%s: %s", what, cause);
    put_on_one_line(database->problem.text);
    database_close(database);
    return false;
}

static bool fail_as_libpq_says(Database *database) {
    return fail(database, "lost the database", PQerrorMessage(database->connection));
}

/* A commit whose wait for the standby is cancelled succeeds, with only a warning to show it. */
static void on_notice(void *context, const PGresult *notice) {
    Database *database = context;
    const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *source = PQresultErrorField(notice, PG_DIAG_SOURCE_FILE);
    database->was_warned |=
        severity && strcmp(severity, "WARNING") == 0 && source && strcmp(source, "syncrep.c") == 0;
}

bool database_connect(Database *database) {
    /* What the URL says overrides the settings before it. */
    const char *keys[] = {"connect_timeout", "target_session_attrs", "fallback_application_name",
                          "dbname",          "client_encoding",      NULL};
    const char *values[] = {"2", "read-write", database->application, database->url, "UTF8", NULL};
    *database->sqlstate = '\0';
    if (database->connection)
        return true;
    database->connection = PQconnectdbParams(keys, values, true);
    if (PQstatus(database->connection) != CONNECTION_OK ||
        PQsetnonblocking(database->connection, true) < 0)
        return fail(database, "can't connect to the database",
                    PQerrorMessage(database->connection));
    PQsetNoticeReceiver(database->connection, on_notice, database);
    return true;
}

/* Sends and receives until PQgetResult won't block. */
static bool await_result(Database *database) {
    PGconn *connection = database->connection;
    for (int unsent; (unsent = PQflush(connection)) || PQisBusy(connection);) {
        struct pollfd socket = {PQsocket(connection), POLLIN | (unsent ? POLLOUT : 0), 0};
        if (unsent >= 0 && poll(&socket, 1, SILENCE_LIMIT_MS) == 0)
            return fail(database, "lost the database", "it doesn't answer");
        if (unsent < 0 || !PQconsumeInput(connection))
            return fail_as_libpq_says(database);
    }
    return true;
}

static bool check_result(Database *database, const PGresult *result) {
    const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK || status == PGRES_COPY_OUT)
        return true;
    if (!code)
        return fail_as_libpq_says(database);
    snprintf(database->sqlstate, sizeof database->sqlstate, "%s", code);
    return fail(database, "the database says", PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
}

/* The commit follows the rows and may still fail, so this reads to the very end. */
static PGresult *last_result(Database *database, bool was_sent) {
    PGresult *last = NULL;
    database->was_warned = false;
    bool is_fine = was_sent || fail_as_libpq_says(database);
    while (is_fine && (is_fine = await_result(database))) {
        PGresult *result = PQgetResult(database->connection);
        if (!result)
            break;
        PQclear(last);
        last = result;
        is_fine = check_result(database, result);
        if (PQresultStatus(result) == PGRES_COPY_OUT)
            break;
    }
    if (is_fine && database->was_warned)
        is_fine = fail(database, "the database says", "the standby may not have the commit");
    if (is_fine)
        return last;
    PQclear(last);
    return NULL;
}

PGresult *database_call(Database *database, const char *sql, const Span *parameters, size_t count) {
    const char *values[MOST_PARAMETERS];
    int lengths[MOST_PARAMETERS], formats[MOST_PARAMETERS];
    assert(count <= MOST_PARAMETERS);
    for (size_t i = 0; i < count; i++) {
        values[i] = parameters[i].bytes;
        lengths[i] = (int)parameters[i].length;
        formats[i] = BINARY;
    }
    if (!database_connect(database))
        return NULL;
    return last_result(database, PQsendQueryParams(database->connection, sql, (int)count, NULL,
                                                   values, lengths, formats, BINARY));
}

bool database_run_script(Database *database, const char *sql) {
    return database_connect(database) &&
           result_discard(last_result(database, PQsendQuery(database->connection, sql)));
}

bool database_copy(Database *database, const char *sql, void (*take)(void *context, Span row),
                   void *context) {
    if (!database_run_script(database, sql))
        return false;
    PGconn *connection = database->connection;
    for (int silence = 0; silence < COPY_SILENCE_LIMIT_MS;) {
        char *row = NULL;
        int length = PQgetCopyData(connection, &row, true);
        if (length < 0)
            return result_discard(last_result(database, length == -1));
        bool is_silent =
            !length && !poll(&(struct pollfd){PQsocket(connection), POLLIN, 0}, 1, COPY_STEP_MS);
        if (!length && !PQconsumeInput(connection))
            return fail_as_libpq_says(database);
        silence = is_silent ? silence + COPY_STEP_MS : 0;
        take(context, (Span){row, (size_t)length});
        PQfreemem(row);
    }
    return fail(database, "lost the database", "it doesn't answer");
}

bool result_discard(PGresult *result) {
    bool exists = result != NULL;
    PQclear(result);
    return exists;
}

Span result_bytes(const PGresult *result, int row, int column) {
    return (Span){PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column)};
}

int64_t result_integer(const PGresult *result, int row, int column) {
    uint64_t value = 0;
    if (PQgetlength(result, row, column) == sizeof value)
        memcpy(&value, PQgetvalue(result, row, column), sizeof value);
    return (int64_t)be64toh(value);
}
