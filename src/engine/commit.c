/* Sealing batches. What nobody was promised, such as history, is added to a batch only here. */
#include <sys/param.h>

#include "engine/core/history.h"
#include "engine/engine.h"
#include "record/record.h"

#define ID_RESERVATION (UINT64_C(1) << 26)
#define META_REFRESH (10 * SECOND)

static bool ids_run_low(const Engine *engine) {
    return !engine->is_closing &&
           engine->ids.next + ID_RESERVATION / 2 > engine->ids.planned_ceiling;
}

static bool write_meta(Engine *engine) {
    Buffer *changes = &engine->journal.open.changes;
    if (!buffer_reserve(changes, 2 * SMALL_RECORD_BOUND))
        return false;
    if (ids_run_low(engine))
        engine->ids.planned_ceiling = engine->ids.next + ID_RESERVATION;
    record_write_meta(changes,
                      &(Meta){engine->ids.planned_ceiling, engine->secret, engine->timeline});
    engine->meta_due = elapsed_of(engine) + META_REFRESH;
    return true;
}

static void write_windows(Engine *engine) {
    Journal *journal = &engine->journal;
    for (Policy *policy; (policy = LIST_FIRST(&engine->unwritten_windows, Policy, unwritten)) &&
                         journal_has_room(journal, RECORD_SETTINGS_BOUND) &&
                         buffer_reserve(&journal->open.changes, 2 * RECORD_SETTINGS_BOUND);) {
        SettingsImage image = policy_image(policy);
        journal->open.cost += record_write_settings(&journal->open.changes, &image);
        list_remove(&policy->unwritten);
    }
}

Commit engine_seal(Engine *engine) {
    Journal *journal = &engine->journal;
    Micros now = elapsed_of(engine);
    if (journal_is_committing(journal) ||
        !(journal->wanted || journal->seal_by <= now || ids_run_low(engine)))
        return (Commit){SPAN(""), 0};
    history_write(engine);
    write_windows(engine);
    bool needs_meta =
        !buffer_length(&journal->open.changes) || engine->meta_due <= now || ids_run_low(engine);
    if (needs_meta && !write_meta(engine)) {
        journal->seal_by = now + MEMORY_RETRY_DELAY;
        return (Commit){SPAN(""), 0};
    }
    journal_seal(journal);
    engine->ids.sealed_next = engine->ids.next;
    engine->ids.sealed_ceiling = engine->ids.planned_ceiling;
    return (Commit){buffer_span(&journal->sealed.changes), journal->sealed.wanted_room};
}

void engine_synced(Engine *engine) {
    Ids *ids = &engine->ids;
    ids->ceiling = ids->sealed_ceiling;
    ids->confirmed = engine->journal.wanted ? ids->sealed_next : ids->next;
    journal_synced(&engine->journal);
}

void engine_set_storage(Engine *engine, Storage storage) {
    journal_set_storage(&engine->journal, storage);
}

bool engine_is_committing(const Engine *engine) {
    return journal_is_committing(&engine->journal);
}

BatchNumber engine_synced_batch(const Engine *engine) {
    return engine->journal.synced_number;
}

BatchNumber engine_open_batch(const Engine *engine) {
    return engine->journal.open_number;
}

void engine_want_commit(Engine *engine) {
    engine->journal.wanted = true;
}

void engine_close(Engine *engine) {
    engine->is_closing = engine->journal.wanted = true;
    engine->ids.planned_ceiling = engine->ids.next;
    engine->meta_due = LONG_AGO;
}

bool engine_is_stored(const Engine *engine) {
    return !journal_is_committing(&engine->journal) && !engine->journal.wanted;
}
