#include "record/layout.h"
#include "record/record.h"

/* Far beyond any real value, and far from overflowing in sums. */
#define LARGEST_VALUE (INT64_C(1) << 58)

#define TAG_LIMIT 64

/* The tagged fields of one part. Each is taken out as it is used, so an unknown one is left over.
 */
typedef struct Fields {
    Reader *in;
    uint64_t tags;
    union {
        int64_t number;
        Span text;
    } values[TAG_LIMIT];
} Fields;

static int64_t within(Reader *in, int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most ? value : reader_fail(in);
}

static int64_t take_up_to(Reader *in, int64_t most) {
    return within(in, (int64_t)varint_take(in), 0, most);
}

static Micros take_time_or(Reader *in, Micros exception) {
    Micros time = varint_take_signed(in);
    return time == exception ? time : within(in, time, -LARGEST_VALUE, LARGEST_VALUE);
}

static Span take_text(Reader *in) {
    Span text = varint_take_span(in);
    return text.length <= LONGEST_TEXT || reader_fail(in) ? text : SPAN("");
}

static void fields_take(Fields *fields, Reader *in) {
    fields->in = in;
    for (fields->tags = 0; !reader_done(in);) {
        int64_t tag = take_up_to(in, TAG_LIMIT - 1);
        fields->tags |= UINT64_C(1) << tag;
        if (TAG_IS_TEXT(tag))
            fields->values[tag].text = take_text(in);
        else
            fields->values[tag].number = take_time_or(in, 0);
    }
}

static bool use(Fields *fields, unsigned tag) {
    bool is_there = fields->tags >> tag & 1;
    fields->tags &= ~(UINT64_C(1) << tag);
    return is_there;
}

static int64_t number_or(Fields *fields, unsigned tag, int64_t fallback) {
    return use(fields, tag) ? fields->values[tag].number : fallback;
}

static int64_t count_or(Fields *fields, unsigned tag, int64_t fallback, int64_t most) {
    return within(fields->in, number_or(fields, tag, fallback), 0, most);
}

static Span text_or(Fields *fields, unsigned tag, Span fallback) {
    return use(fields, tag) ? fields->values[tag].text : fallback;
}

static bool fields_are_used_up(const Fields *fields) {
    return !fields->tags && !fields->in->failed;
}

typedef struct Head {
    QueueAddress queue;
    Span name;
    Span text;
    uint64_t type;
} Head;

static Head take_head(Reader *in) {
    Head head = {.queue.name = take_text(in)};
    int64_t owner = take_up_to(in, (INT64_C(1) << 33) - 1);
    head.queue.owner = (Owner){(uint32_t)(owner >> 1), owner & 1};
    head.name = take_text(in);
    head.text = varint_take_span(in);
    head.type = varint_take(in);
    return head;
}

RecordType record_type(const Change *change) {
    Reader in = reader_of(change->definition);
    uint64_t type = take_head(&in).type;
    if (in.failed || type >= RECORD_UNKNOWN)
        return RECORD_UNKNOWN;
    return type < RECORD_TIMER ? RECORD_TIMER : (RecordType)type;
}

static bool is_object(const Change *change) {
    return change->kind == CHANGE_PUT && change->id > 0 && change->id < TIMER_ID_LIMIT;
}

/* Format 1: a timer's fields in a fixed order. Such parts stay in a store until they are replaced.
 */

static void take_format_1_repetition(Reader *in, Plan *plan) {
    plan->until = take_time_or(in, NEVER);
    plan->remaining = (uint64_t)take_up_to(in, LARGEST_VALUE);
    plan->missed = (uint64_t)take_up_to(in, LARGEST_VALUE);
    plan->occurrence = take_time_or(in, LONG_AGO);
}

static void take_format_1_owed(Reader *in, TimerImage *image) {
    OwedExpiry *owed = &image->owed;
    image->has_delivery = true;
    owed->state = (uint8_t)take_up_to(in, FAILED);
    owed->expiry.due = take_time_or(in, 0);
    owed->expiry.missed = (uint64_t)take_up_to(in, LARGEST_VALUE);
    owed->attempts = (uint32_t)take_up_to(in, UINT32_MAX);
    owed->wait.at = take_time_or(in, NEVER);
    image->reason = take_text(in);
}

static void take_format_1_options(Reader *in, TimerImage *image) {
    TimerOptions *options = &image->spec.plan.options;
    int64_t creator_plus_1 = take_up_to(in, UINT32_MAX);
    image->creator = creator_plus_1 ? (uint32_t)(creator_plus_1 - 1) : 0;
    options->every = take_up_to(in, LARGEST_VALUE);
    image->cron = take_text(in);
    image->zone = take_text(in);
    options->slack = take_up_to(in, LARGEST_VALUE);
    options->jitter = take_up_to(in, LARGEST_VALUE);
    options->jitter_offset = take_up_to(in, LARGEST_VALUE);
    options->max_late = take_up_to(in, LARGEST_VALUE);
    options->max_attempts = take_up_to(in, UINT32_MAX);
}

