#include "form.h"

#include "bench.h"

/* tqd */

void put_tqd_names(Buffer *out, const Shape *shape, const Pick *picks, size_t count) {
    put(out, count > 1 ? ",\"names\":[" : ",\"name\":");
    for (size_t i = 0; i < count; i++) {
        put(out, i ? ",\"" : "\"");
        put_name(out, shape, picks[i].timer);
        put(out, "\"");
    }
    put(out, count > 1 ? "]" : "");
}

static void put_tqd_times(Buffer *out, Notation notation, Micros epoch, const Pick *picks,
                          size_t count) {
    const char *quote = is_in_words(notation) ? "\"" : "";
    put(out, ",\"");
    put(out, notation_fields[notation]);
    put(out, count > 1 ? "\":[" : "\":");
    for (size_t i = 0; i < count; i++) {
        put(out, i ? "," : "");
        put(out, quote);
        put_time(out, notation, epoch, picks[i].delay_ms);
        put(out, quote);
    }
    put(out, count > 1 ? "]" : "");
}

static void put_tqd_payloads(Buffer *out, size_t length, const Pick *picks, size_t count) {
    put(out, count > 1 ? ",\"payloads\":[" : ",\"data\":");
    for (size_t i = 0; i < count; i++) {
        put(out, i ? ",\"" : "\"");
        put_payload(out, length - strlen("\"\""), picks[i].timer);
        put(out, "\"");
    }
    put(out, count > 1 ? "]" : "");
}

static void put_tqd_options(Buffer *out, const Shape *shape, const Pick *picks, size_t count) {
    if (shape->notation == CRON)
        put_format(out, ",\"tz\":\"%s\"", zone_names[picks->timer % COUNT_OF(zone_names)]);
    if (shape->queues && !shape->durable)
        put(out, ",\"durable\":false");
    if (shape->unique)
        put(out, ",\"unique\":3600");
    if (shape->payload)
        put_tqd_payloads(out, shape->payload, picks, count);
}

void put_tqd_request(Buffer *out, const Context *context, Operation operation, const Pick *picks,
                     size_t count) {
    const Shape *shape = &context->shape;
    bool creates = operation_creates(operation);
    put(out, "{\"op\":\"");
    put(out, operation_names[creates ? SCHEDULE : operation]);
    put(out, "\"");
    if (shape->queues) {
        put(out, ",\"queue\":\"q");
        put_number(out, picks->timer % shape->queues, 1);
        put(out, "\"");
    }
    if (!shape->unnamed) {
        put_tqd_names(out, shape, picks, count);
    } else if (!creates) {
        put(out, ",\"id\":");
        put_number(out, context->ids[picks->timer], 1);
    }
    if (operation != CANCEL)
        put_tqd_times(out, shape_notation(shape, operation), context->epoch, picks, count);
    if (creates)
        put_tqd_options(out, shape, picks, count);
    put(out, "}\n");
}

const Form tqd_form = {
    "tqd",
    TQD,
    put_tqd_request,
    {
        [SCHEDULE] = {TQD_OK ",\"id", .takes_many = true},
        [RESCHEDULE] = {TQD_OK ",\"rescheduled\":", .is_counted = true, .takes_many = true},
        [CANCEL] = {TQD_OK ",\"cancelled\":", .is_counted = true, .takes_many = true},
        [REPLACE] = {TQD_OK ",\"id", .takes_many = true},
    },
};

/* Redis */

static void put_header(Buffer *out, const char *kind, size_t size) {
    put(out, kind);
    put_number(out, size, 1);
    put(out, "\r\n");
}

static void put_word(Buffer *out, const char *word) {
    put_header(out, "$", strlen(word));
    put(out, word);
    put(out, "\r\n");
}

static void put_number_word(Buffer *out, uint64_t number) {
    size_t digits = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        digits++;
    put_header(out, "$", digits);
    put_number(out, number, 1);
    put(out, "\r\n");
}

static void put_name_word(Buffer *out, const Shape *shape, uint32_t timer, size_t payload) {
    put_header(out, "$", NAME_LENGTH + payload);
    put_name(out, shape, timer);
    if (payload)
        put_payload(out, payload, timer);
    put(out, "\r\n");
}

