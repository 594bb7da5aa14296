#include "protocol/request.h"

#include <strings.h>
#include <sys/param.h>

#include "base/suggest.h"
#include "engine/schedule.h"
#include "protocol/surrogates.h"

/* The longest that LONGEST_TEXT bytes can be with quotes, and everything escaped. */
#define LONGEST_SCALAR (6 * LONGEST_TEXT + 2)

/* How much of a client's word an error repeats. */
#define QUOTED_LENGTH(span) ((int)((span).length < 64 ? (span).length : 64))

bool decoder_init(Decoder *decoder) {
    *decoder = (Decoder){.tokener = json_tokener_new()};
    /* json-c 0.16 silently drops part of a string if its scratch buffer can't grow, so that is
     * grown now, past any string that a request may have. */
    char string[LONGEST_SCALAR];
    memset(string, ' ', sizeof string);
    string[0] = string[sizeof string - 1] = '"';
    return decoder->tokener &&
           json_object_put(json_tokener_parse_ex(decoder->tokener, string, sizeof string));
}

void decoder_clear(Decoder *decoder) {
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

/* The text has passed the scan, so this fails only for lack of memory. */
static json_object *parse(Decoder *decoder, Span text) {
    json_object *value = json_tokener_parse_ex(decoder->tokener, text.bytes, (int)text.length);
    if (!value)
        json_tokener_reset(decoder->tokener);
    return value;
}

static bool has_escape(Span raw) {
    return memchr(raw.bytes, '\\', raw.length) != NULL;
}

/* Most words differ in their first letter, which `| 0x20` puts in lower case. */
static bool is_word(Span typed, const char *word) {
    return typed.length && (typed.bytes[0] | 0x20) == word[0] && strlen(word) == typed.length &&
           strncasecmp(word, typed.bytes, typed.length) == 0;
}

size_t word_index(Span word, const char *const *words, size_t count) {
    size_t index = 0;
    while (index < count && !is_word(word, words[index]))
        index++;
    return index;
}

/* In whole words of eight bytes: names are checked by the million. */
static size_t printable_ascii_length(Span text) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    size_t length = 0;
    for (uint64_t word; length + sizeof word <= text.length; length += sizeof word) {
        memcpy(&word, text.bytes + length, sizeof word);
        if ((word | (word + ones) | (word - ones * ' ')) & ones * 0x80)
            break;
    }
    return length;
}

static bool has_control_character(Span text) {
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    for (size_t i = printable_ascii_length(text); i < text.length; i++)
        if (bytes[i] < 0x20 || bytes[i] == 0x7f ||
            (bytes[i] == 0xc2 && i + 1 < text.length && bytes[i + 1] < 0xa0))
            return true;
    return false;
}

static bool refuse_as_long(Request *request, Field field) {
    return REFUSE(&request->refusal, TOO_LARGE, "\"%s\" is longer than %d bytes", field_name(field),
                  LONGEST_TEXT);
}

bool request_check_text(Request *request, Field field, Span text) {
    if (text.length > LONGEST_TEXT)
        return refuse_as_long(request, field);
    /* Crontabs are often laid out with tabs. */
    if (field != F_CRON && has_control_character(text))
        return REFUSE(&request->refusal, BAD_REQUEST, "\"%s\" must not contain control characters",
                      field_name(field));
    return true;
}

/* Members */

static Field field_of_key(Decoder *decoder, Span key) {
    Field field = field_named(key);
    if (field != FIELD_COUNT || key.length > LONGEST_SCALAR || !has_escape(key))
        return field;
    json_object *unescaped = parse(decoder, (Span){key.bytes - 1, key.length + 2});
    field = unescaped ? field_named(text_of(unescaped)) : FIELD_COUNT;
    json_object_put(unescaped);
    return field;
}

static Shape shape_of(char first) {
    return first == '"'                   ? STRING
           : first == '['                 ? ARRAY
           : first == '{'                 ? OBJECT
           : first == 't' || first == 'f' ? BOOLEAN
                                          : NUMBER;
}

static const char *describe(unsigned shapes) {
    if (shapes & STRING)
        return shapes & NUMBER ? "a number or a string" : "a string";
    return shapes & NUMBER ? "an integer" : shapes & BOOLEAN ? "true or false" : "an array";
}

