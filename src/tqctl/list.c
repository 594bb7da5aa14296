/* list, show and export: the same walk over the daemon's timers, in three forms. */
#include "tqctl/clock.h"
#include "tqctl/entry.h"
#include "tqctl/rows.h"
#include "tqctl/selection.h"
#include "tqctl/text.h"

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
    if (has_option(listing->arguments, OPTION_JSON))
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

Status run_list(const Arguments *arguments) {
    size_t limit = option_number(arguments, OPTION_LIMIT, INT64_MAX);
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

Status run_export(const Arguments *arguments) {
    Listing listing = {arguments, .write = write_json, .queues_only = true};
    listing_open(&listing);
    listing_gather(&listing, arguments->operands[0], &listing.selection);
    listing_print(&listing, SIZE_MAX);
    listing_close(&listing);
    return STATUS_OK;
}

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

Status run_show(const Arguments *arguments) {
    OptionSet choosers = arguments->command->options;
    bool chosen = arguments->operand_count > 0;
    for (size_t i = 0; i < arguments->given_count; i++)
        chosen |= option_set_has(choosers, arguments->given[i].option);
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
