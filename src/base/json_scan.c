#include "base/json_scan.h"

#include <ctype.h>

#include "base/json_text.h"
#include "base/utf8.h"

/* Each skip_ function takes the place where its thing starts, and returns its end or NULL. */

__attribute__((cold, noinline)) static const char *fail(JsonScan *scan, const char *at,
                                                        const char *error) {
    scan->at = at;
    scan->error = at == scan->end ? "the text ends too soon" : error;
    return NULL;
}

static inline char peek(const JsonScan *scan, const char *at) {
    return at < scan->end ? *at : '\0';
}

static inline const char *skip_space(const JsonScan *scan, const char *at) {
    while (at < scan->end && *at <= ' ' &&
           (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'))
        at++;
    return at;
}

static const char *skip_escape(JsonScan *scan, const char *at) {
    char kind = peek(scan, ++at);
    scan->met_escape = true;
    if (kind != 'u')
        return kind && strchr("\"\\/bfnrt", kind) ? at + 1 : fail(scan, at, "unknown escape");
    for (int i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)peek(scan, ++at)))
            return fail(scan, at, "\\u needs four hexadecimal digits");
    return at + 1;
}

__attribute__((noinline)) static const char *skip_special(JsonScan *scan, const char *at) {
    if (peek(scan, at) == '\\')
        return skip_escape(scan, at);
    if ((unsigned char)peek(scan, at) < 0x20)
        return fail(scan, at, "a control character in a string must be escaped");
    /* Text that isn't ASCII mostly comes in runs. */
    for (size_t length; (unsigned char)peek(scan, at) >= 0x80; at += length)
        if (!(length = utf8_sequence_length(at, scan->end)))
            return fail(scan, at, "invalid UTF-8");
    return at;
}

static inline const char *skip_string(JsonScan *scan, const char *at) {
    for (at++; at; at = skip_special(scan, at)) {
        at = json_skip_plain(at, scan->end);
        if (peek(scan, at) == '"')
            return at + 1;
    }
    return NULL;
}

static inline const char *skip_digits(JsonScan *scan, const char *at) {
    const char *first = at;
    while (at < scan->end && *at >= '0' && *at <= '9')
        at++;
    return at > first ? at : fail(scan, at, "a digit is missing in a number");
}

static inline const char *skip_number(JsonScan *scan, const char *at) {
    const char *whole = at + (*at == '-');
    at = skip_digits(scan, whole);
    if (at && *whole == '0' && at > whole + 1)
        return fail(scan, whole, "a number must not start with a spare 0");
    if (at && peek(scan, at) == '.')
        at = skip_digits(scan, at + 1);
    if (at && (peek(scan, at) | 0x20) == 'e') {
        char sign = peek(scan, ++at);
        at = skip_digits(scan, at + (sign == '+' || sign == '-'));
    }
    return at;
}

static const char *skip_word(JsonScan *scan, const char *at) {
    Span word = *at == 't' ? SPAN("true") : *at == 'f' ? SPAN("false") : SPAN("null");
    if (!span_starts_with((Span){at, (size_t)(scan->end - at)}, word))
        return fail(scan, at, "expected a value; text needs double quotes");
    return at + word.length;
}

/* Goes on to the next value in a container: past the comma, and in an object past the key. */
static inline const char *skip_to_value(JsonScan *scan, const char *at, char closer,
                                        bool follows_value, Span *key) {
    if (follows_value) {
        if (peek(scan, at) != ',')
            return fail(scan, at, closer == '}' ? "expected , or }" : "expected , or ]");
        at = skip_space(scan, at + 1);
    }
    *key = SPAN("");
    if (closer == ']')
        return at;
    if (peek(scan, at) != '"')
        return fail(scan, at, "expected a key in double quotes");
    const char *end = skip_string(scan, at);
    if (!end)
        return NULL;
    *key = (Span){at + 1, (size_t)(end - at) - 2};
    at = skip_space(scan, end);
    return peek(scan, at) == ':' ? skip_space(scan, at + 1) : fail(scan, at, "expected :");
}

static inline const char *skip_scalar(JsonScan *scan, const char *at) {
    char first = peek(scan, at);
    if (first == '"')
        return skip_string(scan, at);
    if ((first >= '0' && first <= '9') || first == '-')
        return skip_number(scan, at);
    return at < scan->end ? skip_word(scan, at) : fail(scan, at, NULL);
}

