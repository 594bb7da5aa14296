#include "tqctl/output/queues.h"

#include <stdlib.h>

#include "tqctl/output/report.h"
#include "tqctl/output/rows.h"
#include "tqctl/output/run.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

#define HEADINGS                                                                                   \
    "QUEUE\tOWNER\t>TIMERS\t>PENDING\t>READY\t>LEASED\t>FAILED\t>SUBSCRIBERS\t"                    \
    "LONGEST WAIT\tLAST RUN\tPROBLEM"

typedef struct Problems {
    long long paused; /* queues; the others count timers */
    long long overdue;
    long long failing;
    long long failed;
} Problems;

typedef struct QueueKey {
    Span name; /* ends in a NUL */
    Owner owner;
} QueueKey;

static int compare_key(const void *wanted, const void *item) {
    const QueueKey *key = wanted;
    const TqMessage *queue = ((const QueueInfo *)item)->figures;
    int order = strcmp(key->name.bytes, message_text(queue, "queue").bytes);
    return order ? order : owner_compare(key->owner, owner_of(queue));
}

static int compare_queues(const void *left, const void *right) {
    const TqMessage *queue = ((const QueueInfo *)left)->figures;
    return compare_key(&(QueueKey){message_text(queue, "queue"), owner_of(queue)}, right);
}

Queues queues_of(TqMessage *stats) {
    Queues queues = {.stats = stats};
    for (const TqMessage *queue = tq_message_first(stats, "queues"); queue;
         queue = tq_message_next(queue)) {
        queues.items = array_grow(queues.items, queues.count, sizeof(QueueInfo));
        queues.items[queues.count++] = (QueueInfo){.figures = queue};
    }
    if (queues.count > 1)
        qsort(queues.items, queues.count, sizeof(QueueInfo), compare_queues);
    return queues;
}

void queues_free(Queues *queues) {
    for (size_t i = 0; i < queues->count; i++)
        tq_message_free(queues->items[i].last_run);
    free(queues->items);
    tq_message_free(queues->stats);
    *queues = (Queues){0};
}

const TqMessage *queues_find_owned(const Queues *queues, Span name, Owner owner) {
    if (queues->count == 0)
        return NULL;
    const QueueInfo *found = bsearch(&(QueueKey){name, owner}, queues->items, queues->count,
                                     sizeof(QueueInfo), compare_key);
    return found ? found->figures : NULL;
}

const TqMessage *queues_find(const Queues *queues, const TqMessage *entry) {
    return queues_find_owned(queues, message_text(entry, "queue"), owner_of(entry));
}

void queue_write_identity(FILE *out, const TqMessage *queue) {
    Span name = message_json(queue, "queue");
    Owner owner = owner_of(queue);
    fprintf(out, "\"queue\":%.*s", (int)name.length, name.bytes);
    if (owner_compare(owner, owner_of_caller()) != 0)
        fprintf(out, ",\"%s\":%lld", owner.is_group ? "gid" : "uid", (long long)owner.number);
}

bool queue_lacks_worker(const TqMessage *queue) {
    return message_number(queue, "ready") > 0 && message_number(queue, "subscribers") == 0 &&
           !tq_message_get_bool(queue, "paused");
}

static void add_problems(Problems *problems, const TqMessage *queue) {
    problems->paused += tq_message_get_bool(queue, "paused");
    problems->overdue += queue_lacks_worker(queue) ? message_number(queue, "ready") : 0;
    problems->failing += message_number(queue, "failing");
    problems->failed += message_number(queue, "failed");
}

static bool is_well(Problems problems) {
    return !(problems.paused || problems.overdue || problems.failing || problems.failed);
}

/* Goes on from what the series says of pauses. */
static void write_troubled_jobs(Series *series, Problems problems) {
    if (problems.overdue)
        series_add(series, "%lld overdue with no worker", problems.overdue);
    if (problems.failing)
        series_add(series, "%lld failing", problems.failing);
    if (problems.failed)
        series_add(series, "%lld failed", problems.failed);
}

static Problems queue_problems(const TqMessage *queue) {
    Problems problems = {0};
    add_problems(&problems, queue);
    return problems;
}

bool queue_has_problem(const TqMessage *queue) {
    return !is_well(queue_problems(queue));
}

void queue_write_problems(FILE *out, const TqMessage *queue) {
    Series series = {.out = out, .style = STYLE_RED};
    Problems problems = queue_problems(queue);
    if (problems.paused)
        series_add(&series, "paused");
    write_troubled_jobs(&series, problems);
}

void queues_write_health(FILE *out, const Queues *queues) {
    Problems problems = {0};
    for (size_t i = 0; i < queues->count; i++)
        add_problems(&problems, queues->items[i].figures);
    Series series = {.out = out, .style = STYLE_RED};
    if (is_well(problems))
        text_print_styled(out, STYLE_GREEN, SPAN("ok"));
    if (problems.paused)
        series_add(&series, "%lld queue%s paused", problems.paused, plural(problems.paused));
    write_troubled_jobs(&series, problems);
}

static void write_row(FILE *row, const QueueInfo *info, Micros now) {
    static const char *const counts[] = {"timers", QUEUE_STATES, "subscribers"};
    const TqMessage *queue = info->figures;
    text_print(row, message_text(queue, "queue"));
    fputc('\t', row);
    owner_write(row, owner_of(queue));
    for (const char *const *count = counts; count < END_OF(counts); count++)
        fprintf(row, "\t%lld", message_number(queue, *count));
    fputc('\t', row);
    if (tq_message_get(queue, "oldest_ready_us"))
        fputs(rough_duration_text(message_number(queue, "oldest_ready_us")).text, row);
    fputc('\t', row);
    run_write_summary(row, message_text(info->last_run, "outcome"),
                      message_number(info->last_run, "ended_us"), now);
    fputc('\t', row);
    queue_write_problems(row, queue);
}

size_t queues_write_table(FILE *out, const Queues *queues, size_t limit) {
    Rows *rows = rows_new();
    Micros now = clock_wall();
    for (size_t i = 0; i < queues->count; i++) {
        const TqMessage *queue = queues->items[i].figures;
        write_row(rows_add(rows, !queue_has_problem(queue), -message_number(queue, "timers")),
                  &queues->items[i], now);
    }
    rows_finish(rows, limit);
    size_t lines = rows_count(rows) ? rows_count(rows) + 2 : 0;
    fputs(lines ? "\n" : "", out);
    rows_print_table(rows, HEADINGS, out);
    rows_free(rows);
    return lines;
}
