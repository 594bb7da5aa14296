/*
 * import makes two passes over its input, both pipelined. The first has the daemon check every
 * line, as only it knows what is valid; the second restores them.
 */
#include <stdio.h>

#include "base/json_scan.h"
#include "tqctl/commands/present.h"
#include "tqctl/common/input.h"
#include "tqctl/output/progress.h"

/* Requests in flight. One sync of the disk serves them all. */
#define WINDOW 16384
#define REPORT_LIMIT 10

static const Option dry_run_option = {"dry-run", .help = "Check every line, and import nothing"};

typedef struct Import {
    const Arguments *arguments;
    TqClient *client;
    Input input;
    TqRequest *restore;       /* for an entry that names its owner */
    TqRequest *owned_restore; /* with --group or --uid, for one that does not; else NULL */
    Present *present;
    size_t sent;
    size_t line_numbers[2 * WINDOW]; /* a ring, of the requests in flight */
    size_t answered;
    size_t total;
    size_t refused;
    size_t restored;
    size_t skipped;
} Import;

static void refuse_line(Import *import, size_t number, const char *kind, const char *fault) {
    if (++import->refused <= REPORT_LIMIT)
        notice("%s, line %zu: %s%s", import->input.name, number, kind, fault);
}

static void on_reply(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    Import *import = context;
    size_t number = import->line_numbers[import->answered++ % COUNT_OF(import->line_numbers)];
    if (message_is_connection_lost(reply))
        fail(STATUS_NO_DAEMON, "the connection to the daemon was lost; import the file again");
    if (tq_message_get_error(reply))
        refuse_line(import, number, "", message_text(reply, "message").bytes);
    else if (tq_message_get_bool(reply, "kept"))
        import->skipped++;
    else
        import->restored++;
}

static void drain(Import *import, size_t pending) {
    daemon_check(import->client, tq_drain(import->client, pending));
}

static const char *fault_of_json(Span line) {
    JsonScan scan = json_scan_object(line);
    for (JsonMember member; json_scan_next(&scan, &member);)
        continue;
    return scan.error ? scan.error : "it cannot be read";
}

/* Returns the request to send the line with, or NULL if its timer is there already. */
static TqRequest *request_for_line(Import *import, Span line) {
    TqMessage *entry = NULL;
    if (!(import->present || import->owned_restore) ||
        tq_message_parse(line.bytes, line.length, &entry) < 0)
        return import->restore;
    TqRequest *request = import->restore;
    if (import->present && present_claim(import->present, entry))
        request = NULL;
    else if (import->owned_restore && !tq_message_get(entry, "uid") &&
             !tq_message_get(entry, "gid"))
        request = import->owned_restore;
    tq_message_free(entry);
    return request;
}

static void send_line(Import *import, Span line, size_t number) {
    TqRequest *request = request_for_line(import, line);
    if (!request) {
        import->skipped++;
    } else if (tq_request_set_entry(request, line.bytes, line.length) < 0) {
        drain(import, 0); /* so that faults are reported in the order of their lines */
        refuse_line(import, number, "not one JSON object: ", fault_of_json(line));
    } else {
        import->line_numbers[import->sent++ % COUNT_OF(import->line_numbers)] = number;
        daemon_check(import->client, tq_send(import->client, request, on_reply, import));
        if (import->sent - import->answered >= WINDOW)
            drain(import, WINDOW * 3 / 4);
    }
}

static TqRequest *new_restore(const Arguments *arguments, bool dry_run) {
    TqRequest *request = must(tq_request_new("restore"));
    request_set_if_exists(request, arguments);
    if (dry_run)
        tq_request_set_bool(request, "dry_run", true);
    return request;
}

static void make_pass(Import *import, bool dry_run) {
    import->restored = import->skipped = 0;
    import->restore = new_restore(import->arguments, dry_run);
    if (option_among(import->arguments, OPTIONS(&group_option, &uid_option)) != NULL) {
        import->owned_restore = new_restore(import->arguments, dry_run);
        request_set_owner(import->owned_restore, import->arguments);
    }
    Lines lines = input_lines(&import->input);
    size_t done = 0;
    for (Span line; import->refused <= REPORT_LIMIT && lines_next(&lines, &line);) {
        send_line(import, line, lines.number);
        progress_count(dry_run ? "Checked" : "Imported", ++done, import->total);
    }
    drain(import, 0);
    progress_clear();
    tq_request_free(import->restore);
    tq_request_free(import->owned_restore);
}

static size_t count_lines(const Input *input) {
    Lines lines = input_lines(input);
    size_t count = 0;
    for (Span line; lines_next(&lines, &line);)
        count++;
    return count;
}

static void print_outcome(const Import *import, bool dry_run) {
    if (has_option(import->arguments, &json_option)) {
        printf("{\"ok\":true,\"checked\":%zu,\"imported\":%zu,\"kept\":%zu}\n", import->total,
               dry_run ? 0 : import->restored, import->skipped);
    } else if (wants_confirmation(import->arguments)) {
        printf("%s %zu timer%s", dry_run ? "Checked" : "Imported", import->restored,
               plural(import->restored));
        if (import->skipped)
            printf(", and kept %zu that %s there already", import->skipped,
                   import->skipped == 1 ? "was" : "were");
        puts(".");
    }
}

static Status run_import(const Arguments *arguments) {
    bool dry_run = has_option(arguments, &dry_run_option);
    Import import = {.arguments = arguments, .client = daemon_connect(arguments)};
    import.input = input_read(arguments->operand_count ? arguments->operands[0] : "-", SIZE_MAX);
    import.total = count_lines(&import.input);

    make_pass(&import, true);
    if (import.refused)
        fail(STATUS_FAILED, "%snothing was imported",
             import.refused > REPORT_LIMIT ? "more lines are bad; " : "");
    if (!dry_run) {
        import.present = present_load(import.client, arguments);
        make_pass(&import, false);
        present_free(import.present);
    }
    if (import.refused)
        fail(STATUS_FAILED,
             "only %zu of %zu timers were imported; mend the cause and import the file again",
             import.restored + import.skipped, import.total);
    print_outcome(&import, dry_run);
    input_free(&import.input);
    tq_close(import.client);
    return STATUS_OK;
}

const Command import_command = {
    .name = "import",
    .run = run_import,
    .usage = "[FILE]",
    .summary = "Restore exported timers",
    .details = "It reads standard input without a file. Every line is checked before any is\n"
               "imported. Timers that are there already are not doubled. --group and --uid\n"
               "apply to the lines that name no owner.\n",
    .examples = "tqctl import timers.jsonl\n"
                "tqctl import --dry-run < timers.jsonl\n",
    .options = OPTIONS(IF_EXISTS_OPTIONS, &dry_run_option, OWNER_OPTIONS),
    .operand = OPERAND_FILE,
    .most_operands = 1,
};