static bool check_shape(Request *request, Field field, const JsonMember *member) {
    Refusal *refusal = &request->refusal;
    unsigned shapes = field_rules[field].shapes;
    Shape shape = shape_of(member->value.bytes[0]);
    if (!(shapes & shape))
        return REFUSE(refusal, BAD_REQUEST, "\"%s\" must be %s", field_name(field),
                      describe(shapes));
    if (shape != ARRAY)
        return member->value.length <= LONGEST_SCALAR || refuse_as_long(request, field);
    if (member->items > LARGEST_BATCH)
        return REFUSE(refusal, TOO_LARGE, "\"%s\" has %zu items; a batch takes at most %d",
                      field_name(field), member->items, LARGEST_BATCH);
    if (member->depth > 1)
        return REFUSE(refusal, BAD_REQUEST, "the items of \"%s\" must not be arrays or objects",
                      field_name(field));
    return true;
}

static bool take_data(Request *request, const JsonMember *member) {
    Refusal *refusal = &request->refusal;
    if (member->value.length > LARGEST_DATA)
        return REFUSE(refusal, TOO_LARGE, "\"data\" has %zu bytes; the limit is %zu KiB",
                      member->value.length, LARGEST_DATA >> 10);
    if (member->depth > DEEPEST_DATA)
        return REFUSE(refusal, TOO_LARGE, "\"data\" is nested more than %d levels deep",
                      DEEPEST_DATA);
    if (member->depth > 0 && memchr(member->value.bytes, '\r', member->value.length))
        return REFUSE(refusal, BAD_REQUEST, "\"data\" must not contain a raw line break");
    request->data = member->value;
    return true;
}

static bool check_string_tag(Request *request, Decoder *decoder, Span raw) {
    if (!has_escape(raw))
        return request_check_text(request, F_TAG, (Span){raw.bytes + 1, raw.length - 2});
    json_object *string = parse(decoder, raw);
    bool is_valid = string ? request_check_text(request, F_TAG, text_of(string))
                           : refuse_for_memory(&request->refusal);
    json_object_put(string);
    return is_valid;
}

static bool check_number_tag(Request *request, Span raw) {
    for (size_t i = 0; i < raw.length; i++)
        if (raw.bytes[i] == '.' || raw.bytes[i] > '9')
            return REFUSE(&request->refusal, BAD_REQUEST, "\"tag\" must be a string or an integer");
    return request_check_text(request, F_TAG, raw);
}

static bool take_tag(Request *request, Decoder *decoder, Span raw) {
    if (!(raw.bytes[0] == '"' ? check_string_tag(request, decoder, raw)
                              : check_number_tag(request, raw)))
        return false;
    request->tag = raw;
    return true;
}

static bool queue_for_decoding(Request *request, Decoder *decoder, Field field, Span raw) {
    Buffer *text = &decoder->text;
    request->sources[field] = raw;
    request->values[field] = NULL;
    if ((field_rules[field].shapes & SECONDS) && !memchr(raw.bytes, '"', raw.length))
        return true;
    size_t before = buffer_length(text);
    buffer_append(text, decoder->value_count ? SPAN(",") : SPAN("["));
    if (surrogates_append_joined(text, raw)) {
        request->order[request->value_count++] = (uint8_t)field;
        decoder->value_count++;
        return true;
    }
    text->end = text->start + before;
    return REFUSE(&request->refusal, BAD_REQUEST,
                  "\"%s\" has half of a surrogate pair, which is not text", field_name(field));
}

static bool take_member(Request *request, Decoder *decoder, Field field, const JsonMember *member) {
    if (request->seen & BIT(field))
        return REFUSE(&request->refusal, BAD_REQUEST, "the field \"%s\" is repeated",
                      field_name(field));
    request->seen |= BIT(field);
    if (member->value.bytes[0] == 'n')
        return true;
    request->present |= BIT(field);
    if (field == F_DATA)
        return take_data(request, member);
    if (!check_shape(request, field, member))
        return false;
    if (field == F_TAG)
        return take_tag(request, decoder, member->value);
    return queue_for_decoding(request, decoder, field, member->value);
}

static bool refuse_text(Request *request, const JsonScan *scan) {
    Span line = {scan->start, (size_t)(scan->end - scan->start)};
    JsonMember whole;
    if (scan->too_deep)
        return REFUSE(&request->refusal, TOO_LARGE, "a value is nested more than %d levels deep",
                      DEEPEST_DATA);
    if (scan->count == 0 && line.length <= DECODING_SLICE && !json_scan_value(line, &whole))
        return REFUSE(&request->refusal, BAD_REQUEST,
                      "a request must be a JSON object, such as {\"op\":\"ping\"}");
    return REFUSE(&request->refusal, BAD_JSON, "not valid JSON at byte %zu: %s",
                  (size_t)(scan->at - scan->start) + 1, scan->error);
}

