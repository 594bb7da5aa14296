#include "tqctl/cron/plan.h"

#include <search.h>
#include <stdlib.h>

#include "base/siphash.h"
#include "tqctl/worker/stored.h"
#include "tqctl/worker/strings.h"

/* The runner skips the runs that were due while the machine was off. This limit adds those that
 * were missed for long in other ways, as in a suspend, and spares those that only had to wait. */
#define MAX_LATE HOUR

/* The respects in which two jobs may be alike. */
enum {
    SAME_COMMAND = 1,
    SAME_TIMES = 2,
    SAME_PAYLOAD = 4,
};

/* A line of the file or an installed job, while it has not been paired with one of the others. */
typedef struct Candidate {
    Step *step;           /* for a line */
    const TqMessage *old; /* for an installed job, with */
    TqMessage *stored;    /* its payload */
    uid_t uid;
    const char *command, *cron, *zone;
    Span payload;
    bool is_paired;
} Candidate;

typedef struct Candidates {
    Candidate *items;
    size_t count;
} Candidates;

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static Micros max_late_of(const Plan *plan, const CrontabJob *job) {
    return job->cron && !plan->options->catches_up ? MAX_LATE : 0;
}

static int compare_spans(Span a, Span b) {
    return a.length == b.length ? memcmp(a.bytes, b.bytes, a.length) : a.length < b.length ? -1 : 1;
}

static int compare_likeness(const Candidate *a, const Candidate *b, int respects) {
    int order = (a->uid > b->uid) - (a->uid < b->uid);
    if (!order && (respects & SAME_COMMAND))
        order = strcmp(a->command, b->command);
    if (!order && (respects & SAME_TIMES))
        order = strcmp(a->cron, b->cron);
    if (!order && (respects & SAME_TIMES))
        order = strcmp(a->zone, b->zone);
    if (!order && (respects & SAME_PAYLOAD))
        order = compare_spans(a->payload, b->payload);
    return order;
}

/* Like jobs come together: first the lines in their order, then the installed ones by name. */
static int compare_candidates(const void *left, const void *right, void *respects) {
    const Candidate *a = left, *b = right;
    int order = a->is_paired - b->is_paired;
    if (!order && !a->is_paired)
        order = compare_likeness(a, b, *(int *)respects);
    if (order || !a->step != !b->step)
        return order ? order : a->step ? -1 : 1;
    return a->step ? (a->step > b->step) - (a->step < b->step)
                   : strcmp(message_text(a->old, "name").bytes, message_text(b->old, "name").bytes);
}

static void pair(const Plan *plan, Candidate *line, Candidate *installed) {
    Step *step = line->step;
    bool is_same = compare_likeness(line, installed, SAME_TIMES | SAME_PAYLOAD) == 0 &&
                   message_number(installed->old, "jitter_us") == step->job->jitter &&
                   message_number(installed->old, "max_late_us") == max_late_of(plan, step->job);
    step->action = is_same ? ACTION_KEEP : ACTION_EDIT;
    step->old = installed->old;
    step->name = must(strdup(message_text(step->old, "name").bytes));
    line->is_paired = installed->is_paired = true;
}

static void pair_all(const Plan *plan, Candidates *candidates, int respects) {
    Candidate *first = candidates->items, *end = first + candidates->count;
    qsort_r(first, candidates->count, sizeof *first, compare_candidates, &respects);
    while (first < end && !first->is_paired) {
        size_t lines = 0, all = 0;
        for (; first + all < end && !first[all].is_paired &&
               compare_likeness(first, first + all, respects) == 0;
             all++)
            lines += first[all].step != NULL;
        if ((respects & SAME_COMMAND) || all == 2)
            for (size_t i = 0; lines + i < all && first[i].step; i++)
                pair(plan, first + i, first + lines + i);
        first += all;
    }
}

