/* list and show: the same walk over the daemon's timers, in two forms. */
#include "tqctl/common/selection.h"
#include "tqctl/common/survey.h"
#include "tqctl/output/entry.h"
#include "tqctl/output/rows.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

static const Option limit_option = {"limit", "N", .help = "Only the N soonest"};
static const Option remembered_option = {"remembered",
                                         .help = "Instead, the names that --unique remembers"};

typedef struct Listing {
    const Arguments *arguments;
    void (*write)(FILE *out, const TqMessage *entry, const EntryView *view);
    Queues queues; /* none for JSON */
    EntryView view;
    TqClient *client;
    Selection selection;
    Rows *rows;
} Listing;

static void write_json(FILE *out, const TqMessage *entry, const EntryView *view) {
    (void)view;
    Span json = message_json(entry, NULL);
    fwrite(json.bytes, 1, json.length, out);
}

static int add_entry(const TqMessage *entry, void *context) {
    Listing *listing = context;
    FILE *row =
        rows_add(listing->rows, message_number(entry, "due_us"), message_number(entry, "id"));
    listing->write(row, entry, &listing->view);
    return 0;
}

static void listing_open(Listing *listing) {
    if (has_option(listing->arguments, &json_option))
        listing->write = write_json;
    listing->selection = selection_read(listing->arguments);
    listing->client = daemon_connect(listing->arguments);
    listing->rows = rows_new();
    listing->selection.adds_failing = has_option(listing->arguments, &failed_option);
    if (option_among(listing->arguments, OPTIONS(&state_option, &failed_option,
                                                 &remembered_option)) == &remembered_option)
        listing->selection.state = "done";
    if (listing->write != write_json)
        listing->queues = survey_queues(listing->client);
    listing->view = entry_view(&listing->queues);
}

/* Says whether the listing has any timer now. */
static bool listing_gather(Listing *listing, const char *queue, const Selection *selection) {
    selection_walk(selection, listing->client, queue, listing->arguments, true, add_entry, listing);
    return rows_count(listing->rows) > 0;
}

static void listing_print(const Listing *listing, size_t limit) {
    rows_finish(listing->rows, limit);
    if (listing->write == entry_write_row)
        rows_print_table(listing->rows, ENTRY_HEADINGS, stdout);
    else
        rows_print_each(listing->rows, listing->write == write_json);
}

static void listing_hint(const Listing *listing) {
    if (listing->arguments->operand_count > 0)
        survey_hint(listing->client, listing->arguments->operands[0], listing->arguments);
}

/* Below the table, where it is seen however long that is. */
static void print_problems(const Listing *listing) {
    const Arguments *arguments = listing->arguments;
    for (size_t i = 0; i < listing->queues.count; i++) {
        const TqMessage *queue = listing->queues.items[i].figures;
        if (!queue_has_problem(queue) || !survey_chooses(arguments, arguments->operands[0], queue))
            continue;
        fputs("Queue ", stdout);
        text_print(stdout, message_text(queue, "queue"));
        if (owner_compare(owner_of(queue), owner_of_caller()) != 0)
            fputs(" of ", stdout);
        owner_write(stdout, owner_of(queue));
        fputs(": ", stdout);
        queue_write_problems(stdout, queue);
        puts(".");
    }
}

static void listing_close(Listing *listing) {
    tq_close(listing->client);
    selection_free(&listing->selection);
    rows_free(listing->rows);
    queues_free(&listing->queues);
}

static Status run_list(const Arguments *arguments) {
    size_t limit = option_number(arguments, &limit_option, INT64_MAX);
    Listing listing = {arguments, .write = entry_write_row};
    listing_open(&listing);
    if (!listing_gather(&listing, arguments->operands[0], &listing.selection))
        listing_hint(&listing);
    size_t total = rows_count(listing.rows);
    listing_print(&listing, limit);
    if (wants_confirmation(arguments)) {
        const char *noun = has_option(arguments, &remembered_option) ? "name" : "timer";
        if (total > limit)
            printf("\n%zu of %zu %ss listed.\n", limit, total, noun);
        else
            printf("%s%zu %s%s listed.\n", total ? "\n" : "", total, noun, plural(total));
        print_problems(&listing);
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
    .details = "Without a queue, it lists all the timers that you may see. It marks those that\n"
               "are failing, paused, or overdue with no worker.\n",
    .examples = "tqctl list\n"
                "tqctl list mail --failed --json\n",
    .options = OPTIONS(FILTER_OPTIONS, &remembered_option, &limit_option, OWNER_OPTIONS),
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
    if (!gather_to_show(&listing)) {
        listing_hint(&listing);
        fail(STATUS_NOT_FOUND,
             "no such timer; see `tqctl list`, or for one that is over, `tqctl history`");
    }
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
    .takes_names = true,
    .most_operands = ANY_NUMBER,
};
