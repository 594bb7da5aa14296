/* cancel, reschedule and trigger. */
#include "protocol/ops.h"

#define SELECTORS FIELDS(F_NAME, F_ID, F_NAMES, F_IDS, F_STATE, F_PREFIX, F_ALL)

typedef struct Selection {
    Amendment amendment;
    TimerId ids[LARGEST_BATCH];
    Span names[LARGEST_BATCH];
} Selection;

static bool read_selection(const Call *call, AmendmentKind kind, Selection *selection) {
    Request *request = call->request;
    Amendment *amendment = &selection->amendment;
    *amendment =
        (Amendment){.kind = kind,
                    .count = 1,
                    .filter = {.has_state = request_has(request, F_STATE), .state = STATE_FAILED}};
    if (!read_flag(request, F_ALL, true))
        request->presence[F_ALL] = ABSENT;
    if (request_has_any(request, FIELDS(F_ID, F_IDS)))
        amendment->ids = selection->ids;
    if (request_has_any(request, FIELDS(F_NAME, F_NAMES)))
        amendment->names = selection->names;
    size_t state;
    return require_one_of(request, SELECTORS) &&
           read_queue(request, call->client, &amendment->queue) &&
           read_serials(request, F_ID, F_IDS, selection->ids, &amendment->count) &&
           read_names(request, selection->names, &amendment->count) &&
           read_name(request, F_PREFIX, &amendment->filter.prefix) &&
           read_word(request, F_STATE, &state_names[STATE_FAILED], 1, &state);
}

Outcome op_cancel(const Call *call) {
    Selection selection;
    AmendmentProgress *progress = &call->progress->amendment;
    if (!read_selection(call, CANCEL_TIMERS, &selection))
        return REFUSED;
    if (engine_amend(call->client, &selection.amendment, progress, call->work) != DONE)
        return UNFINISHED;
    PUT_INTEGER(call->reply, "cancelled", progress->changed);
    PUT_INTEGER_IF_SET(call->reply, "in_flight", progress->in_flight);
    return DONE;
}

Outcome op_reschedule(const Call *call) {
    Selection selection;
    Moment times[LARGEST_BATCH];
    AmendmentProgress *progress = &call->progress->amendment;
    const Zone *zone;
    if (!read_selection(call, RESCHEDULE_TIMERS, &selection) ||
        !require_one_of(call->request, FIELDS(F_AFTER, F_AT)) ||
        !read_zone(call->request, call->engine, call->client, &zone) ||
        !read_times(call->request, engine_now(call->engine), zone, selection.amendment.count,
                    times))
        return REFUSED;
    selection.amendment.times = times;
    if (engine_amend(call->client, &selection.amendment, progress, call->work) != DONE)
        return UNFINISHED;
    PUT_INTEGER(call->reply, "rescheduled", progress->changed);
    return DONE;
}

Outcome op_trigger(const Call *call) {
    Selection selection;
    AmendmentProgress *progress = &call->progress->amendment;
    if (!require_one_of(call->request, FIELDS(F_QUEUE)) ||
        !read_selection(call, TRIGGER_TIMERS, &selection))
        return REFUSED;
    if (engine_amend(call->client, &selection.amendment, progress, call->work) != DONE)
        return UNFINISHED;
    PUT_INTEGER(call->reply, "triggered", progress->changed);
    return DONE;
}
