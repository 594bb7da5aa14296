#include "tqctl/common/options.h"

const Option after_option = {"after", "DURATION", "Expire this long from now",
                             .aliases = "in delay"};
const Option at_option = {"at", "TIME", .help = "Expire at this time"};
const Option every_option = {"every", "DURATION", .help = "Repeat with this period"};
const Option cron_option = {"cron", "CRON", .help = "Repeat on this calendar schedule"};
const Option tz_option = {"tz", "ZONE", "Read times in this zone instead of yours",
                          .aliases = "timezone zone"};
const Option until_option = {"until", "TIME", .help = "End at this time"};
const Option count_option = {"count", "N", "End after N times", .letter = 'n'};
const Option name_option = {"name", "NAME", .help = "The name of the timer; may be repeated",
                            .repeatable = true};
const Option names_option = {"names", "FILE",
                             .help = "Read names, one a line; - is standard input"};
const Option id_option = {"id", "ID", .help = "The timer with this id; may be repeated",
                          .repeatable = true};
const Option prefix_option = {"prefix", "TEXT", .help = "The timers whose names start with TEXT"};
const Option state_option = {"state", "STATE", "Those that are pending, ready, leased or failed",
                             .choices = "pending ready leased failed"};
const Option failed_option = {"failed",
                              .help = "Failed ones; in list, show and trigger, failing too"};
const Option all_option = {"all", .help = "Every timer", .letter = 'a'};
const Option keep_option = {"keep", .help = "If a job of that name waits to run, leave it"};
const Option if_exists_option = {"if-exists", "ACTION",
                                 "replace (the default), or keep as --keep does",
                                 .choices = "replace keep"};
const Option data_option = {"data", "TEXT", "The payload, as a string", .aliases = "payload",
                            .letter = 'd'};
const Option data_json_option = {"data-json", "JSON", .help = "The payload, as a JSON value"};
const Option data_file_option = {"data-file", "FILE",
                                 .help = "Read --data from a file, or - for stdin"};
const Option data_json_file_option = {"data-json-file", "FILE",
                                      .help = "Read --data-json likewise"};
const Option slack_option = {"slack", "DURATION",
                             .help = "Let an expiry be this late, to save wake-ups"};
const Option jitter_option = {"jitter", "DURATION", .help = "Add one random offset below this"};
const Option max_late_option = {"max-late", "DURATION",
                                .help = "Skip an expiry that is later than this"};
const Option max_attempts_option = {"max-attempts", "N", .help = "Give a job up after N attempts"};
const Option unique_option = {"unique", "DURATION",
                              .help = "Run a name once, and remember it this long after"};
const Option durable_option = {"durable", "BOOL", "Whether it is kept on disk (default true)",
                               .choices = "true false yes no on off 1 0",
                               .value_is_optional = true};
const Option no_durable_option = {"no-durable", .help = "The same as --durable=false",
                                  .aliases = "volatile transient not-durable non-durable"};
const Option lease_option = {"lease", "DURATION",
                             .help = "Give deliveries up if stalled (default 30min)"};
const Option group_option = {"group", "GROUP", "Use the queue of this group (name or number)",
                             .aliases = "gid", .letter = 'g'};
const Option uid_option = {"uid", "USER", "As root, use the queue of this user", .aliases = "owner",
                           .letter = 'u'};
const Option socket_option = {"socket", "PATH",
                              "The daemon (default $TQD_SOCKET, or /run/tqd.sock)", .letter = 's',
                              .repeatable = true};
const Option user_option = {"user", .help = "Your own daemon, at $XDG_RUNTIME_DIR/tqd.sock",
                            .repeatable = true};
const Option cluster_option = {"cluster", .help = "The cluster, at /run/tqd-cluster.sock"};
const Option json_option = {"json", .help = "Print JSON, one object a line", .repeatable = true};
const Option quiet_option = {"quiet", .help = "Print no confirmations or progress bar",
                             .letter = 'q', .repeatable = true};
const Option help_option = {"help", .help = "Show help", .letter = 'h', .repeatable = true};
const Option version_option = {"version", .help = "Show the version", .letter = 'V',
                               .repeatable = true};

const OptionList global_options =
    OPTIONS(&socket_option, &user_option, &cluster_option, &json_option, &quiet_option,
            &help_option, &version_option);

bool option_list_has(OptionList list, const Option *option) {
    for (; list && *list; list++)
        if (*list == option)
            return true;
    return false;
}
