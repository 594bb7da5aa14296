#include "workload.h"

#include <stdlib.h>
#include <time.h>

#include "bench.h"

#define HOUR_MS (HOUR / MILLISECOND)

const char *const operation_names[] = {"schedule", "reschedule", "cancel", "replace"};

const char *const notation_fields[] = {
    [AFTER_DECIMAL] = "after", [AFTER_WHOLE] = "after", [AFTER_WORDS] = "after",
    [AT_DECIMAL] = "at",       [AT_RFC_3339] = "at",    [EVERY] = "every",
    [CRON] = "cron",
};

const char *const zone_names[] = {
    "Africa/Cairo",        "Africa/Casablanca",   "Africa/Johannesburg", "Africa/Lagos",
    "Africa/Nairobi",      "America/Anchorage",   "America/Bogota",      "America/Chicago",
    "America/Denver",      "America/Halifax",     "America/Havana",      "America/Lima",
    "America/Los_Angeles", "America/Mexico_City", "America/New_York",    "America/Phoenix",
    "America/Santiago",    "America/Sao_Paulo",   "America/St_Johns",    "America/Toronto",
    "Asia/Bangkok",        "Asia/Beirut",         "Asia/Dhaka",          "Asia/Dubai",
    "Asia/Jakarta",        "Asia/Jerusalem",      "Asia/Kathmandu",      "Asia/Kolkata",
    "Asia/Seoul",          "Asia/Shanghai",       "Asia/Singapore",      "Asia/Tehran",
    "Asia/Tokyo",          "Atlantic/Azores",     "Australia/Adelaide",  "Australia/Lord_Howe",
    "Australia/Perth",     "Australia/Sydney",    "Europe/Athens",       "Europe/Berlin",
    "Europe/Dublin",       "Europe/Istanbul",     "Europe/Lisbon",       "Europe/London",
    "Europe/Madrid",       "Europe/Moscow",       "Europe/Paris",        "Pacific/Auckland",
    "Pacific/Chatham",     "Pacific/Honolulu",
};

/* Schedules get even delays and reschedules odd ones: Redis counts only a score that changes. */
static uint32_t draw_delay(Deadlines deadlines, Operation operation, size_t position) {
    uint32_t odd = operation == RESCHEDULE;
    switch (deadlines) {
    case EQUAL:
        return HOUR_MS + odd;
    case RISING:
        return HOUR_MS + 2 * position + odd;
    case NEAR:
        return random_below(100);
    case NOW:
        return 0;
    default:
        return HOUR_MS + 2 * random_below(HOUR_MS / 2) + odd;
    }
}

Pick *picks_draw(const Shape *shape, Operation operation, size_t population, size_t count) {
    size_t first = operation == SCHEDULE ? population : 0;
    size_t choices = operation == SCHEDULE ? count : population;
    bool in_order = shape->in_order || (shape->unnamed && operation == SCHEDULE);
    random_restart(operation);

    uint32_t *order = allocate(choices, sizeof *order);
    for (size_t i = 0; i < choices; i++) {
        size_t other = in_order ? i : random_below(i + 1);
        order[i] = order[other];
        order[other] = first + i;
    }
    Pick *picks = allocate(count, sizeof *picks);
    for (size_t i = 0; i < count; i++)
        picks[i] = (Pick){order[i % choices], draw_delay(shape->deadlines, operation, i)};
    free(order);
    return picks;
}

void put_name(Buffer *out, const Shape *shape, uint32_t timer) {
    size_t length = shape->name_length ? shape->name_length : NAME_LENGTH;
    put(out, NAME_PREFIX);
    put_number(out, shape->first_name + timer, length - strlen(NAME_PREFIX));
}

void put_payload(Buffer *out, size_t length, uint32_t timer) {
    put(out, "p");
    put_number(out, timer, length - 1);
}

static void put_decimal(Buffer *out, uint64_t milliseconds) {
    put_number(out, milliseconds / 1000, 1);
    put(out, ".");
    put_number(out, milliseconds % 1000, 3);
}

static void put_rfc_3339(Buffer *out, uint64_t milliseconds) {
    time_t seconds = milliseconds / 1000;
    char text[32];
    put_span(out, (Span){text, strftime(text, sizeof text, "%FT%T.", gmtime(&seconds))});
    put_number(out, milliseconds % 1000, 3);
    put(out, "Z");
}

void put_time(Buffer *out, Notation notation, Micros epoch, uint32_t delay_ms) {
    unsigned minutes = delay_ms / 60000;
    switch (notation) {
    case AFTER_WHOLE:
        put_number(out, delay_ms / 1000, 1);
        break;
    case AFTER_WORDS:
        put_format(out, "%uh%um", minutes / 60, minutes % 60);
        put_decimal(out, delay_ms % 60000);
        put(out, "s");
        break;
    case AT_DECIMAL:
        put_decimal(out, epoch / MILLISECOND + delay_ms);
        break;
    case AT_RFC_3339:
        put_rfc_3339(out, epoch / MILLISECOND + delay_ms);
        break;
    case CRON:
        put_format(out, "%u %u * * *", minutes % 60, delay_ms / 1000 % 24);
        break;
    default:
        put_decimal(out, delay_ms);
    }
}
