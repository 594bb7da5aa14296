#include "protocol/request.h"

#include <sys/param.h>

#include "base/suggest.h"

/* How much of a client's word an error repeats. */
#define QUOTED_LENGTH(span) ((int)((span).length < 64 ? (span).length : 64))

/* `word` is in lower case. */
static bool is_word(Span typed, const char *word) {
    for (size_t i = 0; i < typed.length; i++) {
        char letter = typed.bytes[i];
        if (!word[i] || word[i] != (letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter))
            return false;
    }
    return !word[typed.length];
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
    Value name;
    if (decoder_decode_string(decoder, (Span){key.bytes - 1, key.length + 2}, &name))
        field = field_named(value_text(name));
    value_release(&name);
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
        return member->value.length <= LONGEST_SCALAR || (shapes & PROSE) ||
               refuse_as_long(request, field);
    if (member->items > LARGEST_BATCH)
        return REFUSE(refusal, TOO_LARGE, "\"%s\" has %zu items; a batch takes at most %d",
                      field_name(field), member->items, LARGEST_BATCH);
    if (member->depth > 1 && !(shapes & NESTED))
        return REFUSE(refusal, BAD_REQUEST, "the items of \"%s\" must not be arrays or objects",
                      field_name(field));
    return true;
}

bool request_check_payload(Request *request, Field field, const JsonMember *payload) {
    Refusal *refusal = &request->refusal;
    const char *name = field_name(field);
    if (payload->value.length > LARGEST_DATA)
        return REFUSE(refusal, TOO_LARGE, "\"%s\" has %zu bytes; the limit is %zu KiB", name,
                      payload->value.length, LARGEST_DATA >> 10);
    if (payload->depth > DEEPEST_DATA)
        return REFUSE(refusal, TOO_LARGE, "\"%s\" is nested more than %d levels deep", name,
                      DEEPEST_DATA);
    if (payload->depth > 0 && memchr(payload->value.bytes, '\r', payload->value.length))
        return REFUSE(refusal, BAD_REQUEST, "\"%s\" must not contain a raw line break", name);
    return true;
}

static bool check_string_tag(Request *request, Decoder *decoder, Span raw) {
    Value tag;
    bool is_valid = decoder_decode_string(decoder, raw, &tag)
                        ? request_check_text(request, F_TAG, value_text(tag))
                        : refuse_for_memory(&request->refusal);
    value_release(&tag);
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

/* Only escapes and integers do. An array of integers is known by its first item. */
static bool needs_decoding(const Request *request, Field field, Span raw) {
    size_t first = raw.bytes[0] == '[' ? 1 + strspn(raw.bytes + 1, " \t\r") : 0;
    if (shape_of(raw.bytes[first]) == NUMBER && !(field_rules[field].shapes & SECONDS))
        return true;
    return request->scan.met_escape && has_escape(raw);
}

static bool queue_for_decoding(Request *request, Decoder *decoder, Field field, Span raw) {
    request->values[field] = (Value){raw, NULL};
    if ((field_rules[field].shapes & NESTED) || !needs_decoding(request, field, raw))
        return true;
    if (decoder_queue(decoder, raw)) {
        request->order[request->value_count++] = (uint8_t)field;
        return true;
    }
    /* Prose then keeps its escapes. */
    return (field_rules[field].shapes & PROSE) ||
           REFUSE(&request->refusal, BAD_REQUEST,
                  "\"%s\" has half of a surrogate pair, which is not text", field_name(field));
}

static bool take_member(Request *request, Decoder *decoder, Field field, const JsonMember *member) {
    if (request->presence[field] != ABSENT)
        return REFUSE(&request->refusal, BAD_REQUEST, "the field \"%s\" is repeated",
                      field_name(field));
    request->presence[field] = member->value.bytes[0] == 'n' ? GIVEN_AS_NULL : GIVEN;
    if (!request_has(request, field))
        return true;
    request->possible_ops &= field_rules[field].ops;
    if (field == F_DATA) {
        request->data = member->value;
        return request_check_payload(request, field, member);
    }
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
    memset(request->presence, ABSENT, sizeof request->presence);
    request->possible_ops = UINT32_MAX;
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

static bool take_values(Request *request, const Decoder *decoder) {
    for (size_t i = 0; i < request->value_count; i++) {
        Value *value = &request->values[request->order[i]];
        if (!(value->decoded = decoder_result(decoder, request->first_value + i)))
            return refuse_for_memory(&request->refusal);
    }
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

static bool refuse_unknown_field(Request *request, Span key, uint32_t ops) {
    Suggestion suggestion = {.typed = key};
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (field_rules[field].ops & ops)
            suggestion_offer(&suggestion, field_name(field));
    return refuse_unknown(request, BAD_REQUEST, "field", &suggestion);
}

static bool find_op(Request *request) {
    Suggestion suggestion = {.typed = value_text(request->values[F_OP])};
    request->op = (Op)word_index(suggestion.typed, op_names, OP_COUNT);
    if (request->op != OP_COUNT)
        return true;
    for (Op op = 0; op < OP_COUNT; op++)
        suggestion_offer(&suggestion, op_names[op]);
    return refuse_unknown(request, UNKNOWN_OP, "op", &suggestion);
}

static bool check_fields(Request *request, Op implied) {
    request->op = implied;
    if (request_has(request, F_OP) && !find_op(request))
        return false;
    uint32_t op = request->op == OP_COUNT ? 0 : OP_BIT(request->op);
    if (request->unknown_key.bytes)
        return refuse_unknown_field(request, request->unknown_key, op ? op : UINT32_MAX);
    if (!op)
        return REFUSE(&request->refusal, BAD_REQUEST, "\"op\" is missing; try {\"op\":\"ping\"}");
    for (Field field = 0; !(request->possible_ops & op) && field < FIELD_COUNT; field++)
        if (request_has(request, field) && !(field_rules[field].ops & op))
            return REFUSE(&request->refusal, BAD_REQUEST, "unknown field \"%s\" for op \"%s\"",
                          field_name(field), op_names[request->op]);
    return true;
}

void request_bind(Request *request, const Decoder *decoder, Op implied) {
    request->refused =
        request->refused || !take_values(request, decoder) || !check_fields(request, implied);
}
