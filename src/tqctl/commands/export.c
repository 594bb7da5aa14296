/* export: the settings of queues, then their timers, and the names that they remember. */
#include <stdlib.h>

#include "tqctl/common/selection.h"
#include "tqctl/common/survey.h"
#include "tqctl/output/rows.h"
#include "tqctl/output/text.h"

typedef struct Export {
    Rows *rows;
    int64_t *unique_ids; /* of the timers whose names will be remembered */
    size_t unique_count;
} Export;

static void add_row(Rows *rows, const TqMessage *entry) {
    Span json = message_json(entry, NULL);
    fwrite(json.bytes, 1, json.length,
           rows_add(rows, message_number(entry, "due_us"), message_number(entry, "id")));
}

static int add_timer(const TqMessage *entry, void *context) {
    Export *export = context;
    if (tq_message_get(entry, "queue"))
        add_row(export->rows, entry);
    if (tq_message_get(entry, "unique_us")) {
        export->unique_ids = array_grow(export->unique_ids, export->unique_count, sizeof(int64_t));
        export->unique_ids[export->unique_count++] = message_number(entry, "id");
    }
    return 0;
}

static int compare_ids(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* A timer that was acknowledged between the two walks is in both, under one id. */
static int add_remembered(const TqMessage *entry, void *context) {
    Export *export = context;
    int64_t id = message_number(entry, "id");
    if (!export->unique_ids ||
        !bsearch(&id, export->unique_ids, export->unique_count, sizeof id, compare_ids))
        add_row(export->rows, entry);
    return 0;
}

/* They come first, so that an import pauses a paused queue before it has jobs to offer. */
static void add_settings(Rows *rows, TqClient *client, const Arguments *arguments) {
    Queues queues = survey_queues(client);
    for (size_t i = 0; i < queues.count; i++) {
        const TqMessage *queue = queues.items[i].figures;
        Span settings = message_json(queue, "settings");
        if (settings.length == 0 || !survey_chooses(arguments, arguments->operands[0], queue))
            continue;
        FILE *row = rows_add(rows, INT64_MIN, 0);
        fputc('{', row);
        queue_write_identity(row, queue);
        fprintf(row, ",\"settings\":%.*s}", (int)settings.length, settings.bytes);
    }
    queues_free(&queues);
}

static Status run_export(const Arguments *arguments) {
    const char *queue = arguments->operands[0];
    Selection selection = selection_read(arguments);
    TqClient *client = daemon_connect(arguments);
    Rows *rows = rows_new();
    Export export = {.rows = rows};
    if (!selection.itemised && !selection.prefix && !selection.state)
        add_settings(rows, client, arguments);
    selection_walk(&selection, client, queue, arguments, true, add_timer, &export);
    /* After the timers, so that one that is acknowledged meanwhile is not missed. */
    if (!selection.state) {
        if (export.unique_ids)
            qsort(export.unique_ids, export.unique_count, sizeof(int64_t), compare_ids);
        selection.state = "done";
        selection_walk(&selection, client, queue, arguments, false, add_remembered, &export);
    }
    if (queue && rows_count(rows) == 0)
        survey_hint(client, queue, arguments);
    rows_finish(rows, SIZE_MAX);
    rows_print_each(rows, true);
    rows_free(rows);
    free(export.unique_ids);
    selection_free(&selection);
    tq_close(client);
    return STATUS_OK;
}

const Command export_command = {
    .name = "export",
    .run = run_export,
    .usage = "[QUEUE]",
    .summary = "Write queues as JSON lines",
    .details = "It writes their settings, their timers and the names that --unique remembers.\n"
               "Without a queue, it writes all that you may see: for root, those of every user.\n",
    .examples = "tqctl export > timers.jsonl\n"
                "tqctl export mail | ssh other-host tqctl import\n",
    .options = OPTIONS(FILTER_OPTIONS, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .most_operands = 1,
};
