#include "tqctl/output/entry.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

#define CELL_LIMIT 40
#define OWNER_CACHE_SIZE 64

typedef enum Kind {
    KIND_PLAIN,
    KIND_TIME,
    KIND_DURATION,
} Kind;

typedef struct Detail {
    const char *field;
    const char *label;
    Kind kind;
} Detail;

static const Detail details[] = {
    {"name", "Name", KIND_PLAIN},
    {"id", "Id", KIND_PLAIN},
    {"queue", "Queue", KIND_PLAIN},
    {"uid", "User id", KIND_PLAIN},
    {"gid", "Group id", KIND_PLAIN},
    {"state", "State", KIND_PLAIN},
    {"due_us", "Due", KIND_TIME},
    {"owed_us", "Owed since", KIND_TIME},
    {"next_us", "Next", KIND_TIME},
    {"clock", "Clock", KIND_PLAIN},
    {"every_us", "Every", KIND_DURATION},
    {"cron", "Cron", KIND_PLAIN},
    {"tz", "Zone", KIND_PLAIN},
    {"count", "Times to go", KIND_PLAIN},
    {"until_us", "Until", KIND_TIME},
    {"slack_us", "Slack", KIND_DURATION},
    {"jitter_us", "Jitter", KIND_DURATION},
    {"jitter_offset_us", "Jitter offset", KIND_DURATION},
    {"max_late_us", "Max late", KIND_DURATION},
    {"durable", "Durable", KIND_PLAIN},
    {"attempts", "Attempts", KIND_PLAIN},
    {"max_attempts", "Max attempts", KIND_PLAIN},
    {"missed", "Missed", KIND_PLAIN},
    {"last", "Last expiry", KIND_PLAIN},
    {"replaced", "Replaced", KIND_PLAIN},
    {"reason", "Reason", KIND_PLAIN},
    {"data", "Data", KIND_PLAIN},
};

typedef struct Owner {
    int64_t key;
    char name[64]; /* empty in an unused slot */
} Owner;

/* Each look-up reads a file or asks a server, and a list may have a million rows. */
static const char *owner_name(bool is_group, int64_t number) {
    static Owner cache[OWNER_CACHE_SIZE];
    int64_t key = 2 * number + is_group;
    Owner *owner = &cache[key % OWNER_CACHE_SIZE];
    if (*owner->name && owner->key == key)
        return owner->name;
    owner->key = key;
    const struct group *group = is_group ? getgrgid(number) : NULL;
    const struct passwd *user = is_group ? NULL : getpwuid(number);
    if (group || user)
        snprintf(owner->name, sizeof owner->name, "%s", group ? group->gr_name : user->pw_name);
    else
        snprintf(owner->name, sizeof owner->name, "%lld", (long long)number);
    return owner->name;
}

static int64_t own_uid(void) {
    static int64_t uid = -1;
    if (uid < 0)
        uid = geteuid();
    return uid;
}

void owner_write(FILE *out, const TqMessage *message) {
    int64_t gid = tq_message_get_integer(message, "gid", -1);
    int64_t number = gid >= 0 ? gid : tq_message_get_integer(message, "uid", -1);
    if (gid >= 0)
        fputc('@', out);
    if (gid >= 0 || (number >= 0 && number != own_uid()))
        text_print(out, span_of(owner_name(gid >= 0, number)));
}

static void write_state(FILE *out, const TqMessage *entry) {
    Span state = message_text(entry, "state");
    Style colour = span_equal(state, SPAN("failed"))   ? STYLE_RED
                   : span_equal(state, SPAN("leased")) ? STYLE_GREEN
                   : span_equal(state, SPAN("ready"))  ? STYLE_YELLOW
                                                       : STYLE_PLAIN;
    fputs(colour == STYLE_PLAIN ? "" : style(colour), out);
    text_print(out, state);
    fputs(colour == STYLE_PLAIN ? "" : style(STYLE_PLAIN), out);
}

static void write_repetition(FILE *out, const TqMessage *entry) {
    Micros period = message_number(entry, "every_us");
    if (period) {
        fprintf(out, "every %s", duration_text(period).text);
        return;
    }
    Span zone = message_text(entry, "tz");
    text_print(out, message_text(entry, "cron"));
    if (zone.length) {
        fputc(' ', out);
        text_print(out, zone);
    }
}

void entry_write_row(FILE *row, const TqMessage *entry, Micros now) {
    Micros due = message_number(entry, "due_us");
    fprintf(row, "%s\t%s\t", time_text(due).text, relative_text(due, now).text);
    text_print(row, message_text(entry, "queue"));
    fputc('\t', row);
    owner_write(row, entry);
    fputc('\t', row);
    text_print(row, message_text(entry, "name"));
    fputc('\t', row);
    text_print(row, message_json(entry, "id"));
    fputc('\t', row);
    write_state(row, entry);
    fputc('\t', row);
    write_repetition(row, entry);
    fputc('\t', row);
    if (message_number(entry, "attempts"))
        text_print(row, message_json(entry, "attempts"));
    fputc('\t', row);
    text_print_short(row, message_text(entry, "reason"), 2 * CELL_LIMIT);
    fputc('\t', row);
    text_print_short(row, message_payload(entry), CELL_LIMIT);
}

void entry_write_details(FILE *out, const TqMessage *entry, Micros now) {
    for (const Detail *detail = details; detail < END_OF(details); detail++) {
        Span json = message_json(entry, detail->field);
        if (json.length == 0)
            continue;
        Micros number = message_number(entry, detail->field);
        fprintf(out, "%s%13s:%s ", style(STYLE_BOLD), detail->label, style(STYLE_PLAIN));
        if (detail->kind == KIND_TIME)
            fprintf(out, "%s (%s)", zoned_time_text(number, caller_zone(NULL)).text,
                    relative_text(number, now).text);
        else if (detail->kind == KIND_DURATION)
            fputs(duration_text(number).text, out);
        else
            text_print(out, *json.bytes == '"' ? message_text(entry, detail->field) : json);
        fputc('\n', out);
    }
}

static void print_labelled(const char *label, Span text) {
    if (text.length == 0)
        return;
    printf("  %s%s=%s", style(STYLE_DIM), label, style(STYLE_PLAIN));
    text_print(stdout, text);
}

void event_print(const TqMessage *event, bool as_json) {
    if (as_json) {
        text_print_json(message_json(event, NULL));
        return;
    }
    Micros due = message_number(event, "due_us");
    fputs(precise_time_text(due).text, stdout);
    if (tq_message_get(event, "queue"))
        print_labelled("id", message_json(event, "id"));
    print_labelled("name", message_text(event, "name"));
    Phrase lateness = rough_duration_text(message_number(event, "fired_us") - due);
    print_labelled("late", span_of(lateness.text));
    print_labelled("missed", message_json(event, "missed"));
    if (message_number(event, "attempt") > 1)
        print_labelled("attempt", message_json(event, "attempt"));
    print_labelled("data", message_payload(event));
    putchar('\n');
}
