#include "cluster/postgres/store_child.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cluster/clock.h"
#include "cluster/postgres/load.h"
#include "store/child.h"

/* NOTIFY would take a server-wide lock, and LISTEN doesn't work through a pooler. */
#define INBOX_INTERVAL (50 * MILLISECOND)

/* Rows are fetched only when none is with the daemon, so none is carried out twice. */
typedef struct Inbox {
    size_t outstanding;
    Micros look_at;
} Inbox;

/* A failure is left for the next commit to deal with. */
static void fetch_submissions(Writer *writer, Inbox *inbox) {
    PGresult *result =
        writer->database.connection
            ? database_call(&writer->database, "SELECT * FROM tqd.waiting_requests()", NULL, 0)
            : NULL;
    int count = PQntuples(result);
    for (int row = 0; row < count; row++) {
        char uid[VARINT_MAX];
        char *end = varint_put(uid, (uint64_t)result_integer(result, row, 1));
        child_send_record(&(Change){CHANGE_PUT,
                                    SUBMISSION_BIT | (uint64_t)result_integer(result, row, 0),
                                    {uid, (size_t)(end - uid)},
                                    result_bytes(result, row, 2)});
    }
    PQclear(result);
    *inbox = (Inbox){(size_t)count, count ? 0 : clock_now() + INBOX_INTERVAL};
    if (count)
        writer_report(writer, NULL);
}

static void await_batch(Writer *writer, Inbox *inbox) {
    while (!inbox->outstanding) {
        Micros wait = inbox->look_at - clock_now();
        if (wait <= 0)
            fetch_submissions(writer, inbox);
        else if (child_await_batch((int)howmany(wait, MILLISECOND)))
            return;
    }
}

static bool serve_batch(Writer *writer, Inbox *inbox) {
    ChildBatch batch;
    await_batch(writer, inbox);
    if (!child_take_batch(&batch))
        return false;
    if (!rows_fill(&writer->rows, batch.changes))
        child_exit(STORE_FENCED, "the store's process is out of memory");
    writer_commit(writer);
    const Array *columns = writer->rows.columns;
    inbox->outstanding -= columns[SUBMISSIONS_DONE].count + columns[SUBMISSIONS_REFUSED].count;
    return true;
}

void store_child_run_if_asked(int argc, char **argv) {
    static Writer writer;
    ChildStart start = child_begin(argc, argv);
    if (!start.place)
        return;
    const char *url = getenv(DATABASE_VARIABLE);
    const char *token = getenv(TOKEN_VARIABLE);
    if (!start.is_first || !url || !token)
        child_exit(STORE_FENCED, "the store's process has died");
    load_all(&writer, writer_open(&writer, url, strtoll(token, NULL, 10)));
    writer.is_serving = true;
    writer_report(&writer, NULL);
    for (Inbox inbox = {0}; serve_batch(&writer, &inbox);)
        continue;
    database_close(&writer.database);
    _exit(EXIT_SUCCESS);
}
