#include "tqctl/cron/mail.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "calendar/text.h"
#include "tqctl/output/text.h"
#include "tqctl/worker/program.h"

#define SUBJECT_LIMIT 200

char *mail_find_sendmail(void) {
    const char *folders = getenv("PATH");
    char *path = folders ? program_find("sendmail", folders) : NULL;
    return path ? path : program_find("sendmail", "/usr/sbin:/usr/lib");
}

static bool is_in_name(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

/* Writes the value of $NAME or ${NAME} and returns true, if `*rest` starts with one that is set. */
static bool expand_variable(Span *rest, const Strings *environment, FILE *out) {
    Span after = *rest;
    if (!text_take(&after, '$'))
        return false;
    bool has_braces = text_take(&after, '{');
    Span name = text_take_while(&after, is_in_name);
    char *copy = must(strndup(name.bytes, name.length));
    const char *value = environment_get(environment, copy);
    if (!value && strcmp(copy, "USER") == 0)
        value = environment_get(environment, "LOGNAME");
    free(copy);
    if (!value || (has_braces && !text_take(&after, '}')))
        return false;
    fputs(value, out);
    *rest = after;
    return true;
}

/* As in cronie, an address may use variables. The caller frees it. */
static char *expand(const char *text, const Strings *environment) {
    char *expanded;
    size_t length;
    FILE *out = must(open_memstream(&expanded, &length));
    for (Span rest = span_of(text); rest.length > 0;)
        if (!expand_variable(&rest, environment, out))
            fputc(*text_take_bytes(&rest, 1).bytes, out);
    return must(fclose(out) == 0 ? expanded : NULL);
}

static const char *variable_or(const Job *job, const char *name, const char *fallback) {
    const char *value = environment_get(&job->environment, name);
    return value && *value ? value : fallback;
}

/* text_print() escapes line ends, so no value can begin another field. */
static void write_field(FILE *out, const char *name, const char *value) {
    fprintf(out, "%s: ", name);
    text_print(out, span_of(value));
    fputc('\n', out);
}

static char *header_of(const Job *job, const char *user, const char *from, const char *to) {
    char host[HOST_NAME_MAX + 1] = "", *header;
    size_t length;
    gethostname(host, sizeof host - 1);
    FILE *out = must(open_memstream(&header, &length));
    write_field(out, "From", from);
    write_field(out, "To", to);
    /* Cron's subject, which people's mail filters know. */
    fprintf(out, "Subject: Cron <%s@%.*s> ", user, (int)strcspn(host, "."), host);
    text_print_short(out, span_of(job->line), SUBJECT_LIMIT);
    fputs("\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n", out);
    write_field(out, "Content-Type", variable_or(job, "CONTENT_TYPE", "text/plain; charset=UTF-8"));
    write_field(out, "Content-Transfer-Encoding",
                variable_or(job, "CONTENT_TRANSFER_ENCODING", "8bit"));
    fputc('\n', out);
    return must(fclose(out) == 0 ? header : NULL);
}

void mail_prepare(Job *job) {
    const char *mailto = environment_get(&job->environment, "MAILTO");
    const char *mailfrom = variable_or(job, "MAILFROM", NULL);
    const char *user = environment_get(&job->environment, "LOGNAME");
    char *sendmail = mailto && !*mailto ? NULL : mail_find_sendmail();
    if (!sendmail)
        return;
    char *to = expand(mailto ? mailto : user, &job->environment);
    char *from = expand(mailfrom ? mailfrom : user, &job->environment);
    /* With -t the recipients come from the header, so none can be taken for an option. */
    strings_add(&job->mailer, sendmail);
    strings_add(&job->mailer, "-i");
    strings_add(&job->mailer, "-t");
    if (mailfrom && *from)
        strings_addf(&job->mailer, "-f%s", from);
    job->mail_header = header_of(job, user, from, to);
    free(sendmail);
    free(to);
    free(from);
}
