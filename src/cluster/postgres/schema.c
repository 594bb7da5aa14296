#include "cluster/postgres/schema.h"

#include <inttypes.h>

#define OLDEST_SERVER 14
#define INSUFFICIENT_PRIVILEGE "42501"
#define UNDEFINED_TABLE "42P01"

extern const char schema_script[];
__asm__(".pushsection .rodata\n"
        "schema_script: .incbin \"" SCHEMA_FILE "\"\n"
        ".byte 0\n"
        ".popsection");

static SchemaOutcome give_up(Database *database) {
    database_close(database);
    return SCHEMA_UNUSABLE;
}

static PGresult *read_format(Database *database) {
    return database_call(database, "SELECT format FROM tqd.cluster", NULL, 0);
}

/* Of hosts that create it at once, all but one fail, and then find it there. */
static PGresult *create(Database *database) {
    bool has_run = database_run_script(database, schema_script);
    Problem cause = database->problem;
    PGresult *result = read_format(database);
    if (!result && !has_run)
        problem_set(&database->problem, "can't create the schema tqd: %s", cause.text);
    return result;
}

static SchemaOutcome read_keys(Database *database, ClusterKeys *keys) {
    PGresult *result =
        database_call(database, "SELECT link_key || jitter_key FROM tqd.cluster", NULL, 0);
    if (!result)
        return SCHEMA_FAILED;
    bool is_whole = result_bytes(result, 0, 0).length == sizeof *keys;
    if (is_whole)
        memcpy(keys, result_bytes(result, 0, 0).bytes, sizeof *keys);
    else
        problem_set(&database->problem, "the keys in tqd.cluster must have 32 and 16 bytes");
    PQclear(result);
    return is_whole ? SCHEMA_OPEN : give_up(database);
}

SchemaOutcome schema_open(Database *database, ClusterKeys *keys) {
    if (!database_connect(database))
        return SCHEMA_FAILED;
    int server = PQserverVersion(database->connection) / 10000;
    if (server < OLDEST_SERVER) {
        problem_set(&database->problem, "the server is PostgreSQL %d, and tqd needs %d or later",
                    server, OLDEST_SERVER);
        return give_up(database);
    }
    const char *encoding = PQparameterStatus(database->connection, "server_encoding");
    if (encoding && strcmp(encoding, "UTF8") != 0) {
        problem_set(&database->problem,
                    "the database's encoding is %s, and tqd needs UTF8: make it with createdb "
                    "--encoding UTF8 --locale C --template template0",
                    encoding);
        return give_up(database);
    }
    PGresult *result = read_format(database);
    if (!result && strcmp(database->sqlstate, UNDEFINED_TABLE) == 0)
        result = create(database);
    else if (!result && strcmp(database->sqlstate, INSUFFICIENT_PRIVILEGE) == 0)
        problem_set(&database->problem, "the URL must name the role that owns the schema tqd");
    if (!result)
        return SCHEMA_FAILED;
    int64_t format = result_integer(result, 0, 0);
    PQclear(result);
    if (format == SCHEMA_FORMAT)
        return read_keys(database, keys);
    problem_set(&database->problem,
                "the schema tqd has format %" PRId64 ", and this tqd-cluster knows only %d; %s",
                format, SCHEMA_FORMAT,
                format > SCHEMA_FORMAT ? "upgrade this host" : "is it damaged?");
    return give_up(database);
}
