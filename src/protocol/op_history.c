#include "protocol/ops.h"

#define RUN_WORK 5
#define BYTES_PER_WORK 64

static void write_run(Buffer *out, const RunImage *run) {
    output_item(out);
    buffer_append(out, SPAN("{\"id\":"));
    json_write_integer(out, (int64_t)run->facts.timer_id);
    PUT_STRING_IF_SET(out, "name", run->name);
    PUT_INTEGER(out, "due_us", run->facts.due);
    PUT_INTEGER(out, "attempt", run->facts.attempt);
    PUT_INTEGER(out, "started_us", run->facts.started);
    PUT_INTEGER(out, "ended_us", run->facts.ended);
    PUT_STRING(out, "outcome", span_of(event_kind_names[run->facts.outcome]));
    PUT_STRING_IF_SET(out, "reason", run->reason);
    PUT_STRING_IF_SET(out, "result", run->result);
    buffer_append(out, SPAN("}"));
}

static bool read_query(const Call *call, RunQuery *query, int64_t *limit) {
    Request *request = call->request;
    int64_t id = 0;
    size_t outcome = 0;
    bool is_valid = read_required_queue(request, call->client, &query->queue) &&
                    read_name(request, F_NAME, &query->name) &&
                    read_integer(request, F_ID, 1, LARGEST_INTEGER, &id) &&
                    read_word(request, F_OUTCOME, event_kind_names, RUN_OUTCOME_COUNT, &outcome) &&
                    read_integer(request, F_LIMIT, 1, LARGEST_INTEGER, limit);
    query->id = (TimerId)id;
    query->outcomes = (unsigned)request_has(request, F_OUTCOME) << outcome;
    return is_valid;
}

Outcome op_history(const Call *call) {
    OpProgress *progress = call->progress;
    uint64_t *place = &progress->place.rank;
    RunQuery query = {0};
    int64_t limit = DEFAULT_PAGE_LIMIT;
    if (!read_query(call, &query, &limit) ||
        (!progress->report_begun && !read_cursor(call->request, place, 1)))
        return REFUSED;
    if (!progress->report_begun)
        PUT_RAW(call->reply, "runs", SPAN("["));
    progress->report_begun = true;
    for (RunImage run;; progress->listed++) {
        uint64_t before = *place;
        if (engine_next_run(call->client, &query, place, &run, call->work) == UNFINISHED) {
            client_wake(call->client);
            return UNFINISHED;
        }
        if (!run.id || progress->listed == limit || buffer_length(call->reply) >= PAGE_BYTES) {
            buffer_append(call->reply, SPAN("]"));
            if (run.id)
                output_cursor(call->reply, &before, 1);
            return DONE;
        }
        write_run(call->reply, &run);
        *call->work -= RUN_WORK + (Work)(run.result.length / BYTES_PER_WORK);
    }
}
