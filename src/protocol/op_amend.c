/* cancel and reschedule. */
#include "engine/schedule.h"
#include "protocol/ops.h"

#define SELECTORS                                                                                  \
    (BIT(F_ID) | BIT(F_IDS) | BIT(F_NAME) | BIT(F_NAMES) | BIT(F_PREFIX) | BIT(F_STATE) |          \
     BIT(F_ALL))

typedef struct Selection {
    Amendment amendment;
    TimerId ids[LARGEST_BATCH];
    Span names[LARGEST_BATCH];
} Selection;

static bool read_selection(const Call *call, Selection *selection) {
    Request *request = call->request;
    Amendment *amendment = &selection->amendment;
    *amendment = (Amendment){
        .count = 1, .filter = {.has_state = request_has(request, F_STATE), .state = STATE_FAILED}};
    if (!read_flag(request, F_ALL, true))
        request->present &= ~BIT(F_ALL);
    if (request->present & (BIT(F_ID) | BIT(F_IDS)))
        amendment->ids = selection->ids;
    if (request->present & (BIT(F_NAME) | BIT(F_NAMES)))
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
    if (!read_selection(call, &selection))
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
    if (!read_selection(call, &selection) ||
        !require_one_of(call->request, BIT(F_AFTER) | BIT(F_AT)) ||
        !read_zone(call->request, call->engine, &zone) ||
        !read_times(call->request, engine_now(call->engine), zone, selection.amendment.count,
                    times))
        return REFUSED;
    selection.amendment.times = times;
    if (engine_amend(call->client, &selection.amendment, progress, call->work) != DONE)
        return UNFINISHED;
    PUT_INTEGER(call->reply, "rescheduled", progress->changed);
    return DONE;
}