static Candidates gather(Plan *plan, const Crontab *crontab) {
    Candidates all = {must(calloc(crontab->count + plan->installed.count + 1, sizeof(Candidate))),
                      0};
    for (const CrontabJob *job = crontab->jobs; job < crontab->jobs + crontab->count; job++) {
        Step *step = &plan->steps[plan->count++];
        *step = (Step){ACTION_ADD, job->uid, .job = job};
        all.items[all.count++] = (Candidate){
            .step = step,
            .uid = job->uid,
            .command = job->command,
            .cron = or_empty(job->cron),
            .zone = or_empty(job->zone),
            .payload = span_of(job->payload),
        };
    }
    for (size_t i = 0; i < plan->installed.count; i++) {
        const TqMessage *old = plan->installed.items[i];
        TqMessage *stored = stored_command_read(old);
        if (!tq_message_get(stored, "crontab")) { /* its name is ours only by chance */
            tq_message_free(stored);
            continue;
        }
        all.items[all.count++] = (Candidate){
            .old = old,
            .stored = stored,
            .uid = entry_user(old),
            .command = message_text(stored, "crontab").bytes,
            .cron = message_text(old, "cron").bytes,
            .zone = message_text(old, "tz").bytes,
            .payload = message_json(old, "data"),
        };
    }
    return all;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static void keep_name(void *name) {
    (void)name;
}

/* A name comes from the command, so that a line that is taken out and put back finds its history.
 * If that name is in use, the line's number goes into it too. */
static void name_new_jobs(Plan *plan, const char *prefix) {
    void *taken = NULL;
    for (size_t i = 0; i < plan->installed.count; i++)
        must(tsearch(message_text(plan->installed.items[i], "name").bytes, &taken, compare_names));
    for (Step *step = plan->steps; step < plan->steps + plan->count; step++) {
        for (uint64_t tries = 0; !step->name; tries++) {
            SipKey key = {{tries, tries ? step->job->line : 0}};
            char *name = string_format("%s%08x", prefix,
                                       (unsigned)siphash(key, span_of(step->job->command)));
            if (*(char **)must(tsearch(name, &taken, compare_names)) == name)
                step->name = name;
            else
                free(name);
        }
    }
    tdestroy(taken, keep_name);
}

/* A system crontab's jobs may be with users whom the file no longer names. */
static TqRequest *list_request(const CrontabOptions *options) {
    if (!options->is_system)
        return request_for_user("list", STORED_QUEUE, options->uid);
    TqRequest *request = must(tq_request_new("list"));
    tq_request_set_bool(request, "all", true);
    return request;
}

Plan plan_make(TqClient *client, const Crontab *crontab, const CrontabOptions *options,
               const char *prefix) {
    static const int passes[] = {SAME_COMMAND | SAME_TIMES | SAME_PAYLOAD,
                                 SAME_COMMAND | SAME_TIMES, SAME_COMMAND, SAME_TIMES};
    Plan plan = {.options = options,
                 .installed = entries_load(client, list_request(options), prefix)};
    plan.steps = must(calloc(crontab->count + plan.installed.count + 1, sizeof(Step)));
    Candidates all = gather(&plan, crontab);
    for (const int *respects = passes; respects < END_OF(passes); respects++)
        pair_all(&plan, &all, *respects);
    name_new_jobs(&plan, prefix);
    for (Candidate *each = all.items; each < all.items + all.count; each++) {
        if (each->old && !each->is_paired)
            plan.steps[plan.count++] =
                (Step){ACTION_REMOVE, each->uid,
                       must(strdup(message_text(each->old, "name").bytes)), .old = each->old};
        tq_message_free(each->stored);
    }
    free(all.items);
    for (size_t i = 0; i < plan.count; i++)
        plan.totals[plan.steps[i].action]++;
    return plan;
}

void plan_free(Plan *plan) {
    for (size_t i = 0; i < plan->count; i++)
        free(plan->steps[i].name);
    free(plan->steps);
    entries_free(&plan->installed);
}

static void set_job(TqRequest *request, const Plan *plan, const CrontabJob *job) {
    if (job->cron) {
        tq_request_set_string(request, "cron", job->cron);
        tq_request_set_string(request, "tz", job->zone);
    } else {
        /* It repeats only so that it outlasts the runs that boot.c triggers. */
        tq_request_set_string(request, "at", FAR_FUTURE);
        tq_request_set_micros(request, "every", DAY);
    }
    if (job->jitter)
        tq_request_set_micros(request, "jitter", job->jitter);
    if (max_late_of(plan, job))
        tq_request_set_micros(request, "max_late", max_late_of(plan, job));
    tq_request_set_integer(request, "max_attempts", 1);
    tq_request_set_json(request, "data", job->payload, strlen(job->payload));
}

void plan_add_changes(const Plan *plan, Changes *changes) {
    for (const Step *step = plan->steps; step < plan->steps + plan->count; step++) {
        if (step->action == ACTION_REMOVE)
            changes_remove(changes, STORED_QUEUE, step->old);
        else if (step->action != ACTION_KEEP)
            set_job(changes_put(changes, STORED_QUEUE, step->uid, step->name, step->old,
                                step->job->line),
                    plan, step->job);
    }
}
