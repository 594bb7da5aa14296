#include "record/layout.h"
#include "record/record.h"

#define FIELD_MAX (1 + VARINT_MAX)
#define RECORD_BASE (CHANGE_OVERHEAD + PROGRESS_RESERVED + 3 * VARINT_MAX)
#define PLAN_FIELDS (OPTION_COUNT + 7)
#define OWED_FIELDS 8
#define RUN_FIELDS 9

#define SETTING_DEFAULT(id, member, kind, least, most, fallback) fallback,
const Settings default_settings = {.values = {QUEUE_SETTINGS(SETTING_DEFAULT)}};

static char *put_field(char *out, unsigned tag, int64_t value) {
    return varint_put_signed(varint_put(out, tag), value);
}

static char *put_unless(char *out, unsigned tag, int64_t value, int64_t fallback) {
    return value == fallback ? out : put_field(out, tag, value);
}

static char *put_text(char *out, unsigned tag, Span text) {
    return text.length ? varint_put_span(varint_put(out, tag), text) : out;
}

static char *put_head(char *out, RecordType type, QueueAddress queue, uint32_t creator, Span name,
                      Span text) {
    out = varint_put(varint_put_span(out, queue.name), owner_key(queue.owner));
    out = varint_put(varint_put_span(varint_put_span(out, name), text), type);
    return queue.owner.is_group ? put_field(out, TAG_CREATOR, creator) : out;
}

static Span between(const char *start, const char *end) {
    return (Span){start, (size_t)(end - start)};
}

/* A part's length comes before it, so the parts are drafted just past where the record will end. */
static char *draft_room(Buffer *out, size_t bound) {
    char *tail = buffer_tail(out, 2 * bound);
    return tail ? tail + bound : NULL;
}

static size_t append(Buffer *out, const Change *change) {
    buffer_commit(out, change_put(out->memory + out->end, change));
    return change_cost(change);
}

/* Timers */

static unsigned clock_flag(Clock clock, unsigned wall, unsigned carried) {
    return clock == WALL ? wall : clock == CARRIED ? carried : 0;
}

static unsigned progress_flags(const TimerImage *image) {
    const Plan *plan = &image->spec.plan;
    const OwedExpiry *owed = &image->owed;
    unsigned flags = clock_flag(plan->next.clock, NEXT_ON_WALL, NEXT_CARRIED) |
                     (plan->moved ? MOVED : 0) | (image->done ? IS_DONE : 0) |
                     (plan->has_earlier_runs ? HAS_EARLIER_RUNS : 0);
    if (!image->has_delivery)
        return flags;
    return flags | clock_flag(owed->wait.clock, WAIT_ON_WALL, WAIT_CARRIED) |
           (owed->offered ? WAS_OFFERED : 0) | (owed->replaced ? REPLACED : 0) |
           (owed->mergeable ? MERGEABLE : 0) | (owed->extra ? EXTRA : 0) |
           (owed->again ? AGAIN : 0);
}

static char *put_owed(char *out, const OwedExpiry *owed) {
    out = put_field(out, TAG_STATE, owed->state);
    out = put_field(out, TAG_DUE, owed->expiry.due);
    out = put_unless(out, TAG_OWED_MISSED, (int64_t)owed->expiry.missed, 0);
    out = put_unless(out, TAG_ATTEMPTS, owed->attempts, 0);
    out = put_unless(out, TAG_WAIT, owed->wait.at, NEVER);
    return put_unless(out, TAG_FORMER_ID, (int64_t)owed->former_id, 0);
}

static char *put_progress(char *out, const TimerImage *image) {
    const Plan *plan = &image->spec.plan;
    out = varint_put_signed(varint_put(out, progress_flags(image)), plan->next.at);
    out = put_unless(out, TAG_UNTIL, plan->until, NEVER);
    out = put_unless(out, TAG_REMAINING, (int64_t)plan->remaining, 0);
    out = put_unless(out, TAG_MISSED, (int64_t)plan->missed, 0);
    out = put_unless(out, TAG_OCCURRENCE, plan->occurrence, LONG_AGO);
    out = put_unless(out, TAG_FAILING, plan->failing, 0);
    if (image->started)
        out = put_field(out, TAG_START_DELAY, image->started - image->owed.expiry.due);
    return image->has_delivery ? put_text(put_owed(out, &image->owed), TAG_REASON, image->reason)
                               : out;
}

static char *put_definition(char *out, const TimerImage *image) {
    const TimerSpec *spec = &image->spec;
    out = put_head(out, RECORD_TIMER, image->queue, image->creator, spec->name, spec->data);
    out = put_text(put_text(out, TAG_CRON, image->cron), TAG_ZONE, image->zone);
    for (Option option = 0; option < OPTION_COUNT; option++)
        out = put_unless(out, ROW_TAG(option), spec->plan.options.values[option], 0);
    return out;
}

