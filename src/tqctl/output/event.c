#include "tqctl/output/event.h"

#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

static void write_labelled(FILE *out, const char *label, Span text) {
    if (text.length == 0)
        return;
    fprintf(out, "  %s%s=%s", style(STYLE_DIM), label, style(STYLE_PLAIN));
    text_print(out, text);
}

static void write_expired(FILE *out, const TqMessage *event) {
    Micros due = message_number(event, "due_us");
    fputs(precise_time_text(due).text, out);
    if (tq_message_get(event, "queue"))
        write_labelled(out, "id", message_json(event, "id"));
    write_labelled(out, "name", message_text(event, "name"));
    Phrase lateness = rough_duration_text(message_number(event, "fired_us") - due);
    write_labelled(out, "late", span_of(lateness.text));
    write_labelled(out, "missed", message_json(event, "missed"));
    if (message_number(event, "attempt") > 1)
        write_labelled(out, "attempt", message_json(event, "attempt"));
}

static void write_observed(FILE *out, const TqMessage *event) {
    fprintf(out, "%s  ",
            precise_time_text(tq_message_get_integer(event, "at_us", clock_wall())).text);
    text_print(out, message_text(event, "what"));
    write_labelled(out, "id", message_json(event, "id"));
    write_labelled(out, "name", message_text(event, "name"));
    write_labelled(out, "attempt", message_json(event, "attempt"));
    write_labelled(out, "dropped", message_json(event, "dropped"));
    write_labelled(out, "reason", message_text(event, "reason"));
}

void event_write(FILE *out, const TqMessage *event, bool as_json) {
    if (as_json) {
        text_write_json(out, message_json(event, NULL));
        return;
    }
    (tq_message_get(event, "what") ? write_observed : write_expired)(out, event);
    write_labelled(out, "data", message_payload(event));
    fputc('\n', out);
}
