#include "engine/record.h"

#include <assert.h>
#include <stdlib.h>

enum {
    NEXT_ON_WALL = 1,
    HAS_COURSE = 2,
    MOVED = 4,
    OWES = 8,
    WAIT_ON_WALL = 16,
    OFFERED = 32,
    REPLACED = 64,
};

static_assert(READY == 0 && LEASED == 1 && WAITING == 2 && FAILED == 3, "states are stored");

/* Far beyond any real value, and far from overflowing in sums. */
#define LARGEST_VALUE (INT64_C(1) << 58)

/* The numbers in a put record's parts fill at most so many longest varints. */
#define PLAIN_NUMBERS 3
#define EXTRA_NUMBERS 13
#define OWED_NUMBERS 6

#define PROGRESS_MAX (12 * VARINT_MAX + LONGEST_TEXT)

/* Writing */

static char *put_progress(char *out, const TimerImage *image) {
    const Plan *plan = &image->spec.plan;
    const Owed *owed = &image->owed;
    unsigned flags = (plan->next.clock == WALL ? NEXT_ON_WALL : 0) |
                     (plan_repeats(plan) ? HAS_COURSE : 0) | (plan->moved ? MOVED : 0);
    if (image->owes)
        flags |= OWES | (owed->wait.clock == WALL ? WAIT_ON_WALL : 0) |
                 (owed->offered ? OFFERED : 0) | (owed->replaced ? REPLACED : 0);
    out = varint_put_signed(varint_put(out, flags), plan->next.at);
    if (flags & HAS_COURSE) {
        out = varint_put_signed(out, plan->until);
        out = varint_put(out, plan->remaining);
        out = varint_put(out, plan->missed);
        out = varint_put_signed(out, plan->occurrence);
    }
    if (flags & OWES) {
        out = varint_put(out, owed->state);
        out = varint_put_signed(out, owed->expiry.due);
        out = varint_put(out, owed->expiry.missed);
        out = varint_put(out, owed->attempts);
        out = varint_put_signed(out, owed->wait.at);
        out = varint_put_span(out, image->reason);
    }
    return out;
}

static char *put_options(char *out, const TimerSpec *spec) {
    const PlanOptions *options = &spec->plan.options;
    out = varint_put(out, spec->creator ? (uint64_t)spec->creator->owner.id + 1 : 0);
    out = varint_put(out, (uint64_t)options->every);
    out = varint_put_span(out, options->cron ? cron_schedule_text(options->cron) : SPAN(""));
    out = varint_put_span(out, span_of(options->cron ? zone_name(options->cron->zone) : ""));
    out = varint_put(out, (uint64_t)options->slack);
    out = varint_put(out, (uint64_t)options->jitter);
    out = varint_put(out, (uint64_t)options->jitter_offset);
    out = varint_put(out, (uint64_t)options->max_late);
    return varint_put(out, options->max_attempts);
}

static char *put_definition(char *out, const TimerImage *image) {
    out = varint_put_span(out, image->queue.name);
    out = varint_put(out, (uint64_t)image->queue.owner.id << 1 | image->queue.owner.is_group);
    out = varint_put_span(out, image->spec.name);
    out = varint_put_span(out, image->spec.data);
    out = varint_put(out, spec_has_extra(&image->spec));
    return spec_has_extra(&image->spec) ? put_options(out, &image->spec) : out;
}

size_t record_size_bound(const TimerImage *image, size_t name_length) {
    const CronSchedule *cron = image->spec.plan.options.cron;
    size_t numbers = PLAIN_NUMBERS + (spec_has_extra(&image->spec) ? EXTRA_NUMBERS : 0) +
                     (image->owes ? OWED_NUMBERS : 0);
    size_t texts = image->queue.name.length + name_length + image->spec.data.length +
                   image->reason.length + (cron ? cron->length + strlen(zone_name(cron->zone)) : 0);
    return CHANGE_OVERHEAD + numbers * VARINT_MAX + texts;
}

