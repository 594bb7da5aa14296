#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tqctl/common/input.h"
#include "tqctl/cron/account.h"
#include "tqctl/cron/boot.h"
#include "tqctl/cron/editor.h"
#include "tqctl/cron/mail.h"
#include "tqctl/cron/payload.h"
#include "tqctl/cron/plan_print.h"
#include "tqctl/cron/source.h"
#include "tqctl/output/text.h"
#include "tqctl/worker/worker.h"

#define FILE_LIMIT (8 * 1024 * 1024)
#define NAME_LIMIT 100
#define DEFAULT_NAME "default"
#define TEMPLATE "# minute hour day-of-month month day-of-week command; see tqctl-crontab(1)\n"

static const Option list_option = {"list", .help = "Print the installed crontab", .letter = 'l'};
static const Option edit_option = {"edit", .help = "Change it in your editor", .letter = 'e'};
static const Option remove_option = {"remove", .help = "Remove it, with its jobs", .letter = 'r'};
static const Option which_option = {"name", "NAME", .help = "Which crontab (default: default)"};
static const Option system_option = {"system", .help = "As root: each line names its user"};
static const Option catch_up_option = {
    "catch-up", .help = "Run once what was missed while the machine was off"};
static const Option dry_run_option = {"dry-run",
                                      .help = "Show what would change, and change nothing"};

/* The crontab that the command line means. */
typedef struct Target {
    const Arguments *arguments;
    const char *name;
    char *prefix;
    CrontabOptions options;
} Target;

/* A colon ends the name within its prefix, so with one it could claim another crontab's jobs. */
static bool is_good_name(const char *name) {
    for (const char *c = name; *c; c++)
        if (*c == ':' || iscntrl((unsigned char)*c))
            return false;
    return *name && strlen(name) <= NAME_LIMIT && text_is_utf8(span_of(name));
}

static Target target_of(const Arguments *arguments) {
    const char *name = option_text(arguments, &which_option);
    if (name && !is_good_name(name))
        fail(STATUS_USAGE, "--name must have 1 to %d bytes of text, and no colon", NAME_LIMIT);
    int64_t uid = geteuid();
    bool is_system =
        option_among(arguments, OPTIONS(&system_option, &uid_option)) == &system_option;
    if (is_system && uid != 0)
        fail(STATUS_USAGE, "only root may use --system");
    if (has_option(arguments, &uid_option))
        uid = option_owner(arguments).number;
    if (uid != (uid_t)uid)
        fail(STATUS_USAGE, "--uid: there is no user %lld", (long long)uid);
    name = name ? name : DEFAULT_NAME;
    return (Target){
        arguments,
        name,
        string_format("%s%s:", is_system ? SYSTEM_PREFIX : USER_PREFIX, name),
        {is_system, (uid_t)uid, has_option(arguments, &catch_up_option), option_timeout(arguments),
         .file = NULL},
    };
}

static void require_crontab(const Target *target, const Source *source) {
    if (source->text)
        return;
    if (strcmp(target->name, DEFAULT_NAME) == 0 && !target->options.is_system)
        fail(STATUS_FAILED, "no crontab for %s", account_name(target->options.uid));
    fail(STATUS_FAILED, "no %scrontab named \"%s\" for %s",
         target->options.is_system ? "system " : "", target->name,
         account_name(target->options.uid));
}

/* ---- Installing ---- */

typedef struct Users {
    uid_t *items;
    size_t count;
} Users;

static Users users_of(const Plan *plan, bool only_at_reboot) {
    Users users = {must(calloc(plan->count + 1, sizeof(uid_t))), 0};
    for (const Step *step = plan->steps; step < plan->steps + plan->count; step++) {
        size_t at = 0;
        while (at < users.count && users.items[at] != step->uid)
            at++;
        if (at == users.count && step->job && !(only_at_reboot && step->job->cron))
            users.items[users.count++] = step->uid;
    }
    return users;
}

static void apply(const Plan *plan, const Source *source, const char *text, TqClient *client) {
    Users users = users_of(plan, true);
    for (size_t i = 0; i < users.count; i++)
        boot_jobs_trigger_once(client, users.items[i], true);
    free(users.items);

    Changes changes = {0};
    plan_add_changes(plan, &changes);
    source_replace(source, text, plan->options, &changes);
    changes_apply(&changes, client);
    changes_free(&changes);
}

