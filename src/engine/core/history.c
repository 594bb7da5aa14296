#include "engine/core/history.h"

#include <sys/param.h>

#include "record/record.h"

#define SLICE 256

static size_t text_length(const RunImage *image) {
    return image->name.length + image->reason.length + image->result.length;
}

static size_t run_size(const Run *run) {
    return sizeof *run + run->name_length + run->reason_length + run->result_length;
}

RunImage run_image(const Run *run) {
    const char *reason = run->text + run->name_length;
    return (RunImage){queue_address(run->queue),
                      run->payer->owner.id,
                      (uint64_t)run->by_id.key,
                      run->facts,
                      {run->text, run->name_length},
                      {reason, run->reason_length},
                      {reason + run->reason_length, run->result_length}};
}

/* Leaving */

static void run_free(Run *run) {
    list_remove(&run->unwritten);
    account_count_history(run->payer, -(ptrdiff_t)budget_cost(run_size(run)));
    budget_free(&run->payer->memory, run, run_size(run));
}

/* A stored run that nothing refers to stays in memory until its deletion is recorded. */
static void release_if_unused(Run *run) {
    if (run->is_recent || run->pins)
        return;
    if (run->is_stored)
        list_append(&run->queue->scope.engine->unerased_runs, &run->unwritten);
    else
        run_free(run);
}

/* A queue may live on for its history alone, so while it has one, it counts as history itself. */
static void count_queue(Queue *queue, int sign) {
    account_count_history(queue->payer, sign * (ptrdiff_t)budget_cost(queue_size(queue)));
}

static void forget(Run *run) {
    Queue *queue = run->queue;
    treap_remove(&queue->runs, &run->by_id);
    list_remove(&run->in_account);
    run->is_recent = false;
    release_if_unused(run);
    if (--queue->run_count)
        return;
    count_queue(queue, -1);
    scope_wake(&queue->scope);
}

static void pin(Run **place, Run *run) {
    Run *old = *place;
    *place = run;
    if (run)
        run->pins++;
    if (old) {
        old->pins--;
        release_if_unused(old);
    }
}

void history_unpin(Timer *timer) {
    if (!timer->has_extra)
        return;
    pin(&attachments_of(timer)->latest_run, NULL);
    pin(&attachments_of(timer)->latest_failure, NULL);
}

void history_move_pins(Timer *from, Timer *to) {
    pin(&attachments_of(to)->latest_run, attachments_of(from)->latest_run);
    pin(&attachments_of(to)->latest_failure, attachments_of(from)->latest_failure);
    history_unpin(from);
}

bool history_trim(Queue *queue, size_t most) {
    for (int i = 0; i < SLICE && queue->run_count > most; i++)
        forget(run_at(queue->runs.first));
    return queue->run_count > most;
}

void history_age(Engine *engine) {
    Micros now = now_of(engine)->on[WALL];
    int left = SLICE;
    engine->history_due = NEVER;
    for (TreapNode *node = engine->accounts.by_owner.first; node; node = treap_next(node)) {
        List *runs = &CONTAINER_OF(node, Account, by_owner)->runs;
        Run *run;
        while ((run = LIST_FIRST(runs, Run, in_account)) &&
               run->facts.ended + LONGEST_MEMORY <= now && left-- > 0)
            forget(run);
        if (run)
            engine->history_due = MIN(engine->history_due, run->facts.ended + LONGEST_MEMORY);
    }
    engine->journal.wanted |= !list_empty(&engine->unerased_runs);
}

/* Coming */

static char *put(char *out, Span text) {
    return text.length ? mempcpy(out, text.bytes, text.length) : out;
}

static Run *run_new(Queue *queue, Account *payer, const RunImage *image) {
    Run *run = budget_alloc(&payer->memory, sizeof *run + text_length(image));
    if (!run)
        return NULL;
    *run = (Run){
        .by_id.key = (int64_t)image->id,
        .queue = queue,
        .payer = payer,
        .facts = image->facts,
        .result_length = (uint16_t)image->result.length,
        .name_length = (uint8_t)image->name.length,
        .reason_length = (uint8_t)image->reason.length,
    };
    put(put(put(run->text, image->name), image->reason), image->result);
    list_init(&run->in_account);
    list_init(&run->unwritten);
    account_count_history(payer, (ptrdiff_t)budget_cost(run_size(run)));
    return run;
}

static void make_recent(Run *run) {
    Queue *queue = run->queue;
    Engine *engine = queue->scope.engine;
    if (queue->run_count++ == 0)
        count_queue(queue, 1);
    treap_insert(&queue->runs, &run->by_id, run->by_id.key);
    list_append(&run->payer->runs, &run->in_account);
    run->is_recent = true;
    engine->history_due = MIN(engine->history_due, run->facts.ended + LONGEST_MEMORY);
}

static void mark_unwritten(Run *run) {
    if (run->facts.durable)
        list_append(&run->queue->scope.engine->unwritten_runs, &run->unwritten);
}

static void pin_to(Timer *timer, Run *run) {
    pin(&attachments_of(timer)->latest_run, run);
    if (run->facts.outcome == GIVEN_UP)
        pin(&attachments_of(timer)->latest_failure, run);
}