void record_write(Buffer *out, ChangeKind kind, const TimerImage *image) {
    char progress[PROGRESS_MAX];
    Change change = {kind,
                     image->spec.id,
                     {progress, (size_t)(put_progress(progress, image) - progress)},
                     SPAN("")};
    size_t bound = kind == CHANGE_PUT ? record_size_bound(image, image->spec.name.length) : 0;
    size_t head = CHANGE_OVERHEAD + change.progress.length;
    char *tail = buffer_tail(out, bound ? 2 * bound : head);
    if (!tail)
        return;
    /* The definition's length comes before it, so it is drafted just past where the record will
     * end. */
    if (kind == CHANGE_PUT)
        change.definition =
            (Span){tail + bound, (size_t)(put_definition(tail + bound, image) - (tail + bound))};
    buffer_commit(out, change_put(tail, &change));
}

static void write_small(Buffer *out, const Change *change) {
    char *tail = buffer_tail(out, CHANGE_OVERHEAD + change->progress.length);
    if (tail)
        buffer_commit(out, change_put(tail, change));
}

void record_write_delete(Buffer *out, TimerId id) {
    write_small(out, &(Change){.kind = CHANGE_DELETE, .id = id});
}

void record_write_meta(Buffer *out, const Meta *meta) {
    char bytes[8 * VARINT_MAX];
    char *end = varint_put(bytes, meta->id_ceiling);
    for (size_t i = 0; i < 2; i++)
        end = varint_put(end, meta->secret.words[i]);
    for (size_t i = 0; i < 2; i++)
        end = varint_put(end, meta->timeline.boot_id.words[i]);
    end = varint_put_signed(end, meta->timeline.base);
    end = varint_put_signed(end, meta->timeline.now.offset);
    end = varint_put_signed(end, meta->timeline.now.on[ELAPSED]);
    write_small(out, &(Change){.kind = CHANGE_META, .progress = {bytes, (size_t)(end - bytes)}});
}

/* Reading */

static int64_t take_below(Reader *in, int64_t limit) {
    uint64_t value = varint_take(in);
    return value < (uint64_t)limit ? (int64_t)value : reader_fail(in);
}

static Micros take_time_or(Reader *in, Micros exception) {
    Micros time = varint_take_signed(in);
    return time == exception || (time > -LARGEST_VALUE && time < LARGEST_VALUE) ? time
                                                                                : reader_fail(in);
}

static Micros take_time(Reader *in) {
    return take_time_or(in, NEVER);
}

static Span take_name(Reader *in) {
    Span name = varint_take_span(in);
    return name.length <= LONGEST_TEXT || reader_fail(in) ? name : SPAN("");
}

static void take_progress(Reader *in, TimerImage *image) {
    uint64_t flags = varint_take(in);
    Plan *plan = &image->spec.plan;
    *plan = plan_once((Moment){take_time(in), flags & NEXT_ON_WALL ? WALL : ELAPSED});
    plan->moved = flags & MOVED;
    if (flags & HAS_COURSE) {
        plan->until = take_time(in);
        plan->remaining = (uint64_t)take_below(in, LARGEST_VALUE);
        plan->missed = (uint64_t)take_below(in, LARGEST_VALUE);
        plan->occurrence = take_time_or(in, NO_OCCURRENCE);
    }
    image->owes = flags & OWES;
    image->owed = (Owed){.offered = flags & OFFERED, .replaced = flags & REPLACED};
    image->reason = SPAN("");
    if (image->owes) {
        Owed *owed = &image->owed;
        owed->state = (uint8_t)take_below(in, DELIVERY_STATE_COUNT);
        owed->expiry.due = take_time_or(in, 0);
        owed->expiry.missed = (uint64_t)take_below(in, LARGEST_VALUE);
        owed->attempts = (uint32_t)take_below(in, UINT32_MAX);
        owed->wait = (Moment){take_time(in), flags & WAIT_ON_WALL ? WALL : ELAPSED};
        image->reason = take_name(in);
    }
}

