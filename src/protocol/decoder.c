#include "protocol/decoder.h"

#include <json.h>
#include <sys/param.h>

#include "base/json_escape.h"
#include "base/utf8.h"

/* json-c 0.16 silently drops part of a string if its scratch buffer can't grow, so that is grown in
 * advance. */
static bool grow_scratch(Decoder *decoder, size_t length) {
    Buffer *text = &decoder->text;
    char *source = buffer_tail(text, length);
    if (!source)
        return false;
    memset(source, ' ', length);
    source[0] = source[length - 1] = '"';
    json_object *string = json_tokener_parse_ex(decoder->tokener, source, (int)length);
    bool is_whole = (size_t)json_object_get_string_len(string) == length - 2;
    json_object_put(string);
    return is_whole;
}

bool decoder_init(Decoder *decoder) {
    *decoder = (Decoder){.tokener = json_tokener_new()};
    return decoder->tokener && grow_scratch(decoder, LONGEST_SCALAR);
}

void decoder_clear(Decoder *decoder) {
    if (decoder->decoded)
        json_object_put(decoder->decoded);
    decoder->decoded = NULL;
    decoder->value_count = 0;
    decoder->is_closed = false;
    buffer_truncate(&decoder->text, 0);
}

void decoder_finish(Decoder *decoder) {
    decoder_clear(decoder);
    if (decoder->tokener)
        json_tokener_free(decoder->tokener);
    buffer_free(&decoder->text);
}

/* json-c turns some escaped surrogate pairs into U+FFFD, so it is given them as plain UTF-8. */
static bool append_with_pairs_joined(Buffer *out, Span json) {
    const char *copied = json.bytes, *end = json.bytes + json.length;
    size_t length = 0;
    for (const char *at = copied; (at = memchr(at, '\\', (size_t)(end - at))); at += length) {
        int code = json_unescape(at, &length);
        if (is_surrogate(code))
            return false;
        if (code < FIRST_PAIRED_CODE)
            continue;
        char bytes[UTF8_LONGEST];
        buffer_append(out, (Span){copied, (size_t)(at - copied)});
        buffer_append(out, (Span){bytes, (size_t)(utf8_put(bytes, code) - bytes)});
        copied = at + length;
    }
    buffer_append(out, (Span){copied, (size_t)(end - copied)});
    return true;
}

bool decoder_queue(Decoder *decoder, Span source) {
    Buffer *text = &decoder->text;
    size_t before = buffer_length(text);
    buffer_append(text, decoder->value_count ? SPAN(",") : SPAN("["));
    if (!append_with_pairs_joined(text, source)) {
        text->end = text->start + before;
        return false;
    }
    decoder->value_count++;
    return true;
}

/* The text has passed the scan, so json-c fails only for lack of memory. */
bool decoder_parse(Decoder *decoder) {
    Buffer *text = &decoder->text;
    if (decoder->value_count == 0)
        return true;
    if (!decoder->is_closed)
        buffer_append(text, SPAN("]"));
    decoder->is_closed = true;
    if (text->failed)
        return true;
    size_t length = MIN(buffer_length(text), DECODING_SLICE);
    decoder->decoded =
        json_tokener_parse_ex(decoder->tokener, buffer_span(text).bytes, (int)length);
    buffer_consume(text, length);
    if (buffer_length(text) && json_tokener_get_error(decoder->tokener) == json_tokener_continue)
        return false;
    if (!decoder->decoded)
        json_tokener_reset(decoder->tokener);
    return true;
}

json_object *decoder_result(const Decoder *decoder, size_t number) {
    bool is_whole = json_object_is_type(decoder->decoded, json_type_array) &&
                    json_object_array_length(decoder->decoded) == decoder->value_count;
    return is_whole ? json_object_array_get_idx(decoder->decoded, number) : NULL;
}

bool decoder_decode_string(Decoder *decoder, Span source, Value *value) {
    *value = (Value){source, NULL};
    if (!has_escape(source))
        return true;
    value->decoded = json_tokener_parse_ex(decoder->tokener, source.bytes, (int)source.length);
    if (!value->decoded)
        json_tokener_reset(decoder->tokener);
    return value->decoded != NULL;
}

void value_release(Value *value) {
    json_object_put(value->decoded);
    value->decoded = NULL;
}

Span value_decoded_text(Value value) {
    return (Span){json_object_get_string(value.decoded),
                  (size_t)json_object_get_string_len(value.decoded)};
}

bool value_integer(Value value, int64_t *integer) {
    json_type type = json_object_get_type(value.decoded);
    *integer = json_object_get_int64(value.decoded);
    return type == json_type_int ||
           (type == json_type_double && json_object_get_double(value.decoded) == (double)*integer);
}

bool items_next(Items *items, Value *item) {
    JsonMember member = {0};
    if (!json_scan_next(&items->scan, &member))
        return false;
    size_t index = items->scan.count - 1;
    *item = (Value){member.value,
                    items->decoded ? json_object_array_get_idx(items->decoded, index) : NULL};
    return true;
}
