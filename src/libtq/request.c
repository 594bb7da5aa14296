/* A request is a short list of fields, each kept as finished JSON text. A setter checks and escapes
 * its value once, and sending only joins the pieces. A field keeps its memory when it is set again,
 * so a request that is reused allocates nothing. */
#include "libtq/request.h"

#include <errno.h>
#include <stdlib.h>

#include "base/json_scan.h"
#include "base/json_text.h"
#include "base/json_write.h"
#include "base/utf8.h"
#include "libtq/text.h"

/* The field that holds the members of a list entry, and has no name on the wire. */
#define ENTRY "{}"

typedef struct Field {
    char *name;
    Buffer text;     /* ,"name":value */
    size_t value_at; /* the length of the text before the value */
    Role role;
    bool is_set;
    bool can_vary;    /* its value is fit for a column of a batch */
    bool needs_alone; /* it could make the daemon refuse one request of a batch and not another */
    int error;
} Field;

struct TqRequest {
    Field *fields;
    size_t count;
    bool out_of_memory; /* a field could not be added */
};

static bool is_utf8(Span text) {
    const char *at = text.bytes, *end = at + text.length;
    while ((at = json_skip_plain(at, end)) < end) {
        size_t length = utf8_sequence_length(at, end);
        if (length == 0)
            return false;
        at += length;
    }
    return true;
}

static Role role_of(const char *name) {
    for (Role role = ROLE_NAME; role < ROLE_COUNT; role++)
        if (span_equal(span_of(name), tq_role_field(role, false)))
            return role;
    return ROLE_NONE;
}