static bool read_cron(Engine *engine, Span text, Span zone_text, PlanOptions *options,
                      Problem *problem) {
    const Zone *zone = zones_find_or_keep(engine->zones, zone_text);
    if (!zone)
        return problem_set(problem, "out of memory");
    if (zone_is_missing(zone))
        engine->missing_zone = zone;
    Refusal refusal;
    options->cron = engine_cron_schedule(engine, text, zone, &refusal);
    return options->cron || problem_set(problem, "%s", refusal.problem.text);
}

static bool take_options(Engine *engine, Reader *in, TimerSpec *spec, Problem *problem) {
    PlanOptions *options = &spec->plan.options;
    int64_t creator = take_below(in, (int64_t)UINT32_MAX + 2);
    options->every = take_below(in, LARGEST_VALUE);
    Span cron = take_name(in);
    Span zone = take_name(in);
    options->slack = take_below(in, LARGEST_VALUE);
    options->jitter = take_below(in, LARGEST_VALUE);
    options->jitter_offset = take_below(in, LARGEST_VALUE);
    options->max_late = take_below(in, LARGEST_VALUE);
    options->max_attempts = (uint32_t)take_below(in, UINT32_MAX);
    spec->creator = creator ? account_of(engine, (Owner){.id = (uint32_t)(creator - 1)}) : NULL;
    if (creator && !spec->creator)
        return problem_set(problem, "out of memory");
    return !cron.length || read_cron(engine, cron, zone, options, problem);
}

static bool is_whole(const Reader *in) {
    return !in->failed && reader_done(in);
}

static bool is_consistent(const TimerImage *image) {
    const TimerSpec *spec = &image->spec;
    bool has_next = spec->plan.next.at != NEVER;
    return spec->id > 0 && spec->id < TIMER_ID_LIMIT &&
           image->queue.owner.is_group == (spec->creator != NULL) &&
           (image->owes ? image->queue.name.length && (!has_next || plan_repeats(&spec->plan))
                        : has_next);
}

bool record_read(Engine *engine, const Change *change, TimerImage *image, Problem *problem) {
    Reader progress = reader_of(change->progress);
    take_progress(&progress, image);
    Reader in = reader_of(change->definition);
    image->queue.name = take_name(&in);
    int64_t owner = take_below(&in, INT64_C(1) << 33);
    image->queue.owner = (Owner){(uint32_t)(owner >> 1), owner & 1};
    TimerSpec *spec = &image->spec;
    spec->id = change->id;
    spec->name = take_name(&in);
    spec->data = varint_take_span(&in);
    spec->creator = NULL;
    spec->durable = false;
    if (varint_take(&in) && !take_options(engine, &in, spec, problem))
        return false;
    if (change->kind != CHANGE_PUT || !is_whole(&progress) || !is_whole(&in) ||
        !is_consistent(image))
        return problem_set(problem, "the record of timer %llu is malformed",
                           (unsigned long long)change->id);
    return true;
}

bool record_read_meta(const Change *change, Meta *meta, Problem *problem) {
    Reader in = reader_of(change->progress);
    *meta = (Meta){.id_ceiling = (TimerId)take_below(&in, LARGEST_VALUE)};
    for (size_t i = 0; i < 2; i++)
        meta->secret.words[i] = varint_take(&in);
    for (size_t i = 0; i < 2; i++)
        meta->timeline.boot_id.words[i] = varint_take(&in);
    meta->timeline.base = take_time_or(&in, 0);
    meta->timeline.now.offset = take_time_or(&in, 0);
    meta->timeline.now.on[ELAPSED] = take_time_or(&in, 0);
    return is_whole(&in) || problem_set(problem, "the daemon's own record is malformed");
}
