/* list, show and export: the same walk over the daemon's timers, in three forms. */
#include "tqctl/common/selection.h"
#include "tqctl/output/entry.h"
#include "tqctl/output/rows.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

static const Option limit_option = {"limit", "N", .help = "Only the N soonest"};

typedef struct Listing {
    const Arguments *arguments;
    void (*write)(FILE *out, const TqMessage *entry, Micros now);
    bool queues_only;
    Micros now;
    TqClient *client;
    Selection selection;
    Rows *rows;
} Listing;

static void write_json(FILE *out, const TqMessage *entry, Micros now) {
    (void)now;
    Span json = message_json(entry, NULL);
    fwrite(json.bytes, 1, json.length, out);
}

static int add_entry(const TqMessage *entry, void *context) {
    Listing *listing = context;
    if (listing->queues_only && !tq_message_get(entry, "queue"))
        return 0;
    FILE *row =
        rows_add(listing->rows, message_number(entry, "due_us"), message_number(entry, "id"));
    listing->write(row, entry, listing->now);
    return 0;
}

static void listing_open(Listing *listing) {
    if (has_option(listing->arguments, &json_option))
        listing->write = write_json;
    listing->selection = selection_read(listing->arguments);
    listing->client = daemon_connect(listing->arguments);
    listing->rows = rows_new();
    listing->now = clock_wall();
}

/* Says whether the listing has any timer now. */
static bool listing_gather(Listing *listing, const char *queue, const Selection *selection) {
    selection_walk(selection, listing->client, queue, listing->arguments, true, add_entry, listing);
    return rows_count(listing->rows) > 0;
}

static void listing_print(const Listing *listing, size_t limit) {
    rows_finish(listing->rows, limit);
    if (listing->write == entry_write_row) {
        rows_print_table(listing->rows, ENTRY_HEADINGS, stdout);
        return;
    }
    for (size_t i = 0; i < rows_count(listing->rows); i++) {
        Span row = rows_get(listing->rows, i);
        if (listing->write == write_json)
            text_print_json(row);
        else
            printf("%s%s", i ? "\n" : "", row.bytes);
    }
}

static void listing_close(Listing *listing) {
    tq_close(listing->client);
    selection_free(&listing->selection);
    rows_free(listing->rows);
}

static Status run_list(const Arguments *arguments) {
    size_t limit = option_number(arguments, &limit_option, INT64_MAX);
    Listing listing = {arguments, .write = entry_write_row};
    listing_open(&listing);
    listing_gather(&listing, arguments->operands[0], &listing.selection);
    size_t total = rows_count(listing.rows);
    listing_print(&listing, limit);
    if (wants_confirmation(arguments)) {
        if (total > limit)
            printf("\n%zu of %zu timers listed.\n", limit, total);
        else
            printf("%s%zu timer%s listed.\n", total ? "\n" : "", total, plural(total));
    }
    listing_close(&listing);
    return STATUS_OK;
}

const Command list_command = {
    .name = "list",
    .aliases = "ls list-timers",
    .run = run_list,
    .usage = "[QUEUE]",
    .summary = "List timers, soonest first",
    .details = "Without a queue, it lists all the timers that you may see.\n",
    .examples = "tqctl list\n"
                "tqctl list mail --failed --json\n",
    .options = OPTIONS(FILTER_OPTIONS, &limit_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .most_operands = 1,
};

static Status run_export(const Arguments *arguments) {
    Listing listing = {arguments, .write = write_json, .queues_only = true};
    listing_open(&listing);
    listing_gather(&listing, arguments->operands[0], &listing.selection);
    listing_print(&listing, SIZE_MAX);
    listing_close(&listing);
    return STATUS_OK;
}

const Command export_command = {
    .name = "export",
    .run = run_export,
    .usage = "[QUEUE]",
    .summary = "Write queue timers as JSON lines",
    .details = "Without a queue, it writes all that you may see: for root, those of every user.\n",
    .examples = "tqctl export > timers.jsonl\n"
                "tqctl export mail | ssh other-host tqctl import\n",
    .options = OPTIONS(FILTER_OPTIONS, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .most_operands = 1,
};

static bool gather_by_name_or_id(Listing *listing, const char *queue, char *word) {
    Selection selection = listing->selection;
    int64_t id;
    selection.itemised = true;
    selection.names = &word;
    selection.name_count = 1;
    if (listing_gather(listing, queue, &selection) || !number_parse(word, &id) || id == 0)
        return rows_count(listing->rows) > 0;
    selection.name_count = 0;
    selection.ids = &id;
    selection.id_count = 1;
    return listing_gather(listing, queue, &selection);
}

static bool gather_to_show(Listing *listing) {
    const Selection *selection = &listing->selection;
    size_t words = listing->arguments->operand_count;
    char *first = listing->arguments->operands[0];
    if (words == 2 && selection->name_count == 1)
        return gather_by_name_or_id(listing, first, selection->names[0]);
    return listing_gather(listing, first, selection) ||
           (words == 1 && !selection->itemised && gather_by_name_or_id(listing, NULL, first));
}

static Status run_show(const Arguments *arguments) {
    OptionList choosers = arguments->command->options;
    bool chosen = arguments->operand_count > 0;
    for (size_t i = 0; i < arguments->given_count; i++)
        chosen |= option_list_has(choosers, arguments->given[i].option);
    if (!chosen)
        fail(STATUS_USAGE, "say which timer: tqctl show QUEUE NAME, or tqctl show ID");

    Listing listing = {arguments, .write = entry_write_details};
    listing_open(&listing);
    if (!gather_to_show(&listing))
        fail(STATUS_NOT_FOUND, "no such timer; `tqctl list` shows those that there are");
    listing_print(&listing, SIZE_MAX);
    listing_close(&listing);
    return STATUS_OK;
}

const Command show_command = {
    .name = "show",
    .run = run_show,
    .usage = "[QUEUE] [NAME|ID...]",
    .summary = "Show all that is known of a timer",
    .details = "A single word is tried as a queue, then as a name, then as an id.\n",
    .examples = "tqctl show jobs backup\n"
                "tqctl show --id 7 --json\n",
    .options = OPTIONS(FILTER_OPTIONS, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .most_operands = ANY_NUMBER,
};