static bool prevents_merging(const char *name) {
    static const char *const names[] = {ENTRY, "until", "then", "names", "payloads"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static Field *field_find(const TqRequest *request, const char *name) {
    for (size_t i = 0; request && i < request->count; i++) {
        Field *field = &request->fields[i];
        if (field->name[0] == name[0] && strcmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

static Field *field_add(TqRequest *request, const char *name) {
    Field field = {.name = strdup(name), .role = role_of(name)};
    if (strcmp(name, ENTRY) != 0) {
        buffer_append(&field.text, SPAN(","));
        json_write_string(&field.text, span_of(name));
        buffer_append(&field.text, SPAN(":"));
    }
    field.value_at = buffer_length(&field.text);
    field.needs_alone = prevents_merging(name);

    Field *fields = reallocarray(request->fields, request->count + 1, sizeof *fields);
    if (fields)
        request->fields = fields;
    if (!fields || !field.name || field.text.failed) {
        free(field.name);
        buffer_free(&field.text);
        request->out_of_memory = true;
        return NULL;
    }
    fields[request->count] = field;
    return &fields[request->count++];
}

/* A setter writes its value between field_begin and field_end. */
static Field *field_begin(TqRequest *request, const char *name) {
    Field *field = field_find(request, name);
    if (!field && request)
        field = field_add(request, name);
    if (field) {
        buffer_truncate(&field->text, field->value_at);
        field->is_set = true;
        field->can_vary = false;
        field->error = 0;
    }
    return field;
}

static int field_end(Field *field) {
    if (field->text.failed)
        field->error = -ENOMEM;
    return field->error;
}

static Span field_value(const Field *field) {
    return text_skip(buffer_span(&field->text), field->value_at);
}

static bool is_payload(const Field *field, unsigned depth) {
    return tq_role_takes_json(field->role, field_value(field), depth);
}

static void field_put_string(Field *field, Span value) {
    if (is_utf8(value))
        json_write_string(&field->text, value);
    else
        field->error = -EILSEQ;
}

/* In valid JSON a raw line break can only lie between tokens, where a space means the same. */
static void field_put_json(Field *field, Span json) {
    char *out = buffer_tail(&field->text, json.length);
    if (!out)
        return;
    for (size_t i = 0; i < json.length; i++)
        out[i] = json.bytes[i] == '\n' || json.bytes[i] == '\r' ? ' ' : json.bytes[i];
    buffer_commit(&field->text, out + json.length);
}

/* Returns how deeply the value nests. */
static unsigned field_put_checked_json(Field *field, Span json) {
    JsonMember checked = {0};
    if (json_scan_value(text_trim(json), &checked))
        field->error = -EBADMSG;
    else
        field_put_json(field, checked.value);
    return checked.depth;
}

TqRequest *tq_request_new(const char *op) {
    TqRequest *request = calloc(1, sizeof *request);
    tq_request_set_string(request, "op", op);
    return request;
}

void tq_request_free(TqRequest *request) {
    if (!request)
        return;
    for (size_t i = 0; i < request->count; i++) {
        free(request->fields[i].name);
        buffer_free(&request->fields[i].text);
    }
    free(request->fields);
    free(request);
}

TqRequest *tq_request_copy(const TqRequest *request) {
    TqRequest *copy = request && !request->out_of_memory ? calloc(1, sizeof *copy) : NULL;
    for (size_t i = 0; copy && i < request->count; i++) {
        const Field *original = &request->fields[i];
        Field *field = original->is_set ? field_begin(copy, original->name) : NULL;
        if (field) {
            buffer_append(&field->text, field_value(original));
            field->error = original->error;
            field_end(field);
        }
    }
    return copy;
}

void tq_request_unset(TqRequest *request, const char *field) {
    Field *found = field_find(request, field);
    if (found)
        found->is_set = false;
}

int tq_request_set_bool(TqRequest *request, const char *field, bool value) {
    Span json = value ? SPAN("true") : SPAN("false");
    return tq_request_set_json(request, field, json.bytes, json.length);
}

int tq_request_set_integer(TqRequest *request, const char *field, int64_t value) {
    Field *target = field_begin(request, field);
    if (!target)
        return -ENOMEM;
    json_write_integer(&target->text, value);
    target->can_vary = tq_role_takes_integer(target->role, value) || is_payload(target, 0);
    return field_end(target);
}

int tq_request_set_micros(TqRequest *request, const char *field, int64_t value_us) {
    Field *target = field_begin(request, field);
    if (!target)
        return -ENOMEM;
    tq_write_micros(&target->text, value_us);
    target->can_vary = tq_role_takes_micros(target->role, value_us);
    return field_end(target);
}

int tq_request_set_string(TqRequest *request, const char *field, const char *value) {
    if (!value) {
        tq_request_unset(request, field);
        return 0;
    }
    Field *target = field_begin(request, field);
    if (!target)
        return -ENOMEM;
    Span text = span_of(value);
    field_put_string(target, text);
    target->can_vary = tq_role_takes_string(target->role, text) || is_payload(target, 0);
    return field_end(target);
}

int tq_request_set_text(TqRequest *request, const char *field, const char *text, size_t length) {
    Field *target = field_begin(request, field);
    if (!target)
        return -ENOMEM;
    json_write_string(&target->text, (Span){text, length});
    target->can_vary = is_payload(target, 0);
    return field_end(target);
}

int tq_request_set_json(TqRequest *request, const char *field, const char *json, size_t length) {
    Field *target = field_begin(request, field);
    if (!target)
        return -ENOMEM;

    unsigned depth = field_put_checked_json(target, (Span){json, length});
    target->can_vary = is_payload(target, depth);
    return field_end(target);
}

int tq_request_set_entry(TqRequest *request, const char *json, size_t length) {
    Field *target = field_begin(request, ENTRY);
    if (!target)
        return -ENOMEM;

    JsonMember checked;
    if (json_scan_value(text_trim((Span){json, length}), &checked) ||
        checked.value.bytes[0] != '{') {
        target->error = -EBADMSG;
    } else if (checked.items > 0) {
        buffer_append(&target->text, SPAN(","));
        field_put_json(target, (Span){checked.value.bytes + 1, checked.value.length - 2});
    }
    return field_end(target);
}

typedef void PutItem(Field *field, const void *values, size_t index);

static int set_array(TqRequest *request, const char *name, const void *values, size_t count,
                     PutItem *put_item) {
    Field *field = field_begin(request, name);
    if (!field)
        return -ENOMEM;

    buffer_append(&field->text, SPAN("["));
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_append(&field->text, SPAN(","));
        put_item(field, values, i);
    }
    buffer_append(&field->text, SPAN("]"));
    return field_end(field);
}

static void put_string_item(Field *field, const void *values, size_t index) {
    field_put_string(field, span_of(((const char *const *)values)[index]));
}

static void put_integer_item(Field *field, const void *values, size_t index) {
    json_write_integer(&field->text, ((const int64_t *)values)[index]);
}

static void put_micros_item(Field *field, const void *values, size_t index) {
    tq_write_micros(&field->text, ((const int64_t *)values)[index]);
}

static void put_json_item(Field *field, const void *values, size_t index) {
    const char *json = ((const char *const *)values)[index];
    field_put_checked_json(field, json ? span_of(json) : SPAN("null"));
}

static void put_request_item(Field *field, const void *values, size_t index) {
    const TqRequest *request = ((const TqRequest *const *)values)[index];
    if (!request || request->out_of_memory) {
        field->error = -ENOMEM;
        return;
    }
    size_t commas_skipped = 1; /* each field's text starts with one */
    buffer_append(&field->text, SPAN("{"));
    for (size_t i = 0; i < request->count; i++) {
        const Field *member = &request->fields[i];
        if (member == field)
            field->error = -EINVAL;
        else if (member->is_set && member->error)
            field->error = member->error;
        else if (member->is_set && buffer_length(&member->text) > 0 &&
                 strcmp(member->name, "op") != 0) {
            buffer_append(&field->text, text_skip(buffer_span(&member->text), commas_skipped));
            commas_skipped = 0;
        }
    }
    buffer_append(&field->text, SPAN("}"));
}

int tq_request_set_json_array(TqRequest *request, const char *field, const char *const *values,
                              size_t count) {
    return set_array(request, field, values, count, put_json_item);
}

int tq_request_set_request_array(TqRequest *request, const char *field,
                                 const TqRequest *const *values, size_t count) {
    return set_array(request, field, values, count, put_request_item);
}

int tq_request_set_string_array(TqRequest *request, const char *field, const char *const *values,
                                size_t count) {
    return set_array(request, field, values, count, put_string_item);
}

int tq_request_set_integer_array(TqRequest *request, const char *field, const int64_t *values,
                                 size_t count) {
    return set_array(request, field, values, count, put_integer_item);
}

int tq_request_set_micros_array(TqRequest *request, const char *field, const int64_t *values_us,
                                size_t count) {
    return set_array(request, field, values_us, count, put_micros_item);
}

Span tq_request_value(const TqRequest *request, const char *field) {
    const Field *found = field_find(request, field);
    if (!found || !found->is_set || span_equal(field_value(found), SPAN("null")))
        return SPAN("");
    return field_value(found);
}

static bool op_has_batches(Span op, const Draft *draft) {
    Role key = draft->key.role;
    if (span_equal(op, SPAN("\"schedule\"")))
        return key == ROLE_NAME ||
               key == ROLE_NONE; /* tq_run adds a name, and payloads need none */
    if (span_equal(op, SPAN("\"cancel\"")) || span_equal(op, SPAN("\"reschedule\"")))
        return key == ROLE_NAME || key == ROLE_ID;
    if (span_equal(op, SPAN("\"release\"")))
        return key == ROLE_RECEIPT && draft->time.role == ROLE_NONE;
    return span_equal(op, SPAN("\"ack\"")) && key == ROLE_RECEIPT;
}

static void draft_add(Draft *draft, Buffer *shape, const Field *field) {
    Column *column = field->role == ROLE_DATA    ? &draft->payload
                     : field->role >= ROLE_AFTER ? &draft->time
                                                 : &draft->key;
    if (field->can_vary && column->role == ROLE_NONE) {
        *column = (Column){field->role, field_value(field)};
        return;
    }
    buffer_append(shape, buffer_span(&field->text));
    /* A batch can share only a single time: an array of them would pass for its own. */
    bool shared = column == &draft->time && !span_starts_with(field_value(field), SPAN("["));
    if (field->needs_alone || (field->role && !shared))
        draft->alone = true;
}

int tq_request_draft(const TqRequest *request, Buffer *scratch, Draft *draft) {
    if (!request || request->out_of_memory)
        return -ENOMEM;
    Span op = tq_request_value(request, "op");

    *draft = (Draft){0};
    buffer_truncate(scratch, 0);
    for (size_t i = 0; i < request->count; i++) {
        const Field *field = &request->fields[i];
        if (field->is_set && field->error)
            return field->error;
        if (field->is_set)
            draft_add(draft, scratch, field);
    }
    if (scratch->failed)
        return -ENOMEM;
    if (op.length == 0)
        return -EINVAL;

    scratch->memory[scratch->start] = '{'; /* was the first field's comma */
    draft->shape = buffer_span(scratch);
    draft->alone |= !op_has_batches(op, draft);
    return 0;
}
