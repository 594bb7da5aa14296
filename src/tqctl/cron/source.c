#include "tqctl/cron/source.h"

#include <stdio.h>
#include <stdlib.h>

#include "calendar/text.h"
#include "tqctl/cron/payload.h"

/* A part fits in a payload even if every byte needs an escape of six. */
#define PART_SIZE (40 * 1024)

static int compare_names(const void *a, const void *b) {
    return strcmp(message_text(*(TqMessage *const *)a, "name").bytes,
                  message_text(*(TqMessage *const *)b, "name").bytes);
}

static void read_part(Source *source, const TqMessage *entry, FILE *text) {
    Span json = message_json(entry, "data");
    TqMessage *part = NULL;
    tq_message_parse(json.bytes, json.length, &part);
    fputs(message_text(part, "text").bytes, text);
    source->catches_up = tq_message_get_bool(part, "catch_up");
    source->timeout = message_number(part, "timeout_us");
    if (!source->file && tq_message_get(part, "file"))
        source->file = must(strdup(message_text(part, "file").bytes));
    tq_message_free(part);
}

Source source_load(TqClient *client, uid_t uid, const char *prefix) {
    Source source = {prefix, uid,
                     .parts =
                         entries_load(client, request_for_user("list", RECORD_QUEUE, uid), prefix)};
    if (source.parts.count == 0)
        return source;
    qsort(source.parts.items, source.parts.count, sizeof(TqMessage *), compare_names);
    size_t length;
    FILE *text = must(open_memstream(&source.text, &length));
    for (size_t i = 0; i < source.parts.count; i++)
        read_part(&source, source.parts.items[i], text);
    must(fclose(text) == 0 ? source.text : NULL);
    return source;
}

void source_free(Source *source) {
    entries_free(&source->parts);
    free(source->text);
    free(source->file);
}

/* Never cuts a character in two. */
static Span take_part(Span *rest) {
    size_t length = rest->length < PART_SIZE ? rest->length : PART_SIZE;
    for (int back = 0; back < 3 && length < rest->length && (rest->bytes[length] & 0xc0) == 0x80;
         back++)
        length--;
    return text_take_bytes(rest, length);
}

static void put_part(const Source *source, size_t number, Span text, const CrontabOptions *options,
                     Changes *changes) {
    Payload payload = {0};
    payload_text(&payload, "text", text);
    payload_flag(&payload, "catch_up", options->catches_up);
    if (options->timeout)
        payload_number(&payload, "timeout_us", options->timeout);
    const char *file = options->file ? options->file : source->file;
    if (file)
        payload_text(&payload, "file", span_of(file));
    char *json = payload_finish(&payload);
    const TqMessage *old = number < source->parts.count ? source->parts.items[number] : NULL;
    if (!span_equal(message_json(old, "data"), span_of(json))) {
        char *name = old ? must(strdup(message_text(old, "name").bytes))
                         : string_format("%s%03zu", source->prefix, number + 1);
        TqRequest *request = changes_put(changes, RECORD_QUEUE, source->uid, name, old, 0);
        tq_request_set_string(request, "at", FAR_FUTURE);
        tq_request_set_json(request, "data", json, strlen(json));
        free(name);
    }
    free(json);
}

void source_replace(const Source *source, const char *text, const CrontabOptions *options,
                    Changes *changes) {
    size_t count = 0;
    for (Span rest = span_of(text ? text : ""); text && (count == 0 || rest.length > 0); count++)
        put_part(source, count, take_part(&rest), options, changes);
    for (; count < source->parts.count; count++)
        changes_remove(changes, RECORD_QUEUE, source->parts.items[count]);
}