static void report(const Target *target, const Plan *plan, TqClient *client) {
    bool is_dry = has_option(target->arguments, &dry_run_option);
    const size_t *totals = plan->totals;
    if (has_option(target->arguments, &json_option))
        plan_print_json(plan, client);
    else if (is_dry)
        plan_print_table(plan, client);
    if (wants_confirmation(target->arguments))
        printf(is_dry ? "Would add %zu job%s, edit %zu, remove %zu and keep %zu.\n"
                      : "Added %zu job%s, edited %zu, removed %zu and kept %zu.\n",
               totals[ACTION_ADD], plural(totals[ACTION_ADD]), totals[ACTION_EDIT],
               totals[ACTION_REMOVE], totals[ACTION_KEEP]);
    output_flush();
}

static void warn_of_what_is_missing(const Target *target, const Crontab *crontab, const Plan *plan,
                                    TqClient *client) {
    char *sendmail = mail_find_sendmail();
    if (crontab->names_mail_address && !sendmail)
        notice("there is no sendmail, so MAILTO gets no mail; output is still in "
               "`tqctl history commands` and in the runner's journal");
    free(sendmail);

    TqMessage *stats = daemon_stats(client, false);
    Users users = users_of(plan, false);
    for (size_t i = 0; i < users.count; i++)
        account_check_runner(users.items[i], stats, target->arguments);
    free(users.items);
    tq_message_free(stats);
}

/* Two slips that would remove jobs unnoticed. A failed `crontab -l` leaves an empty text in its
 * pipe or file, and the files of /etc/cron.d, which cron keeps apart, would replace one another. */
static void refuse_slips(const Target *target, const Source *source, const Plan *plan,
                         const char *text) {
    size_t removed = plan->totals[ACTION_REMOVE];
    if (removed > 0 && !text[strspn(text, " \t\n")])
        fail(STATUS_FAILED,
             "the new crontab is empty, so nothing was changed; to remove the %zu job%s, use -r",
             removed, plural(removed));
    const char *file = target->options.file;
    if (file && source->file && strcmp(file, source->file) != 0 &&
        !has_option(target->arguments, &which_option))
        fail(STATUS_FAILED,
             "this would replace the jobs from the file \"%s\", so nothing was changed; give "
             "another --name to keep both, or --name " DEFAULT_NAME " to replace them",
             source->file);
}

/* A `text` of NULL removes the crontab. */
static void install(const Target *target, const Crontab *crontab, const char *text) {
    TqClient *client = daemon_connect(target->arguments);
    Source source = source_load(client, target->options.uid, target->prefix);
    Plan plan = plan_make(client, crontab, &target->options, target->prefix);
    if (!text && plan.count == 0)
        require_crontab(target, &source);
    if (text && target->arguments->operand_count > 0)
        refuse_slips(target, &source, &plan, text);
    if (!has_option(target->arguments, &dry_run_option))
        apply(&plan, &source, text, client);
    report(target, &plan, client);
    warn_of_what_is_missing(target, crontab, &plan, client);
    plan_free(&plan);
    source_free(&source);
    tq_close(client);
}

/* Returns false, and changes nothing, if a line is bad. */
static bool install_text(const Target *target, const char *text, const char *source) {
    Crontab crontab;
    bool is_good = crontab_read(text, source, &target->options, &crontab);
    if (is_good)
        install(target, &crontab, text);
    crontab_free(&crontab);
    return is_good;
}

static char *read_text(const char *path) {
    Input input = input_read(path, FILE_LIMIT);
    char *text = crontab_text_clean(input_lines(&input).rest);
    input_free(&input);
    return text;
}

/* Its lines can name any user, so whoever may write it can become root. Cron has the same rule.
 * The file is opened once, so that the one checked is the one read. */
static const char *open_system_file(const char *path) {
    struct stat file;
    if (!freopen(path, "r", stdin) || fstat(STDIN_FILENO, &file) != 0)
        fail(STATUS_FAILED, "cannot open %s: %m", path);
    if (file.st_uid != 0 || (file.st_mode & (S_IWGRP | S_IWOTH)))
        fail(STATUS_FAILED,
             "users other than root can change %s, so it cannot be a system crontab; if you "
             "trust it, give it as standard input",
             path);
    return "-";
}

