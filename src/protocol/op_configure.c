#include "protocol/ops.h"

static bool read_flag_setting(Request *request, Field field, int64_t least, int64_t most,
                              int64_t *out) {
    *out = read_flag(request, field, false) ? most : least;
    return true;
}

static bool read_duration_setting(Request *request, Field field, int64_t least, int64_t most,
                                  int64_t *out) {
    return read_duration(request, field, least, out) &&
           (*out <= most || REFUSE(&request->refusal, BAD_REQUEST, "\"%s\" may be at most %d days",
                                   field_name(field), (int)(most / DAY)));
}

#define READ_FLAG read_flag_setting
#define READ_TALLY read_integer
#define READ_DURATION read_duration_setting
#define SETTING_ROW(id, name, kind, least, most, fallback) {F_##id, READ_##kind, least, most},

static const struct {
    Field field;
    bool (*read)(Request *request, Field field, int64_t least, int64_t most, int64_t *out);
    int64_t least;
    int64_t most;
} rules[SETTING_COUNT] = {QUEUE_SETTINGS(SETTING_ROW)};

Outcome op_configure(const Call *call) {
    Request *request = call->request;
    Configuration configuration = {.reset = read_flag(request, F_RESET, false),
                                   .dry_run = read_flag(request, F_DRY_RUN, false)};
    if (!read_required_queue(request, call->client, &configuration.queue))
        return REFUSED;
    for (Setting i = 0; i < SETTING_COUNT; i++) {
        configuration.named |= (unsigned)request_has(request, rules[i].field) << i;
        if (!rules[i].read(request, rules[i].field, rules[i].least, rules[i].most,
                           &configuration.settings.values[i]))
            return REFUSED;
    }
    Outcome outcome = engine_configure(call->client, &configuration, &request->refusal);
    if (outcome == DONE)
        output_settings(call->reply, &configuration.settings);
    return outcome;
}