/* The start of a command that has `more` words after these. */
static void put_opening(Buffer *out, const char *const *words, size_t more) {
    size_t count = 0;
    while (words[count])
        count++;
    put_header(out, "*", count + more);
    for (size_t i = 0; i < count; i++)
        put_word(out, words[i]);
}

void put_redis_command(Buffer *out, const char *const *words) {
    put_opening(out, words, 0);
}

/* A payload is the tail of its member, which costs less memory than a hash beside the set. */
static void put_sorted_set(Buffer *out, const Context *context, Operation operation,
                           const Pick *picks, size_t count) {
    if (operation == SCHEDULE)
        put_opening(out, ARGUMENTS("ZADD", "t"), 2 * count);
    else if (operation == RESCHEDULE)
        put_opening(out, ARGUMENTS("ZADD", "t", "XX", "CH"), 2 * count);
    else
        put_opening(out, ARGUMENTS("ZREM", "t"), count);
    for (size_t i = 0; i < count; i++) {
        if (operation != CANCEL)
            put_number_word(out, context->epoch / MILLISECOND + picks[i].delay_ms);
        put_name_word(out, &context->shape, picks[i].timer, context->shape.payload);
    }
}

const Form sorted_set_form = {
    "Redis sorted set",
    REDIS,
    put_sorted_set,
    {
        [SCHEDULE] = {":", .is_counted = true, .takes_many = true},
        [RESCHEDULE] = {":", .is_counted = true, .takes_many = true},
        [CANCEL] = {":", .is_counted = true, .takes_many = true},
    },
};

static void put_value_and_unit(Buffer *out, size_t payload, uint32_t timer) {
    if (payload) {
        put_header(out, "$", payload);
        put_payload(out, payload, timer);
        put(out, "\r\n");
    } else {
        put_word(out, "1");
    }
    put_word(out, "PX");
}

static void put_key_expiry(Buffer *out, const Context *context, Operation operation,
                           const Pick *picks, size_t count) {
    if (operation == SCHEDULE)
        put_opening(out, ARGUMENTS("SET"), 4);
    else if (operation == RESCHEDULE)
        put_opening(out, ARGUMENTS("PEXPIRE"), 2);
    else
        put_opening(out, ARGUMENTS("DEL"), count);
    for (size_t i = 0; i < count; i++)
        put_name_word(out, &context->shape, picks[i].timer, 0);
    if (operation == SCHEDULE)
        put_value_and_unit(out, context->shape.payload, picks->timer);
    if (operation != CANCEL)
        put_number_word(out, picks->delay_ms);
}

const Form key_expiry_form = {
    "Redis key expiry",
    REDIS,
    put_key_expiry,
    {
        [SCHEDULE] = {"+OK"},
        [RESCHEDULE] = {":", .is_counted = true},
        [CANCEL] = {":", .is_counted = true, .takes_many = true},
    },
};

/* beanstalkd: a job's body is the name and the payload. Its id is its number, as jobs are counted
 * from 1. */

static void put_beanstalkd(Buffer *out, const Context *context, Operation operation,
                           const Pick *picks, size_t count) {
    (void)count;
    unsigned id = picks->timer + 1, delay = picks->delay_ms / 1000;
    if (operation == SCHEDULE) {
        put_format(out, "put 0 %u 1800 %zu\r\n", delay, NAME_LENGTH + context->shape.payload);
        put_name(out, &context->shape, picks->timer);
        if (context->shape.payload)
            put_payload(out, context->shape.payload, picks->timer);
        put(out, "\r\n");
    } else if (operation == RESCHEDULE) {
        put_format(out, "reserve-job %u\r\nrelease %u 0 %u\r\n", id, id, delay);
    } else {
        put_format(out, "delete %u\r\n", id);
    }
}

const Form beanstalkd_form = {
    "beanstalkd",
    BEANSTALKD,
    put_beanstalkd,
    {[SCHEDULE] = {"INSERTED"}, [RESCHEDULE] = {"RELEASED"}, [CANCEL] = {"DELETED"}},
};