/* Timers */

static Clock clock_of(int64_t flags, unsigned wall, unsigned carried) {
    return flags & wall ? WALL : flags & carried ? CARRIED : ELAPSED;
}

static void use_repetition(Fields *fields, Plan *plan) {
    plan->until = number_or(fields, TAG_UNTIL, plan->until);
    plan->remaining =
        (uint64_t)count_or(fields, TAG_REMAINING, (int64_t)plan->remaining, LARGEST_VALUE);
    plan->missed = (uint64_t)count_or(fields, TAG_MISSED, (int64_t)plan->missed, LARGEST_VALUE);
    plan->occurrence = number_or(fields, TAG_OCCURRENCE, plan->occurrence);
    plan->failing = (uint32_t)count_or(fields, TAG_FAILING, 0, UINT32_MAX);
}

static void use_owed(Fields *fields, TimerImage *image) {
    OwedExpiry *owed = &image->owed;
    image->has_delivery = true;
    owed->state = (uint8_t)count_or(fields, TAG_STATE, READY, FAILED);
    owed->expiry.due = number_or(fields, TAG_DUE, 0);
    owed->expiry.missed = (uint64_t)count_or(fields, TAG_OWED_MISSED, 0, LARGEST_VALUE);
    owed->attempts = (uint32_t)count_or(fields, TAG_ATTEMPTS, 0, UINT32_MAX);
    owed->wait.at = number_or(fields, TAG_WAIT, NEVER);
    owed->former_id = (TimerId)count_or(fields, TAG_FORMER_ID, 0, LARGEST_VALUE);
    if (use(fields, TAG_START_DELAY))
        image->started = owed->expiry.due + fields->values[TAG_START_DELAY].number;
    image->reason = text_or(fields, TAG_REASON, SPAN(""));
}

static void use_flags(int64_t flags, TimerImage *image) {
    image->spec.plan.next.clock = clock_of(flags, NEXT_ON_WALL, NEXT_CARRIED);
    image->spec.plan.moved = flags & MOVED;
    image->spec.plan.has_earlier_runs = flags & HAS_EARLIER_RUNS;
    image->done = flags & IS_DONE;
    image->owed = (OwedExpiry){
        .wait.clock = clock_of(flags, WAIT_ON_WALL, WAIT_CARRIED),
        .offered = flags & WAS_OFFERED,
        .replaced = flags & REPLACED,
        .mergeable = flags & MERGEABLE,
        .extra = flags & EXTRA,
        .again = flags & AGAIN,
    };
}

bool record_read_progress(Span progress, TimerImage *image) {
    Reader in = reader_of(progress);
    Plan *plan = &image->spec.plan;
    int64_t flags = take_up_to(&in, PROGRESS_FLAG_LIMIT - 1);
    use_flags(flags, image);
    plan->next.at = take_time_or(&in, NEVER);
    plan->until = NEVER;
    plan->occurrence = LONG_AGO;
    plan->remaining = plan->missed = 0;
    image->has_delivery = false;
    image->started = 0;
    image->reason = SPAN("");
    if (flags & FORMAT_1_REPEATS)
        take_format_1_repetition(&in, plan);
    if (flags & FORMAT_1_OWED)
        take_format_1_owed(&in, image);
    Fields fields;
    fields_take(&fields, &in);
    use_repetition(&fields, plan);
    if (fields.tags >> TAG_STATE & 1)
        use_owed(&fields, image);
    return fields_are_used_up(&fields);
}

static bool read_definition(Span definition, TimerImage *image) {
    Reader in = reader_of(definition);
    Head head = take_head(&in);
    image->queue = head.queue;
    image->spec.name = head.name;
    image->spec.data = head.text;
    if (head.type == 1)
        take_format_1_options(&in, image);
    Fields fields;
    fields_take(&fields, &in);
    image->creator = (uint32_t)count_or(&fields, TAG_CREATOR, image->creator, UINT32_MAX);
    image->cron = text_or(&fields, TAG_CRON, image->cron);
    image->zone = text_or(&fields, TAG_ZONE, image->zone);
    int64_t *values = image->spec.plan.options.values;
    for (Option option = 0; fields.tags && option < OPTION_COUNT; option++)
        values[option] = option_rules[option].kind == KIND_INSTANT
                             ? number_or(&fields, ROW_TAG(option), 0)
                             : count_or(&fields, ROW_TAG(option), 0, LARGEST_VALUE);
    return head.type <= RECORD_TIMER && fields_are_used_up(&fields);
}