/* After a fault, the scan goes on only to find the tag, and any fault in the JSON itself. */
static void sort_member(Request *request, Decoder *decoder, const JsonMember *member) {
    /* No sound request has more members than there are fields, so later keys deserve no effort. */
    Field field =
        request->scan.count <= FIELD_COUNT ? field_of_key(decoder, member->key) : FIELD_COUNT;
    if (field == FIELD_COUNT && !request->unknown_key.bytes)
        request->unknown_key = member->key;
    else if (field != FIELD_COUNT && (!request->refused || field == F_TAG))
        request->refused |= !take_member(request, decoder, field, member);
}

void request_begin(Request *request, const Decoder *decoder, Span line) {
    request->present = request->seen = 0;
    request->tag = request->data = SPAN("");
    request->scan = json_scan_object(line);
    request->unknown_key.bytes = NULL;
    request->refused = false;
    request->first_value = decoder->value_count;
    request->value_count = 0;
}

bool request_scan(Request *request, Decoder *decoder) {
    JsonScan *scan = &request->scan;
    scan->pause_at = scan->at + MIN(DECODING_SLICE, (size_t)(scan->end - scan->at));
    while (json_scan_next(scan, &request->member)) {
        /* A value that runs to the end of the line may have been cut short. */
        if (scan->at < scan->end)
            sort_member(request, decoder, &request->member);
        if (scan->at > scan->pause_at)
            return false;
    }
    if (scan->error)
        request->refused = !refuse_text(request, scan);
    return !scan->paused;
}

/* The whole */

bool decoder_parse(Decoder *decoder) {
    Buffer *text = &decoder->text;
    if (!decoder->is_closed)
        buffer_append(text, decoder->value_count ? SPAN("]") : SPAN("[]"));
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

static bool take_values(Request *request, const Decoder *decoder) {
    if (!json_object_is_type(decoder->decoded, json_type_array) ||
        json_object_array_length(decoder->decoded) != decoder->value_count)
        return refuse_for_memory(&request->refusal);
    for (size_t i = 0; i < request->value_count; i++)
        request->values[request->order[i]] =
            json_object_array_get_idx(decoder->decoded, request->first_value + i);
    return true;
}

static bool refuse_unknown(Request *request, ErrorCode code, const char *kind,
                           const Suggestion *suggestion) {
    Span word = suggestion->typed;
    if (!suggestion->best)
        return REFUSE(&request->refusal, code, "unknown %s \"%.*s\"", kind, QUOTED_LENGTH(word),
                      word.bytes);
    return REFUSE(&request->refusal, code, "unknown %s \"%.*s\"; did you mean \"%s\"?", kind,
                  QUOTED_LENGTH(word), word.bytes, suggestion->best);
}

static bool refuse_unknown_field(Request *request, Span key, uint64_t ops) {
    Suggestion suggestion = {.typed = key};
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (field_rules[field].ops & ops)
            suggestion_offer(&suggestion, field_name(field));
    return refuse_unknown(request, BAD_REQUEST, "field", &suggestion);
}

static bool find_op(Request *request) {
    Suggestion suggestion = {.typed = text_of(request->values[F_OP])};
    request->op = (Op)word_index(suggestion.typed, op_names, OP_COUNT);
    if (request->op != OP_COUNT)
        return true;
    for (Op op = 0; op < OP_COUNT; op++)
        suggestion_offer(&suggestion, op_names[op]);
    return refuse_unknown(request, UNKNOWN_OP, "op", &suggestion);
}

static bool check_fields(Request *request, Span unknown_key) {
    bool has_op = request_has(request, F_OP);
    if (has_op && !find_op(request))
        return false;
    if (unknown_key.bytes)
        return refuse_unknown_field(request, unknown_key, has_op ? BIT(request->op) : UINT64_MAX);
    if (!has_op)
        return REFUSE(&request->refusal, BAD_REQUEST, "\"op\" is missing; try {\"op\":\"ping\"}");
    for (uint64_t rest = request->present; rest; rest &= rest - 1) {
        Field field = (Field)__builtin_ctzll(rest);
        if (!(field_rules[field].ops & BIT(request->op)))
            return REFUSE(&request->refusal, BAD_REQUEST, "unknown field \"%s\" for op \"%s\"",
                          field_name(field), op_names[request->op]);
    }
    return true;
}

void request_bind(Request *request, const Decoder *decoder) {
    request->refused = request->refused || !take_values(request, decoder) ||
                       !check_fields(request, request->unknown_key);
}