static void install_file(Target *target, const char *path) {
    bool is_standard = strcmp(path, "-") == 0;
    bool needs_trust = target->options.is_system && !is_standard &&
                       !has_option(target->arguments, &dry_run_option);
    if (target->options.is_system && !is_standard && text_is_utf8(span_of(path)))
        target->options.file = basename(path);
    char *text = read_text(needs_trust ? open_system_file(path) : path);
    if (!install_text(target, text, is_standard ? "standard input" : path))
        fail(STATUS_FAILED, "nothing was changed");
    free(text);
}

/* ---- -l and -e ---- */

static Source load(const Target *target) {
    TqClient *client = daemon_connect(target->arguments);
    Source source = source_load(client, target->options.uid, target->prefix);
    tq_close(client);
    return source;
}

/* Root may be reading another user's text, which must not control the terminal. */
static void print_for_terminal(const char *text) {
    while (*text) {
        size_t length = strcspn(text, "\t\n");
        text_print(stdout, (Span){text, length});
        text += length;
        if (*text)
            putchar(*text++);
    }
}

static void list(const Target *target) {
    Source source = load(target);
    require_crontab(target, &source);
    if (has_option(target->arguments, &json_option)) {
        Payload object = {0};
        payload_text(&object, "name", span_of(target->name));
        payload_text(&object, "text", span_of(source.text));
        char *json = payload_finish(&object);
        text_print_json(span_of(json));
        free(json);
    } else if (isatty(STDOUT_FILENO)) {
        print_for_terminal(source.text);
    } else {
        fputs(source.text, stdout);
    }
    source_free(&source);
}

/* Returns false if a line is bad. */
static bool edit_once(const Target *target, char *draft, const char *before, bool has_new_options) {
    if (!draft_edit(draft))
        fail(STATUS_FAILED, "the editor failed, and nothing was changed; the text is in %s", draft);
    char *text = read_text(draft);
    bool is_unchanged = strcmp(text, before) == 0 && !has_new_options;
    if (is_unchanged)
        notice("no changes made");
    bool is_good = is_unchanged || install_text(target, text, draft);
    free(text);
    return is_good;
}

static void edit(Target *target) {
    Source source = load(target);
    CrontabOptions *options = &target->options;
    bool has_new_options = options->catches_up || options->timeout;
    options->catches_up |= source.catches_up;
    options->timeout = options->timeout ? options->timeout : source.timeout;
    const char *before = source.text ? source.text : TEMPLATE;
    char *draft = draft_create(before);
    while (!edit_once(target, draft, before, has_new_options))
        if (!user_agrees("Edit it again?"))
            fail(STATUS_FAILED, "nothing was changed; your text is in %s", draft);
    draft_discard(draft);
    source_free(&source);
}

static Status run_crontab(const Arguments *arguments) {
    const Option *mode =
        option_among(arguments, OPTIONS(&list_option, &edit_option, &remove_option));
    if ((mode != NULL) == (arguments->operand_count > 0))
        fail(STATUS_USAGE, "give one of: a file, - for standard input, -l, -e or -r");
    Target target = target_of(arguments);
    if (mode == &list_option)
        list(&target);
    else if (mode == &edit_option)
        edit(&target);
    else if (mode == &remove_option)
        install(&target, &(Crontab){0}, NULL);
    else
        install_file(&target, arguments->operands[0]);
    free(target.prefix);
    return STATUS_OK;
}

const Command crontab_command = {
    .name = "crontab",
    .run = run_crontab,
    .usage = "FILE | - | -l | -e | -r",
    .summary = "Make your jobs match a crontab",
    .details = "It adds, edits and removes jobs in your queue \"commands\", which your\n"
               "`tqctl runner` runs. Unchanged lines keep their history, and jobs that came from\n"
               "elsewhere are left alone. If a line is bad, nothing changes. The manual is\n"
               "tqctl-crontab(1).\n",
    .examples = "crontab -l | tqctl crontab - --dry-run\n"
                "tqctl crontab --name shop deploy/crontab\n"
                "sudo tqctl crontab --system --name php /etc/cron.d/php\n",
    .options = OPTIONS(&list_option, &edit_option, &remove_option, &which_option, &system_option,
                       &catch_up_option, &timeout_option, &dry_run_option, &uid_option),
    .operand = OPERAND_FILE,
    .most_operands = 1,
};