static bool is_consistent(const TimerImage *image) {
    bool has_next = image->spec.plan.next.at != NEVER;
    bool repeats = image->spec.plan.options.every || image->cron.length;
    if (!image->queue.name.length)
        return has_next && !image->has_delivery && !image->done && !image->queue.owner.is_group;
    if (image->done)
        return has_next && !repeats && !image->has_delivery && image->spec.name.length;
    return image->has_delivery ? repeats || (!has_next && !image->owed.extra && !image->owed.again)
                               : has_next;
}

bool record_read_timer(const Change *change, TimerImage *image) {
    *image = (TimerImage){.spec.id = change->id, .cron = SPAN(""), .zone = SPAN("")};
    return is_object(change) && record_read_progress(change->progress, image) &&
           read_definition(change->definition, image) && is_consistent(image);
}

/* The others */

static bool read_window(Span progress, RateWindow *window) {
    Reader in = reader_of(progress);
    Micros last = 0;
    for (window->length = 0; !reader_done(&in) && window->length < RATE_BUCKETS; window->length++) {
        last = within(&in, last + take_time_or(&in, 0), -LARGEST_VALUE, LARGEST_VALUE);
        window->buckets[window->length].last = last;
        window->buckets[window->length].offers = within(&in, varint_take_signed(&in), 1, INT32_MAX);
    }
    return reader_done(&in) && !in.failed;
}

#define USE_SETTING(id, member, kind, least, most, fallback)                                       \
    image->settings.member =                                                                       \
        within(&in, number_or(&fields, ROW_TAG(SETTING_##id), fallback), least, most);

bool record_read_settings(const Change *change, SettingsImage *image) {
    Reader in = reader_of(change->definition);
    Head head = take_head(&in);
    Fields fields;
    fields_take(&fields, &in);
    image->queue = head.queue;
    image->creator = (uint32_t)count_or(&fields, TAG_CREATOR, 0, UINT32_MAX);
    image->id = change->id;
    QUEUE_SETTINGS(USE_SETTING)
    return is_object(change) && head.type == RECORD_SETTINGS && head.queue.name.length &&
           fields_are_used_up(&fields) && read_window(change->progress, &image->window);
}

bool record_read_run(const Change *change, RunImage *image) {
    Reader in = reader_of(change->definition);
    Head head = take_head(&in);
    Fields fields;
    fields_take(&fields, &in);
    *image =
        (RunImage){.queue = head.queue, .id = change->id, .name = head.name, .result = head.text};
    RunFacts *facts = &image->facts;
    image->creator = (uint32_t)count_or(&fields, TAG_CREATOR, 0, UINT32_MAX);
    image->reason = text_or(&fields, TAG_RUN_REASON, SPAN(""));
    facts->timer_id = (TimerId)count_or(&fields, TAG_TIMER_ID, 0, LARGEST_VALUE);
    facts->ended = number_or(&fields, TAG_ENDED, 0);
    facts->started = facts->ended - number_or(&fields, TAG_LENGTH, 0);
    facts->due = facts->started - number_or(&fields, TAG_DELAY, 0);
    facts->attempt = (uint32_t)count_or(&fields, TAG_ATTEMPT, 1, UINT32_MAX);
    facts->outcome = (uint8_t)count_or(&fields, TAG_OUTCOME, ACKED, RUN_OUTCOME_COUNT - 1);
    facts->repeats = count_or(&fields, TAG_REPEATS, false, true);
    return is_object(change) && head.type == RECORD_RUN && head.queue.name.length &&
           head.text.length <= LONGEST_RESULT && fields_are_used_up(&fields);
}

bool record_read_meta(const Change *change, Meta *meta) {
    Reader in = reader_of(change->progress);
    Timeline *timeline = &meta->timeline;
    *meta = (Meta){.id_ceiling = (TimerId)take_up_to(&in, LARGEST_VALUE)};
    for (size_t i = 0; i < 2; i++)
        meta->secret.words[i] = varint_take(&in);
    for (size_t i = 0; i < 2; i++)
        timeline->boot.id[i] = varint_take(&in);
    timeline->base = take_time_or(&in, 0);
    timeline->now.to_wall[ELAPSED] = take_time_or(&in, 0);
    timeline->now.on[ELAPSED] = take_time_or(&in, 0);
    Fields fields;
    fields_take(&fields, &in);
    timeline->boot.shift = number_or(&fields, TAG_SHIFT, 0);
    timeline->floor = number_or(&fields, TAG_FLOOR, LONG_AGO);
    timeline->setbacks[LATEST_SETBACK] = number_or(&fields, TAG_LATEST_SETBACK, NEVER);
    timeline->setbacks[HIGHEST_SETBACK] = number_or(&fields, TAG_HIGHEST_SETBACK, NEVER);
    timeline->now.relived_until = number_or(&fields, TAG_RELIVED_UNTIL, LONG_AGO);
    timeline_complete(timeline);
    return fields_are_used_up(&fields);
}
