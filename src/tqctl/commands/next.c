/* next runs the daemon's own calendar code here, so it needs no daemon. */
#include <stdlib.h>

#include "calendar/cron.h"
#include "calendar/instant.h"
#include "tqctl/common/arguments.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

#define DEFAULT_COUNT 5
#define COUNT_LIMIT 1000000

static const Option from_option = {"from", "TIME", .help = "Start after this time instead of now"};

typedef struct Preview {
    Cron cron;
    const Zone *zone;
    Micros *times;
    size_t count;
} Preview;

static bool was_moved(const Preview *preview, size_t position) {
    return cron_was_moved(&preview->cron, preview->zone, preview->times[position]);
}

static void print_lines(const Preview *preview) {
    Micros now = clock_wall();
    for (size_t i = 0; i < preview->count; i++) {
        Micros time = preview->times[i];
        printf("%s  ", zoned_time_text(time, preview->zone).text);
        if (was_moved(preview, i))
            printf("%-14s  %smoved by a clock change%s\n", relative_text(time, now).text,
                   style(STYLE_YELLOW), style(STYLE_PLAIN));
        else
            puts(relative_text(time, now).text);
    }
}

/* The reply to the protocol's "preview", with the times as text besides. */
static void print_json(const Preview *preview) {
    const Micros *times = preview->times;
    char text[INSTANT_TEXT_SIZE];
    fputs("{\"ok\":true,\"times\":[", stdout);
    for (size_t i = 0; i < preview->count; i++)
        printf("%s\"%s\"", i ? "," : "",
               instant_format(times[i], zone_offset_at(preview->zone, times[i]), text));
    fputs("],\"times_us\":[", stdout);
    for (size_t i = 0; i < preview->count; i++)
        printf("%s%lld", i ? "," : "", (long long)times[i]);
    fputs("],\"offsets_us\":[", stdout);
    for (size_t i = 0; i < preview->count; i++)
        printf("%s%lld", i ? "," : "", (long long)zone_offset_at(preview->zone, times[i]));
    fputs("],\"moved\":[", stdout);
    for (size_t i = 0, printed = 0; i < preview->count; i++)
        if (was_moved(preview, i))
            printf("%s%zu", printed++ ? "," : "", i);
    puts("]}");
}

static Status run_next(const Arguments *arguments) {
    Problem problem;
    char *text = operands_joined(arguments);
    const Zone *named = option_cron_zone(arguments, text);
    Preview preview = {.zone = named ? named : option_zone(arguments)};
    if (!cron_parse(span_of(text), &preview.cron, &problem) ||
        !cron_admit(&preview.cron, span_of(text), &problem))
        fail(STATUS_USAGE, "cannot use \"%.255s\": %s%s", text, problem.text,
             arguments->operand_count > 1 ? "; put the schedule in quotes" : "");
    free(text);

    size_t count = option_number(arguments, &count_option, DEFAULT_COUNT);
    if (count > COUNT_LIMIT)
        fail(STATUS_USAGE, "--count is at most %d", COUNT_LIMIT);
    Micros time =
        has_option(arguments, &from_option) ? option_time(arguments, &from_option) : clock_wall();
    preview.times = must(calloc(count, sizeof(Micros)));
    while (preview.count < count && (time = cron_next(&preview.cron, preview.zone, time)) != NEVER)
        preview.times[preview.count++] = time;
    if (preview.count == 0)
        fail(STATUS_FAILED, "the schedule never fires in that zone before the year 2200");

    (has_option(arguments, &json_option) ? print_json : print_lines)(&preview);
    free(preview.times);
    return STATUS_OK;
}

const Command next_command = {
    .name = "next",
    .run = run_next,
    .usage = "CRON",
    .summary = "Show the coming times of a calendar schedule",
    .details = "It shows five unless you give --count, and needs no daemon. CRON is as in\n"
               "crontab(5): minute, hour, day of month, month and day of week. With six\n"
               "fields, the first is the second.\n",
    .examples = "tqctl next '0 9 * * mon-fri'\n"
                "tqctl next '30 2 * * *' --tz Europe/Berlin --from 2027-03-27 --count 3\n",
    .options = OPTIONS(&tz_option, &from_option, &count_option),
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};
