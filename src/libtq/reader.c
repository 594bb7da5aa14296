#include "libtq/reader.h"

#include <errno.h>
#include <stdlib.h>

#include "base/json_escape.h"
#include "base/json_scan.h"
#include "base/utf8.h"
#include "libtq/text.h"

#define REPLACEMENT_CHARACTER 0xFFFD

typedef struct Pass {
    Reader *reader;
    const char *original;
    char *copy; /* ends in a NUL, which stops every loop */
    char *at;
    size_t node_count;
    bool skips_data;
} Pass;

static char peek(Pass *pass) {
    while (text_is_space(*pass->at))
        pass->at++;
    return *pass->at;
}

static bool take(Pass *pass, char expected) {
    if (peek(pass) != expected)
        return false;
    pass->at++;
    return true;
}

/* Decoding never makes text longer, so it can write behind where it reads. */
static bool read_string(Pass *pass, Span *string) {
    if (!take(pass, '"'))
        return false;
    char *start = pass->at;
    pass->at += strcspn(start, "\"\\");

    char *out = pass->at;
    while (*pass->at != '"') {
        if (*pass->at == '\0')
            return false;
        if (*pass->at != '\\') {
            *out++ = *pass->at++;
            continue;
        }
        size_t length;
        int code = json_unescape(pass->at, &length);
        if (code < 0)
            return false;
        pass->at += length;
        out = utf8_put(out, is_surrogate(code) ? REPLACEMENT_CHARACTER : code);
    }
    pass->at++;
    *out = '\0';
    *string = (Span){start, out - start};
    return true;
}

static bool skip_container(Pass *pass) {
    size_t depth = 0;
    Span unused;

    do {
        char c = *pass->at;
        if (c == '\0' || (c == '"' && !read_string(pass, &unused)))
            return false;
        pass->at += c != '"';
        depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    } while (depth > 0);
    return true;
}

/* Numbers, true, false and null. */
static bool skip_scalar(Pass *pass) {
    char *start = pass->at, *end = start;
    while (*end > ' ' && *end != ',' && *end != '}' && *end != ']')
        end++;
    pass->at = end;
    return end > start;
}

static bool grow_nodes(Reader *reader) {
    size_t capacity = reader->node_capacity ? 2 * reader->node_capacity : 16;
    TqMessage *nodes = reallocarray(reader->nodes, capacity, sizeof *nodes);
    if (!nodes)
        return false;
    reader->nodes = nodes;
    reader->node_capacity = capacity;
    return true;
}

static int read_value(Pass *pass, Span key, int depth);

static int read_parts(Pass *pass, int depth) {
    char closer = *pass->at++ == '{' ? '}' : ']';
    if (take(pass, closer))
        return 0;

    for (;;) {
        Span key = {0};
        if (closer == '}' && !(read_string(pass, &key) && take(pass, ':')))
            return -EBADMSG;
        size_t part = pass->node_count;
        int result = read_value(pass, key, depth + 1);
        if (result < 0)
            return result;
        if (!take(pass, ','))
            return take(pass, closer) ? 0 : -EBADMSG;
        pass->reader->nodes[part].next = pass->node_count - part;
    }
}

static int read_value(Pass *pass, Span key, int depth) {
    if (depth > JSON_SCAN_MAX_DEPTH)
        return -EBADMSG;
    if (pass->node_count == pass->reader->node_capacity && !grow_nodes(pass->reader))
        return -ENOMEM;

    size_t index = pass->node_count++;
    char first = peek(pass);
    const char *start = pass->at;
    Span string = {0};
    /* The shape of someone's payload must not decide how much memory a reply takes. */
    bool is_payload = pass->skips_data && span_equal(key, SPAN("data"));
    int result;

    if (first == '"')
        result = read_string(pass, &string) ? 0 : -EBADMSG;
    else if (first != '{' && first != '[')
        result = skip_scalar(pass) ? 0 : -EBADMSG;
    else if (is_payload)
        result = skip_container(pass) ? 0 : -EBADMSG;
    else
        result = read_parts(pass, depth);

    pass->reader->nodes[index] = (TqMessage){
        .json = {pass->original + (start - pass->copy), pass->at - start},
        .string = string,
        .key = key,
        .has_parts = pass->node_count > index + 1,
        .skips_data = pass->skips_data && !is_payload,
    };
    return result;
}

static int read_text(Reader *reader, Span json, char *copy, bool skips_data) {
    Pass pass = {.reader = reader,
                 .original = json.bytes,
                 .copy = copy,
                 .at = copy,
                 .skips_data = skips_data};
    memcpy(copy, json.bytes, json.length);
    copy[json.length] = '\0';

    int result = read_value(&pass, (Span){0}, 0);
    if (result < 0)
        return result;
    peek(&pass);
    return pass.at == copy + json.length ? 0 : -EBADMSG;
}

int tq_reader_read(Reader *reader, Span json) {
    if (json.length >= reader->copy_capacity) {
        size_t capacity = 2 * json.length + 1;
        char *copy = realloc(reader->copy, capacity);
        if (!copy)
            return -ENOMEM;
        reader->copy = copy;
        reader->copy_capacity = capacity;
    }
    return read_text(reader, json, reader->copy, true);
}

void tq_reader_clear(Reader *reader) {
    free(reader->nodes);
    free(reader->copy);
    *reader = (Reader){0};
}

/* An owned message is two blocks: the nodes, and the text followed by its decoded copy. The first
 * node's JSON points to the second block. */
int tq_reader_read_owned(Span json, bool skips_data, TqMessage **message) {
    *message = NULL;
    json = text_trim(json);
    char *text = malloc(2 * json.length + 1);
    if (!text)
        return -ENOMEM;
    memcpy(text, json.bytes, json.length);

    Reader reader = {0};
    int result = read_text(&reader, (Span){text, json.length}, text + json.length, skips_data);
    if (result < 0) {
        tq_reader_clear(&reader);
        free(text);
        return result;
    }
    reader.nodes->json = (Span){text, json.length};
    *message = reader.nodes;
    return 0;
}

void tq_message_free(TqMessage *message) {
    if (message)
        free((char *)message->json.bytes);
    free(message);
}
