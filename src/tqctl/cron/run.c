#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tqctl/common/input.h"
#include "tqctl/common/scheduling.h"
#include "tqctl/cron/account.h"
#include "tqctl/cron/launch.h"
#include "tqctl/cron/payload.h"
#include "tqctl/cron/reader.h"
#include "tqctl/output/text.h"
#include "tqctl/worker/program.h"
#include "tqctl/worker/stored.h"
#include "tqctl/worker/worker.h"

/* Linux passes no longer argument to a program. */
#define SCRIPT_LIMIT (127 * 1024)

static const Option env_option = {"env", "NAME", "Store this variable too; also as NAME=VALUE",
                                  .repeatable = true};
static const Option shell_option = {"shell",
                                    .help = "Give the words, or else standard input, to /bin/sh"};
static const Option one_name_option = {"name", "NAME",
                                       .help = "Name it, replacing a command of that name"};

static const char *checked(const char *text, const char *what) {
    if (!text_is_utf8(span_of(text)))
        fail(STATUS_USAGE, "%s is not UTF-8 text, so it cannot be stored", what);
    return text;
}

static void put_variable(Strings *variables, const char *given) {
    if (!*given || *given == '=')
        fail(STATUS_USAGE, "--env takes NAME or NAME=VALUE");
    const char *value = getenv(given);
    if (strchr(given, '='))
        environment_put(variables, checked(given, "--env"));
    else if (value)
        environment_set(variables, checked(given, "--env"), checked(value, given));
    else
        fail(STATUS_USAGE, "--env: %s is not in the environment; export it, or give %s=VALUE",
             given, given);
}

static Strings variables_of(const Arguments *arguments) {
    Strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (is_stored_variable(*variable))
            environment_put(&variables, checked(*variable, "PATH, the locale or the zone"));
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].option == &env_option)
            put_variable(&variables, arguments->given[i].value);
    return variables;
}

static char *read_script(void) {
    Input input = input_read("-", SCRIPT_LIMIT);
    char *script = crontab_text_clean(input_lines(&input).rest);
    input_free(&input);
    size_t length = strlen(script);
    if (length > 0)
        script[length - 1] = '\0';
    return script;
}

/* Only a warning, since these are proper arguments too, as for tr(1). */
static void warn_of_shell_syntax(char **words) {
    static const char *const operators[] = {"|", "||", "&&", ">", ">>", "<", "2>&1"};
    for (; *words; words++)
        for (size_t i = 0; i < COUNT_OF(operators); i++)
            if (strcmp(*words, operators[i]) == 0) {
                notice("warning: without --shell, \"%s\" is only an argument", *words);
                return;
            }
}

static Strings words_of(const Arguments *arguments, const Strings *variables) {
    Strings words = {0};
    if (has_option(arguments, &shell_option)) {
        char *script = arguments->operand_count ? operands_joined(arguments) : read_script();
        if (!script[strspn(script, " \t\n")])
            fail(STATUS_USAGE, "the command is empty");
        strings_add(&words, "/bin/sh");
        strings_add(&words, "-c");
        strings_add(&words, checked(script, "the command"));
        free(script);
        return words;
    }
    if (arguments->operand_count == 0)
        fail(STATUS_USAGE, "give a command after --, or --shell to read one from standard input");
    program_check(arguments->operands[0], environment_get(variables, "PATH"));
    warn_of_shell_syntax(arguments->operands);
    for (char **word = arguments->operands; *word; word++)
        strings_add(&words, checked(*word, "the command"));
    return words;
}

static void put_fail_on(Payload *payload, const Arguments *arguments) {
    Statuses statuses = option_fail_on(arguments);
    char list[sizeof ",255" * COUNT_OF(statuses.has)];
    size_t length = 0;
    for (size_t status = 1; status < COUNT_OF(statuses.has); status++)
        if (statuses.has[status])
            length +=
                snprintf(list + length, sizeof list - length, "%s%zu", length ? "," : "", status);
    if (length > 0)
        payload_text(payload, "fail_on", (Span){list, length});
}

static char *payload_of(const Arguments *arguments) {
    Strings variables = variables_of(arguments), words = words_of(arguments, &variables);
    char *folder = get_current_dir_name();
    if (!folder)
        fail(STATUS_FAILED, "cannot tell the current folder: %m");
    mode_t mask = umask(0);
    umask(mask);

    Payload payload = {0};
    payload_strings(&payload, "argv", &words);
    payload_text(&payload, "folder", span_of(checked(folder, "the current folder's name")));
    payload_strings(&payload, "env", &variables);
    payload_number(&payload, "umask", mask);
    if (option_timeout(arguments))
        payload_number(&payload, "timeout_us", option_timeout(arguments));
    put_fail_on(&payload, arguments);
    free(folder);
    strings_free(&words);
    strings_free(&variables);
    return payload_finish(&payload);
}

static Status run_run(const Arguments *arguments) {
    TqRequest *request = request_for_queue("schedule", STORED_QUEUE, arguments);
    tq_request_set_integer(request, "max_attempts", 1);
    request_set_schedule(request, arguments);
    request_set_text(request, "name", option_text(arguments, &one_name_option), "--name");
    char *payload = payload_of(arguments);
    tq_request_set_json(request, "data", payload, strlen(payload));

    TqClient *client = daemon_connect(arguments);
    schedule_one(client, request, arguments);
    output_flush();
    TqMessage *stats = daemon_stats(client, false);
    account_check_runner(geteuid(), stats, arguments);
    tq_message_free(stats);
    tq_close(client);
    tq_request_free(request);
    free(payload);
    return STATUS_OK;
}

const Command run_command = {
    .name = "run",
    .run = run_run,
    .usage = "OPTION... -- COMMAND...",
    .summary = "Store a command, to be run later or repeatedly",
    .details = "Give --after, --at, --every or --cron. Your `tqctl runner` runs the command\n"
               "without a shell, in this folder, with your PATH, locale, zone and umask. It gets\n"
               "one attempt unless you give --max-attempts. `tqctl history commands` shows how\n"
               "it ended and what it printed. The manual is tqctl-run(1).\n",
    .examples = "tqctl run --at 17:00 -- make deploy\n"
                "tqctl run --name backup --cron '30 2 * * *' --timeout 2h -- ./backup --all\n"
                "echo 'df -h > disks.txt' | tqctl run --after 1h --shell\n",
    .options = OPTIONS(FIRST_EXPIRY_OPTIONS, &every_option, &cron_option, &until_option,
                       &count_option, &one_name_option, IF_EXISTS_OPTIONS, &env_option,
                       &shell_option, &timeout_option, &max_attempts_option, &fail_on_option,
                       &slack_option, &jitter_option, &max_late_option),
    .most_operands = ANY_NUMBER,
    .runs_program = true,
};