static inline bool opens_container(char first) {
    return first == '[' || first == '{';
}

static const char *enter_container(JsonScan *scan, const char *at, JsonMember *member) {
    if (scan->depth == JSON_SCAN_MAX_DEPTH) {
        scan->too_deep = true;
        return fail(scan, at, "nested too deeply");
    }
    uint64_t *word = &scan->objects[scan->depth / 64];
    uint64_t bit = UINT64_C(1) << scan->depth % 64;
    *word = *at == '{' ? *word | bit : *word & ~bit;
    if (++scan->depth > member->depth)
        member->depth = scan->depth;
    return at + 1;
}

static inline char inner_closer(const JsonScan *scan) {
    unsigned level = scan->depth - 1;
    return scan->objects[level / 64] >> level % 64 & 1 ? '}' : ']';
}

/* From the start of any value inside a container, or of the container, to the container's end. */
__attribute__((noinline, flatten)) static const char *skip_nested(JsonScan *scan, const char *at,
                                                                  JsonMember *member) {
    while (at && (at <= scan->pause_at || scan->depth == 0)) {
        bool follows_value = !opens_container(peek(scan, at));
        at = follows_value ? skip_scalar(scan, at) : enter_container(scan, at, member);
        if (!at)
            return NULL;
        for (at = skip_space(scan, at); peek(scan, at) == inner_closer(scan);
             at = skip_space(scan, at + 1)) {
            if (--scan->depth == 0)
                return at + 1;
            follows_value = true;
        }
        member->items += scan->depth == 1;
        at = skip_to_value(scan, at, inner_closer(scan), follows_value, &(Span){0});
    }
    scan->paused = at != NULL;
    if (at)
        scan->at = at;
    return NULL;
}

static inline bool end_value(JsonScan *scan, const char *end, JsonMember *member) {
    if (!end)
        return false;
    member->value.length = (size_t)(end - member->value.bytes);
    scan->at = skip_space(scan, end);
    return true;
}

static inline bool take_value(JsonScan *scan, const char *at, JsonMember *member) {
    member->items = member->depth = 0;
    member->value.bytes = at;
    return end_value(scan,
                     opens_container(peek(scan, at)) ? skip_nested(scan, at, member)
                                                     : skip_scalar(scan, at),
                     member);
}

static void expect_end(JsonScan *scan, const char *at) {
    at = skip_space(scan, at);
    if (at != scan->end)
        fail(scan, at, "more text follows the value");
}

static JsonScan begin(Span text) {
    JsonScan scan = {.start = text.bytes, .end = text.bytes + text.length};
    scan.pause_at = scan.end;
    scan.at = skip_space(&scan, text.bytes);
    return scan;
}

static JsonScan begin_container(Span text, const char *brackets, const char *error) {
    JsonScan scan = begin(text);
    scan.closer = brackets[1];
    if (peek(&scan, scan.at) == brackets[0])
        scan.at = skip_space(&scan, scan.at + 1);
    else
        fail(&scan, scan.at, error);
    return scan;
}

JsonScan json_scan_object(Span text) {
    return begin_container(text, "{}", "expected an object, which starts with {");
}

JsonScan json_scan_array(Span text) {
    return begin_container(text, "[]", "expected an array, which starts with [");
}

/* Calls between the steps would cost more than the steps do. */
__attribute__((flatten)) bool json_scan_next(JsonScan *scan, JsonMember *member) {
    if (scan->error)
        return false;
    if (scan->paused) {
        scan->paused = false;
        return end_value(scan, skip_nested(scan, scan->at, member), member);
    }
    if (peek(scan, scan->at) == scan->closer) {
        expect_end(scan, scan->at + 1);
        return false;
    }
    const char *at = skip_to_value(scan, scan->at, scan->closer, scan->count++ > 0, &member->key);
    return at && take_value(scan, at, member);
}

const char *json_scan_value(Span text, JsonMember *member) {
    JsonScan scan = begin(text);
    member->key = SPAN("");
    if (take_value(&scan, scan.at, member))
        expect_end(&scan, scan.at);
    return scan.error;
}
