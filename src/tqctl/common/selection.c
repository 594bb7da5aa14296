#include "tqctl/common/selection.h"

#include <stdlib.h>

#include "base/limits.h"
#include "tqctl/common/input.h"
#include "tqctl/output/text.h"

/* Lets through what the daemon cannot choose itself. */
typedef struct Filter {
    bool has_owner; /* across queues */
    Owner owner;
    bool drops_failed; /* an earlier walk had them */
    int (*visit)(const TqMessage *entry, void *context);
    void *context;
} Filter;

void selection_add_name(Selection *selection, Span name) {
    selection->names = array_grow(selection->names, selection->name_count, sizeof(char *));
    selection->names[selection->name_count++] = must(strndup(name.bytes, name.length));
    selection->itemised = true;
}

void selection_add_id(Selection *selection, int64_t id) {
    selection->ids = array_grow(selection->ids, selection->id_count, sizeof(int64_t));
    selection->ids[selection->id_count++] = id;
    selection->itemised = true;
}

/* Many names take several requests, so the daemon would find a bad one only after changing some. */
static const char *fault_of_name(Span name) {
    if (name.length == 0 || name.length > LONGEST_TEXT)
        return "must have 1 to 255 bytes";
    for (size_t i = 0; i < name.length; i++) {
        unsigned char byte = name.bytes[i];
        bool is_c1 = byte == 0xc2 && i + 1 < name.length && (unsigned char)name.bytes[i + 1] < 0xa0;
        if (byte < ' ' || byte == 0x7f || is_c1)
            return "must not have control characters";
    }
    return text_is_utf8(name) ? NULL : "must be UTF-8 text";
}

void name_check(const char *what, const char *name) {
    const char *fault = fault_of_name(span_of(name));
    if (fault)
        fail(STATUS_USAGE, "%s %s: \"%.300s\"", what, fault, name);
}

static void add_typed_name(Selection *selection, const char *name) {
    name_check("a name", name);
    selection_add_name(selection, span_of(name));
}

static void add_typed_id(Selection *selection, const char *text) {
    int64_t id;
    if (!number_parse(text, &id) || id == 0)
        fail(STATUS_USAGE, "--id must be a whole number from 1, not \"%s\"", text);
    selection_add_id(selection, id);
}

static void add_file_of_names(Selection *selection, const char *path) {
    Input input = input_read(path, SIZE_MAX);
    Lines lines = input_lines(&input);
    for (Span name; lines_next(&lines, &name);) {
        const char *fault = fault_of_name(name);
        if (fault)
            fail(STATUS_FAILED, "%s, line %zu: a name %s", input.name, lines.number, fault);
        selection_add_name(selection, name);
    }
    selection->itemised = true;
    input_free(&input);
}

Selection selection_read(const Arguments *arguments) {
    bool failed = option_among(arguments, OPTIONS(&state_option, &failed_option)) == &failed_option;
    Selection selection = {
        .prefix = option_text(arguments, &prefix_option),
        .state = failed ? "failed" : option_text(arguments, &state_option),
        .all = has_option(arguments, &all_option),
    };
    for (size_t i = 1; i < arguments->operand_count; i++)
        add_typed_name(&selection, arguments->operands[i]);
    for (size_t i = 0; i < arguments->given_count; i++) {
        const Given *given = &arguments->given[i];
        if (given->option == &name_option)
            add_typed_name(&selection, given->value);
        else if (given->option == &id_option)
            add_typed_id(&selection, given->value);
        else if (given->option == &names_option)
            add_file_of_names(&selection, given->value);
    }
    if (selection.name_count && selection.id_count)
        fail(STATUS_USAGE, "give names or ids, not both");
    if (selection.itemised && selection.all)
        fail(STATUS_USAGE, "--all cannot be used with names or ids");
    if (selection.prefix && !*selection.prefix)
        fail(STATUS_USAGE, "--prefix is empty; for every timer, use --all");
    return selection;
}

void selection_free(Selection *selection) {
    for (size_t i = 0; i < selection->name_count; i++)
        free(selection->names[i]);
    free(selection->names);
    free(selection->ids);
}

size_t selection_fill_batch(const Selection *selection, size_t first, size_t limit,
                            TqRequest *request) {
    size_t total = selection->name_count + selection->id_count;
    size_t count = total - first < limit ? total - first : limit;
    if (count == 0)
        return 0;
    bool single = total == 1 || limit == 1;
    if (selection->id_count && single)
        tq_request_set_integer(request, "id", selection->ids[first]);
    else if (selection->id_count)
        tq_request_set_integer_array(request, "ids", selection->ids + first, count);
    else if (single)
        tq_request_set_string(request, "name", selection->names[first]);
    else
        tq_request_set_string_array(request, "names", (const char **)selection->names + first,
                                    count);
    return count;
}

static int visit_filtered(const TqMessage *entry, void *context) {
    const Filter *filter = context;
    if (filter->has_owner && owner_compare(owner_of(entry), filter->owner) != 0)
        return 0;
    if (filter->drops_failed && span_equal(message_text(entry, "state"), SPAN("failed")))
        return 0;
    return filter->visit(entry, filter->context);
}

static void walk_items(const Selection *selection, TqClient *client, TqRequest *list,
                       Filter *filter) {
    if (!selection->itemised)
        daemon_walk(client, list, visit_filtered, filter);
    for (size_t i = 0; selection_fill_batch(selection, i, 1, list); i++)
        daemon_walk(client, list, visit_filtered, filter);
}

void selection_walk(const Selection *selection, TqClient *client, const char *queue,
                    const Arguments *arguments, bool with_data,
                    int (*visit)(const TqMessage *entry, void *context), void *context) {
    TqRequest *list =
        queue ? request_for_queue("list", queue, arguments) : must(tq_request_new("list"));
    Filter filter = {!queue && has_owner_option(arguments), option_owner(arguments), .visit = visit,
                     .context = context};
    if (!queue)
        tq_request_set_bool(list, "all", true);
    request_set_text(list, "prefix", selection->prefix, "--prefix");
    tq_request_set_string(list, "state", selection->state);
    if (!with_data)
        tq_request_set_bool(list, "data", false);
    walk_items(selection, client, list, &filter);

    if (selection->adds_failing) {
        tq_request_unset(list, "state");
        tq_request_set_bool(list, "failing", true);
        filter.drops_failed = true;
        walk_items(selection, client, list, &filter);
    }
    tq_request_free(list);
}
