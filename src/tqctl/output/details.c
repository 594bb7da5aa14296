#include "tqctl/output/details.h"

#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

void details_write_label(FILE *out, const char *label) {
    fprintf(out, "%s%13s%c%s ", style(STYLE_BOLD), label, *label ? ':' : ' ', style(STYLE_PLAIN));
}

void details_write_text(FILE *out, const char *label, Span text) {
    if (text.length == 0)
        return;
    details_write_label(out, label);
    text_print(out, text);
    fputc('\n', out);
}

void details_write(FILE *out, const Detail *details, const TqMessage *message, Micros now) {
    for (const Detail *detail = details; detail->field; detail++) {
        Span json = message_json(message, detail->field);
        if (json.length == 0)
            continue;
        Micros number = message_number(message, detail->field);
        details_write_label(out, detail->label);
        if (detail->kind == DETAIL_TIME)
            fprintf(out, "%s (%s)", zoned_time_text(number, caller_zone(NULL)).text,
                    relative_text(number, now).text);
        else if (detail->kind == DETAIL_DURATION)
            fputs(duration_text(number).text, out);
        else
            text_print(out, *json.bytes == '"' ? message_text(message, detail->field) : json);
        fputc('\n', out);
    }
}
