#include <sys/param.h>

#include "engine/core/history.h"
#include "engine/core/transaction.h"
#include "engine/requests.h"

static bool settings_equal(const Settings *a, const Settings *b) {
    return memcmp(a->values, b->values, sizeof a->values) == 0;
}

static Outcome restore_defaults(Transaction *transaction) {
    Queue *queue = transaction->queue;
    if (!transaction_reserve(transaction, CHANGE_OVERHEAD)) {
        scope_wait_for_memory(transaction->runner);
        return UNFINISHED;
    }
    transaction_delete_settings(transaction, queue->policy->id);
    queue_drop_policy(queue);
    return DONE;
}

/* A queue that has timers can be paused however full its user is. */
static bool can_afford(const Transaction *transaction, uint32_t creator, Refusal *refusal) {
    const Queue *queue = transaction->queue;
    const Account *payer = scope_payer_for(&queue->scope, creator);
    if (!payer)
        return refuse_for_memory(refusal);
    return queue->policy || queue->scope.ids.count ||
           account_check_quota(payer, sizeof(Policy), refusal);
}

static Outcome store_settings(Transaction *transaction, const Settings *settings,
                              Refusal *refusal) {
    Queue *queue = transaction->queue;
    SettingsImage image = {.queue = queue_address(queue),
                           .creator = transaction->runner->task.account->owner.id,
                           .id = transaction->engine->ids.next};
    if (queue->policy)
        image = policy_image(queue->policy);
    image.settings = *settings;
    if (transaction_throttle(transaction, queue->payer))
        return UNFINISHED;
    Outcome outcome = transaction_admit(transaction, 1, RECORD_SETTINGS_BOUND, refusal);
    if (outcome != DONE)
        return outcome;
    if (!can_afford(transaction, image.creator, refusal))
        return REFUSED;
    if (!transaction_reserve(transaction, RECORD_SETTINGS_BOUND) ||
        !queue_set_policy(queue, &image)) {
        refuse_for_memory(refusal);
        return REFUSED;
    }
    transaction->engine->ids.next++;
    transaction_put_settings(transaction);
    return DONE;
}

static Outcome change(Transaction *transaction, const Configuration *configuration,
                      Refusal *refusal) {
    Queue *queue = queue_open(transaction->engine, configuration->queue,
                              transaction->runner->task.account->owner.id);
    if (!queue) {
        refuse_for_memory(refusal);
        return REFUSED;
    }
    transaction_touch(transaction, queue);
    Outcome outcome = settings_equal(&configuration->settings, &default_settings)
                          ? restore_defaults(transaction)
                          : store_settings(transaction, &configuration->settings, refusal);
    /* Its turns trim the rest. */
    if (history_trim(queue, (size_t)queue_settings(queue)->history))
        scope_wake(&queue->scope);
    return outcome;
}

Outcome engine_configure(Client *client, Configuration *configuration, Refusal *refusal) {
    Transaction transaction = transaction_begin(&client->scope);
    Queue *queue = queue_find(transaction.engine, configuration->queue);
    const Settings *current = queue ? queue_settings(queue) : &default_settings;
    for (Setting i = 0; i < SETTING_COUNT; i++)
        if (!(configuration->named >> i & 1))
            configuration->settings.values[i] =
                (configuration->reset ? &default_settings : current)->values[i];
    /* Or a longer first wait would be cut short in silence. */
    Settings *settings = &configuration->settings;
    unsigned waits = 1U << SETTING_BACKOFF | 1U << SETTING_MAX_BACKOFF;
    if ((configuration->named & waits) == 1U << SETTING_BACKOFF)
        settings->max_backoff = MAX(settings->max_backoff, settings->backoff);
    transaction_touch(&transaction, queue);
    transaction.reports = true;
    Outcome outcome = configuration->dry_run || settings_equal(&configuration->settings, current)
                          ? DONE
                          : change(&transaction, configuration, refusal);
    transaction_commit(&transaction);
    return outcome;
}