/* A stored run frees its memory only with the next batch, but makes room at once. */
static bool make_room(Account *payer, size_t size) {
    ptrdiff_t needed = (ptrdiff_t)budget_cost(size);
    for (int i = 0; needed > 0 && !account_has_room_for_history(payer, (size_t)needed); i++) {
        Run *oldest = LIST_FIRST(&payer->runs, Run, in_account);
        if (!oldest || i == SLICE)
            return false;
        if (oldest->is_stored && !oldest->pins)
            needed -= (ptrdiff_t)budget_cost(run_size(oldest));
        forget(oldest);
    }
    return true;
}

static Run *run_new_within_share(Queue *queue, Timer *timer, RunImage *image) {
    Account *payer = scope_payer(&queue->scope, timer);
    image->name = timer_name(timer);
    image->facts.timer_id = timer->id;
    image->facts.repeats = timer_repeats(timer);
    image->facts.durable = timer->durable;
    if (!make_room(payer, sizeof(Run) + text_length(image))) {
        image->result = SPAN("");
        if (!make_room(payer, sizeof(Run) + text_length(image)))
            return NULL;
    }
    image->id = queue->scope.engine->ids.next++;
    Run *run = run_new(queue, payer, image);
    if (run)
        mark_unwritten(run);
    if (run && run->facts.repeats)
        pin_to(timer, run);
    return run;
}

void history_add(Queue *queue, Timer *timer, RunImage *image) {
    size_t most = (size_t)queue_settings(queue)->history;
    Run *run = most || timer_repeats(timer) ? run_new_within_share(queue, timer, image) : NULL;
    if (!run || !most)
        return;
    make_recent(run);
    if (queue->run_count > most)
        forget(run_at(queue->runs.first));
}

bool history_give_up(Timer *timer, Micros due) {
    Run *run = attachments_of(timer)->latest_run;
    if (!run || run->facts.due != due ||
        (run->facts.outcome != RETRIED && run->facts.outcome != LAPSED))
        return false;
    run->facts.outcome = GIVEN_UP;
    mark_unwritten(run);
    pin_to(timer, run);
    return true;
}

/* A repeating timer's summary */

static void restore_run(Queue *queue, Timer *timer, EventKind outcome, Micros time, Span reason) {
    RunImage image = {.facts = {.due = time, .started = time, .ended = time, .outcome = outcome},
                      .reason = reason};
    run_new_within_share(queue, timer, &image);
}

void history_restore(Queue *queue, Timer *timer, const RunSummary *summary) {
    bool is_failing = timer_plan(timer)->failing > 0;
    if (is_failing)
        restore_run(queue, timer, GIVEN_UP,
                    summary->last_run ? summary->last_run : wall_of(queue->scope.engine),
                    summary->failure);
    if (summary->last_run && !(is_failing && summary->last_outcome == GIVEN_UP))
        restore_run(queue, timer, summary->last_outcome, summary->last_run, SPAN(""));
}

RunSummary history_summary(const Timer *timer) {
    RunSummary summary = {.failure = SPAN("")};
    const Attachments *attached = attachments_of(timer);
    if (attached && attached->latest_run) {
        summary.last_run = attached->latest_run->facts.ended;
        summary.last_outcome = attached->latest_run->facts.outcome;
    }
    if (attached && attached->latest_failure && timer_plan(timer)->failing)
        summary.failure = run_image(attached->latest_failure).reason;
    return summary;
}

/* Loading and storing */

bool history_load(Queue *queue, const RunImage *image) {
    Account *payer = scope_payer_for(&queue->scope, image->creator);
    Run *run = payer ? run_new(queue, payer, image) : NULL;
    if (!run)
        return false;
    run->is_stored = image->facts.durable;
    make_recent(run);
    return true;
}

void history_pin_loaded(Queue *queue) {
    const Scope *scope = &queue->scope;
    for (TreapNode *node = queue->runs.first; node; node = treap_next(node)) {
        Run *run = run_at(node);
        if (!run->facts.repeats)
            continue;
        Timer *timer = run->name_length
                           ? scope_find_name(scope, scope_name(scope, run_image(run).name))
                           : scope_find_id(scope, run->facts.timer_id);
        if (timer && timer_repeats(timer) &&
            (timer->id == run->facts.timer_id || timer_plan(timer)->has_earlier_runs))
            pin_to(timer, run);
    }
}

void history_write(Engine *engine) {
    Journal *journal = &engine->journal;
    Buffer *changes = &journal->open.changes;
    for (Run *run; (run = LIST_FIRST(&engine->unwritten_runs, Run, unwritten));) {
        RunImage image = run_image(run);
        size_t bound = record_run_bound(&image);
        if (!journal_has_room(journal, bound) || !buffer_reserve(changes, 2 * bound))
            break;
        journal->open.cost += record_write_run(changes, &image);
        list_remove(&run->unwritten);
        run->is_stored = true;
    }
    for (Run *run; (run = LIST_FIRST(&engine->unerased_runs, Run, unwritten)) &&
                   buffer_reserve(changes, CHANGE_OVERHEAD);) {
        record_write_delete(changes, (uint64_t)run->by_id.key);
        run_free(run);
    }
}

void history_discard_unwritten(Engine *engine) {
    for (Run *run; (run = LIST_FIRST(&engine->unerased_runs, Run, unwritten));)
        run_free(run);
}