size_t record_timer_bound(const TimerImage *image, size_t name_and_data_length) {
    size_t fields = 1 + (plan_is_plain(&image->spec.plan) ? 0 : PLAN_FIELDS) +
                    (image->has_delivery ? OWED_FIELDS : 0);
    return RECORD_BASE + fields * FIELD_MAX + image->queue.name.length + name_and_data_length +
           image->cron.length + image->zone.length + image->reason.length;
}

size_t record_write_timer(Buffer *out, ChangeKind kind, const TimerImage *image) {
    const TimerSpec *spec = &image->spec;
    char *draft = draft_room(
        out, kind == CHANGE_PUT ? record_timer_bound(image, spec->name.length + spec->data.length)
                                : SMALL_RECORD_BOUND);
    if (!draft)
        return 0;
    char *middle = put_progress(draft, image);
    char *end = kind == CHANGE_PUT ? put_definition(middle, image) : middle;
    return append(out, &(Change){kind, spec->id, between(draft, middle), between(middle, end)});
}

/* The others */

size_t record_write_settings(Buffer *out, const SettingsImage *image) {
    char *draft = draft_room(out, RECORD_SETTINGS_BOUND);
    if (!draft)
        return 0;
    char *middle = draft;
    Micros previous = 0;
    for (size_t i = 0; i < image->window.length; previous = image->window.buckets[i++].last) {
        middle = varint_put_signed(middle, image->window.buckets[i].last - previous);
        middle = varint_put_signed(middle, image->window.buckets[i].offers);
    }
    char *end = put_head(middle, RECORD_SETTINGS, image->queue, image->creator, SPAN(""), SPAN(""));
    for (Setting i = 0; i < SETTING_COUNT; i++)
        end = put_unless(end, ROW_TAG(i), image->settings.values[i], default_settings.values[i]);
    return append(out,
                  &(Change){CHANGE_PUT, image->id, between(draft, middle), between(middle, end)});
}

size_t record_run_bound(const RunImage *image) {
    return RECORD_BASE + RUN_FIELDS * FIELD_MAX + image->queue.name.length + image->name.length +
           image->reason.length + image->result.length;
}

size_t record_write_run(Buffer *out, const RunImage *image) {
    const RunFacts *facts = &image->facts;
    char *draft = draft_room(out, record_run_bound(image));
    if (!draft)
        return 0;
    char *end =
        put_head(draft, RECORD_RUN, image->queue, image->creator, image->name, image->result);
    end = put_field(end, TAG_TIMER_ID, (int64_t)facts->timer_id);
    end = put_field(end, TAG_ENDED, facts->ended);
    end = put_field(end, TAG_LENGTH, facts->ended - facts->started);
    end = put_field(end, TAG_DELAY, facts->started - facts->due);
    end = put_unless(end, TAG_ATTEMPT, facts->attempt, 1);
    end = put_unless(end, TAG_OUTCOME, facts->outcome, ACKED);
    end = put_unless(end, TAG_REPEATS, facts->repeats, false);
    end = put_text(end, TAG_RUN_REASON, image->reason);
    return append(out, &(Change){CHANGE_PUT, image->id, SPAN(""), between(draft, end)});
}

void record_write_delete(Buffer *out, uint64_t id) {
    if (buffer_tail(out, CHANGE_OVERHEAD))
        append(out, &(Change){.kind = CHANGE_DELETE, .id = id});
}

void record_write_meta(Buffer *out, const Meta *meta) {
    const Timeline *timeline = &meta->timeline;
    char *draft = draft_room(out, SMALL_RECORD_BOUND);
    if (!draft)
        return;
    char *end = varint_put(draft, meta->id_ceiling);
    end = varint_put(varint_put(end, meta->secret.words[0]), meta->secret.words[1]);
    end = varint_put(varint_put(end, timeline->boot.id[0]), timeline->boot.id[1]);
    end = varint_put_signed(end, timeline->base);
    end = varint_put_signed(end, timeline->now.to_wall[ELAPSED]);
    end = varint_put_signed(end, timeline->now.on[ELAPSED]);
    end = put_unless(end, TAG_SHIFT, timeline->boot.shift, 0);
    end = put_unless(end, TAG_FLOOR, timeline->floor, LONG_AGO);
    end = put_unless(end, TAG_LATEST_SETBACK, timeline->setbacks[LATEST_SETBACK], NEVER);
    end = put_unless(end, TAG_HIGHEST_SETBACK, timeline->setbacks[HIGHEST_SETBACK], NEVER);
    end = put_unless(end, TAG_RELIVED_UNTIL, timeline->now.relived_until, LONG_AGO);
    append(out, &(Change){.kind = CHANGE_META, .progress = between(draft, end)});
}

void buffer_put_number(Buffer *out, uint64_t value) {
    char *tail = buffer_tail(out, VARINT_MAX);
    if (tail)
        buffer_commit(out, varint_put(tail, value));
}

void buffer_put_text(Buffer *out, Span text) {
    buffer_put_number(out, text.length);
    buffer_append(out, text);
}
