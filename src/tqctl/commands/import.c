/*
 * import makes two passes over its input, both pipelined. The first has the daemon check every
 * line, as only it knows what is valid; the second restores them.
 */
#include <stdio.h>

#include "base/json_scan.h"
#include "tqctl/commands/present.h"
#include "tqctl/common/input.h"
#include "tqctl/common/settings.h"
#include "tqctl/common/survey.h"
#include "tqctl/output/progress.h"
#include "tqctl/output/text.h"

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
    bool dry_run;
    Present *present;
    Queues queues; /* under --keep, as they were at the start */
    size_t sent;
    size_t line_numbers[2 * WINDOW]; /* a ring, of the requests in flight */
    size_t answered;
    size_t total;
    size_t refused;
    size_t restored;
    size_t remembered;
    size_t configured;
    size_t skipped;
} Import;

static void refuse_line(Import *import, size_t number, const char *kind, const char *fault) {
    if (++import->refused <= REPORT_LIMIT)
        notice("%s, line %zu: %s%s", import->input.name, number, kind, fault);
}

static void count_reply(Import *import, const TqMessage *reply, size_t *successes) {
    size_t number = import->line_numbers[import->answered++ % COUNT_OF(import->line_numbers)];
    if (message_is_connection_lost(reply))
        fail(STATUS_NO_DAEMON, "the connection to the daemon was lost; import the file again");
    if (tq_message_get_error(reply))
        refuse_line(import, number, "", message_text(reply, "message").bytes);
    else if (tq_message_get_bool(reply, "kept"))
        import->skipped++;
    else
        ++*successes;
}

static void on_restored(TqClient *client, const TqMessage *reply, void *import) {
    (void)client;
    count_reply(import, reply, &((Import *)import)->restored);
}

static void on_remembered(TqClient *client, const TqMessage *reply, void *import) {
    (void)client;
    count_reply(import, reply, &((Import *)import)->remembered);
}

static void on_configured(TqClient *client, const TqMessage *reply, void *import) {
    (void)client;
    count_reply(import, reply, &((Import *)import)->configured);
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

static void send_request(Import *import, const TqRequest *request, TqCallback callback,
                         size_t number) {
    import->line_numbers[import->sent++ % COUNT_OF(import->line_numbers)] = number;
    daemon_check(import->client, tq_send(import->client, request, callback, import));
    if (import->sent - import->answered >= WINDOW)
        drain(import, WINDOW * 3 / 4);
}

/* Earlier lines are answered first, so that faults are reported in order. */
static void refuse_unsent(Import *import, size_t number, const char *kind, const char *fault) {
    drain(import, 0);
    refuse_line(import, number, kind, fault);
}

static bool names_owner(const TqMessage *entry) {
    return tq_message_get(entry, "uid") || tq_message_get(entry, "gid");
}

/* Returns NULL, or the name of a member that a line of settings cannot have. */
static const char *copy_settings(TqRequest *request, const TqMessage *line) {
    for (const TqMessage *member = tq_message_first(line, NULL); member;
         member = tq_message_next(member))
        if (!words_contain("queue uid gid settings", span_of(tq_message_get_key(member))))
            return tq_message_get_key(member);
    if (!span_starts_with(message_json(line, "settings"), SPAN("{")))
        return "settings";
    return request_copy_settings(request, tq_message_get(line, "settings"));
}

static void send_settings(Import *import, const TqMessage *line, size_t number) {
    TqRequest *request = request_for_queue_of("configure", line);
    if (!names_owner(line))
        request_set_owner(request, import->arguments);
    if (import->dry_run)
        tq_request_set_bool(request, "dry_run", true);
    Owner owner = names_owner(line) ? owner_of(line) : option_owner(import->arguments);
    const TqMessage *existing =
        queues_find_owned(&import->queues, message_text(line, "queue"), owner);
    const char *fault = copy_settings(request, line);
    if (fault)
        refuse_unsent(import, number, "a queue's settings cannot have this: ", fault);
    else if (tq_message_get(existing, "settings"))
        import->skipped++;
    else
        send_request(import, request, on_configured, number);
    tq_request_free(request);
}

/* `entry` is NULL if the line needed no reading here. */
static void send_entry(Import *import, Span line, const TqMessage *entry, size_t number) {
    bool remembered = span_equal(message_text(entry, "state"), SPAN("done"));
    TqRequest *request =
        import->owned_restore && !names_owner(entry) ? import->owned_restore : import->restore;
    if (entry && !remembered && import->present && present_claim(import->present, entry))
        import->skipped++;
    else if (tq_request_set_entry(request, line.bytes, line.length) < 0)
        refuse_unsent(import, number, "not one JSON object: ", fault_of_json(line));
    else
        send_request(import, request, remembered ? on_remembered : on_restored, number);
}

static bool mentions(Span line, Span text) {
    return memmem(line.bytes, line.length, text.bytes, text.length);
}

static void send_line(Import *import, Span line, size_t number) {
    TqMessage *entry = NULL;
    if (import->present || import->owned_restore || mentions(line, SPAN("\"settings\"")) ||
        mentions(line, SPAN("\"done\"")))
        tq_message_parse(line.bytes, line.length, &entry);
    if (tq_message_get(entry, "settings"))
        send_settings(import, entry, number);
    else
        send_entry(import, line, entry, number);
    tq_message_free(entry);
}

static TqRequest *new_restore(const Arguments *arguments, bool dry_run) {
    TqRequest *request = must(tq_request_new("restore"));
    request_set_if_exists(request, arguments);
    if (dry_run)
        tq_request_set_bool(request, "dry_run", true);
    return request;
}

static void make_pass(Import *import, bool dry_run) {
    import->dry_run = dry_run;
    import->restored = import->remembered = import->configured = import->skipped = 0;
    import->restore = new_restore(import->arguments, dry_run);
    if (has_owner_option(import->arguments)) {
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
               dry_run ? 0 : import->total - import->skipped, import->skipped);
    } else if (wants_confirmation(import->arguments)) {
        printf("%s %zu timer%s", dry_run ? "Checked" : "Imported", import->restored,
               plural(import->restored));
        if (import->remembered)
            printf(", %zu remembered name%s", import->remembered, plural(import->remembered));
        if (import->configured)
            printf(", the settings of %zu queue%s", import->configured, plural(import->configured));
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
        const char *if_exists = option_text(arguments, &if_exists_option);
        if (has_option(arguments, &keep_option) || (if_exists && strcmp(if_exists, "keep") == 0))
            import.queues = survey_queues(import.client);
        make_pass(&import, false);
        queues_free(&import.queues);
        present_free(import.present);
    }
    if (import.refused)
        fail(STATUS_FAILED,
             "only %zu of %zu lines were imported; mend the cause and import the file again",
             import.restored + import.remembered + import.configured + import.skipped,
             import.total);
    print_outcome(&import, dry_run);
    input_free(&import.input);
    tq_close(import.client);
    return STATUS_OK;
}

const Command import_command = {
    .name = "import",
    .run = run_import,
    .usage = "[FILE]",
    .summary = "Restore exported queues",
    .details = "It reads standard input without a file. Every line is checked before any is\n"
               "imported. Timers that are there already are not doubled. --group and --uid\n"
               "apply to the lines that name no owner.\n",
    .examples = "tqctl import timers.jsonl\n"
                "tqctl import --dry-run < timers.jsonl\n",
    .options = OPTIONS(IF_EXISTS_OPTIONS, &dry_run_option, OWNER_OPTIONS),
    .operand = OPERAND_FILE,
    .most_operands = 1,
};
