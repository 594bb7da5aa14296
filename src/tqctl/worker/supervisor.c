#include "tqctl/worker/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tqctl/output/times.h"
#include "tqctl/worker/descendants.h"
#include "tqctl/worker/keeper.h"
#include "tqctl/worker/stored.h"

#define NAME "tqjob"
#define SOCKET 3
#define KEEPER 4
#define MAIL_TIMEOUT MINUTE
/* Time for a job's last helpers, such as the reader in `> >(tee log)`, to end by themselves. */
#define QUIT_DELAY (250 * MILLISECOND)
#define FIRST_KILL_PERIOD (5 * MILLISECOND)
#define LONGEST_KILL_PERIOD SECOND

typedef enum Phase {
    PHASE_RUNNING,
    PHASE_TERMINATING, /* SIGTERM has been sent */
    PHASE_KILLING,     /* SIGKILL is sent again and again, as a process may fork meanwhile */
} Phase;

typedef struct Supervisor {
    const SupervisorOptions *options;
    int signals;
    bool worker_is_gone;
    bool quitting;
    Relay relay;

    /* The processes below it. */
    pid_t leader; /* the one that it started; 0 once that has been reaped */
    int status;   /* the leader's */
    bool has_children;
    Phase phase;
    Micros deadline; /* of the phase */
    Micros kill_period;
    bool timed_out;
} Supervisor;

/* ---- Ending processes ---- */

static size_t signal_all(const Supervisor *supervisor, int number) {
    bool took = supervisor->leader && kill(-supervisor->leader, number) == 0;
    return took + descendants_signal(number, supervisor->leader, NULL, NULL);
}

static void terminate(Supervisor *supervisor) {
    if (supervisor->phase != PHASE_RUNNING)
        return;
    supervisor->phase = PHASE_TERMINATING;
    supervisor->deadline = clock_elapsed() + supervisor->options->kill_after;
    signal_all(supervisor, SIGTERM);
    signal_all(supervisor, SIGCONT); /* it may have stopped, wanting the terminal */
}

static void kill_all(Supervisor *supervisor) {
    if (supervisor->phase != PHASE_KILLING)
        supervisor->kill_period = FIRST_KILL_PERIOD;
    else if (supervisor->kill_period < LONGEST_KILL_PERIOD)
        supervisor->kill_period *= 2;
    supervisor->phase = PHASE_KILLING;
    supervisor->deadline = clock_elapsed() + supervisor->kill_period;
    supervisor->relay.drops = true;
    bool is_leaving = supervisor->worker_is_gone || supervisor->quitting;
    /* After a second in which none has ended, the rest run as another user, as through sudo. */
    if (signal_all(supervisor, SIGKILL) == 0 && is_leaving && supervisor->kill_period >= SECOND)
        _exit(EXIT_FAILURE);
}

/* ---- Watching processes ---- */

static void reap(Supervisor *supervisor) {
    struct signalfd_siginfo info;
    (void)!read(supervisor->signals, &info, sizeof info);
    int status;
    pid_t pid;
    bool leader_ended = false;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        /* It may have forked just in time, so the next round must not wait. */
        if (supervisor->phase == PHASE_KILLING) {
            supervisor->kill_period = FIRST_KILL_PERIOD;
            supervisor->deadline = 0;
        }
        if (pid == supervisor->leader) {
            supervisor->leader = 0;
            supervisor->status = status;
            leader_ended = true;
        }
    }
    supervisor->has_children = pid == 0;
    if (leader_ended || !supervisor->has_children)
        relay_mark(&supervisor->relay);
    /* What a killed process leaves was not meant to stay, and would run beside the retry. */
    if (leader_ended && WIFSIGNALED(supervisor->status) && supervisor->has_children)
        terminate(supervisor);
}

static bool receive(void *bytes, size_t size) {
    return recv(SOCKET, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static void obey_worker(Supervisor *supervisor) {
    Order order;
    if (!receive(&order, sizeof order)) {
        supervisor->worker_is_gone = true;
        keeper_unsubscribe(KEEPER);
        kill_all(supervisor);
    } else if (order == ORDER_QUIT) {
        supervisor->quitting = true;
        supervisor->deadline = clock_elapsed() + QUIT_DELAY;
    } else if (supervisor->leader || !relay_has_passed_mark(&supervisor->relay)) {
        terminate(supervisor);
    }
}

static void step(Supervisor *supervisor) {
    struct pollfd sources[2 + RELAY_STREAMS] = {
        {supervisor->worker_is_gone ? -1 : SOCKET, POLLIN, 0},
        {supervisor->signals, POLLIN, 0},
    };
    relay_watch(&supervisor->relay, sources + 2);
    poll(sources, COUNT_OF(sources), clock_timeout_until(supervisor->deadline));
    if (sources[0].revents)
        obey_worker(supervisor);
    relay_pump(&supervisor->relay, sources + 2);
    if (sources[1].revents)
        reap(supervisor);
    if (supervisor->relay.error && supervisor->leader)
        terminate(supervisor);
    if (clock_elapsed() < supervisor->deadline)
        return;
    if (supervisor->phase == PHASE_RUNNING) {
        supervisor->timed_out = supervisor->leader != 0;
        terminate(supervisor);
    } else {
        kill_all(supervisor);
    }
}

static void begin(Supervisor *supervisor, pid_t leader, Micros timeout) {
    supervisor->leader = leader;
    supervisor->has_children |= leader != 0;
    supervisor->phase = PHASE_RUNNING;
    supervisor->deadline = timeout ? clock_elapsed() + timeout : NEVER;
    supervisor->timed_out = false;
}

/* Waits for the leader and its output; if it had to be ended, for all other processes too. */
static void supervise(Supervisor *supervisor, pid_t leader, Micros timeout) {
    begin(supervisor, leader, timeout);
    while (supervisor->leader || !relay_has_passed_mark(&supervisor->relay) ||
           (supervisor->phase != PHASE_RUNNING && supervisor->has_children))
        step(supervisor);
    if (supervisor->worker_is_gone)
        _exit(EXIT_SUCCESS);
}

static void linger(Supervisor *supervisor) {
    begin(supervisor, 0, 0);
    while (supervisor->has_children || !relay_has_passed_mark(&supervisor->relay))
        step(supervisor);
}

/* ---- One job ---- */

/* A file in memory, not a pipe: nobody has to wait for a command that reads late, or not at all.
 * Returns -1 with errno set. */
static int open_input(const Job *job) {
    int fd = memfd_create("tq-data", MFD_CLOEXEC);
    if (fd < 0 || job->input_length == 0 ||
        pwrite(fd, job->input, job->input_length, 0) == (ssize_t)job->input_length)
        return fd;
    close(fd);
    errno = ENOSPC;
    return -1;
}

static pid_t start(Supervisor *supervisor, const Job *job, Problem *problem) {
    const int *outputs = supervisor->options->outputs;
    int to[] = {outputs[0], outputs[job->merges_output ? 0 : 1]};
    int fds[] = {open_input(job), -1, -1};
    pid_t pid = 0;
    if (fds[0] >= 0 && relay_open(&supervisor->relay, to, fds + 1))
        pid = job_spawn(job, fds, problem);
    else
        problem_set(problem, "cannot run the command: %m");
    for (int i = 0; i < 3; i++)
        if (fds[i] >= 0 && (i < 2 || fds[2] != fds[1]))
            close(fds[i]);
    return pid;
}

static Verdict judge(const Supervisor *supervisor, const Job *job, Problem *reason) {
    int status = supervisor->status;
    if (supervisor->relay.error) {
        problem_set(reason, "cannot write the output: %s", strerror(supervisor->relay.error));
        return VERDICT_RELEASE;
    }
    if (supervisor->timed_out) {
        problem_set(reason, "timed out after %s", duration_text(job->timeout).text);
        return VERDICT_RETRY;
    }
    if (WIFSIGNALED(status)) {
        problem_set(reason, "killed by signal %d (%s)", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
        return VERDICT_RETRY;
    }
    problem_set(reason, "exit status %d", WEXITSTATUS(status));
    if (status == 0)
        return VERDICT_ACK;
    return job->fails_on.has[WEXITSTATUS(status)] ? VERDICT_FAIL : VERDICT_RETRY;
}

static FILE *open_mail(const Job *job) {
    FILE *mail = job->mailer.count ? tmpfile() : NULL;
    if (mail)
        fputs(job->mail_header, mail);
    else if (job->mailer.count)
        notice("cannot keep a job's output for mail: %m");
    return mail;
}

static void send_mail(Supervisor *supervisor, const Job *job, FILE *mail) {
    if (supervisor->relay.total > RELAY_COPY_LIMIT)
        fputs("\n[The rest of the output is left out.]\n", mail);
    if (fflush(mail) != 0)
        notice("a job's mail is incomplete: %m");
    lseek(fileno(mail), 0, SEEK_SET);
    Job mailer = {.argv = job->mailer, .environment = job->environment};
    Problem problem;
    pid_t pid = job_spawn(&mailer, (int[]){fileno(mail), STDERR_FILENO, STDERR_FILENO}, &problem);
    if (pid)
        supervise(supervisor, pid, MAIL_TIMEOUT);
    mailer.timeout = MAIL_TIMEOUT;
    if (!pid || judge(supervisor, &mailer, &problem) != VERDICT_ACK)
        notice("%s did not take a job's output: %s", job->mailer.items[0], problem.text);
}

/* Copies the start of a text, on one line and in whole characters. */
static void copy_line(char *line, size_t size, const char *text) {
    size_t length = strlen(text);
    bool is_cut = length >= size;
    if (is_cut)
        for (length = size - sizeof "..."; length > 0 && (text[length] & 0xc0) == 0x80;)
            length--;
    snprintf(line, size, "%.*s%s", (int)length, text, is_cut ? "..." : "");
    for (char *newline = line; (newline = strchr(newline, '\n'));)
        *newline = ' ';
}

/* Adds the job's output to the result. */
static Verdict run(Supervisor *supervisor, const Job *job, Report *report, Problem *reason) {
    pid_t pid = start(supervisor, job, reason);
    if (!pid)
        return VERDICT_RETRY;
    FILE *mail = supervisor->relay.copy = open_mail(job);
    supervise(supervisor, pid, job->timeout);
    supervisor->relay.copy = NULL;
    Verdict verdict = judge(supervisor, job, reason);
    size_t used = strlen(report->result);
    relay_tail(&supervisor->relay, report->result + used, sizeof report->result - used);

    bool is_wanted =
        verdict == VERDICT_ACK ? !job->mails_failures_only : verdict != VERDICT_RELEASE;
    if (mail && is_wanted && supervisor->relay.total > 0)
        send_mail(supervisor, job, mail);
    if (mail)
        fclose(mail);
    return verdict;
}

static void carry_out(Supervisor *supervisor, const TqMessage *event, Report *report) {
    const SupervisorOptions *options = supervisor->options;
    Job job = {.timeout = options->timeout, .fails_on = options->fails_on};
    Problem reason = {""};
    report->verdict = options->prepare(options->arguments, event, &job, &reason);
    if (job.line) {
        copy_line(report->line, sizeof report->line, job.line);
        snprintf(report->result, sizeof report->result, STORED_RESULT_MARK "%s\n", report->line);
    }
    if (report->verdict == VERDICT_ACK)
        report->verdict = run(supervisor, &job, report, &reason);
    copy_line(report->reason, sizeof report->reason, reason.text);
    report->unlogged = job.unlogged;
    job_free(&job);
}

/* ---- Its life ---- */

/* NULL when there is nothing more to do. */
static TqMessage *await_event(void) {
    Order order = ORDER_STOP;
    while (order == ORDER_STOP)
        if (!receive(&order, sizeof order) || order == ORDER_QUIT)
            return NULL;
    char *json = must(malloc(order));
    TqMessage *event = NULL;
    if (receive(json, order))
        tq_message_parse(json, order, &event);
    free(json);
    return event;
}

static void send_report(Report *report, ReportKind kind) {
    report->kind = kind;
    send(SOCKET, report, sizeof *report, MSG_NOSIGNAL);
}

static void detach_from_worker(int socket, int keeper) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    /* The first is what `killall` looks at, and the second what `pkill -f` does. */
    prctl(PR_SET_NAME, NAME);
    size_t room = strlen(program_invocation_name);
    memset(program_invocation_name, 0, room);
    snprintf(program_invocation_name, room + 1, NAME);
    /* The keeper first: it may have the number SOCKET, while the socket, made later, is above both.
     */
    dup2(keeper, KEEPER);
    dup2(socket, SOCKET);
    closefrom(KEEPER + 1);
    descendants_adopt();
}

void supervisor_main(int socket, const SupervisorOptions *options) {
    static Supervisor supervisor;
    detach_from_worker(socket, options->keeper);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    supervisor.options = options;
    supervisor.signals = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
    if (supervisor.signals < 0)
        fail(STATUS_FAILED, "cannot wait for signals: %m");
    relay_init(&supervisor.relay);

    for (TqMessage *event; !supervisor.quitting && (event = await_event());) {
        Report report = {0};
        carry_out(&supervisor, event, &report);
        tq_message_free(event);
        send_report(&report, supervisor.has_children ? REPORT_LINGERING : REPORT_ENDED);
        if (supervisor.has_children) {
            linger(&supervisor);
            send_report(&report, REPORT_FREE);
        }
    }
    _exit(EXIT_SUCCESS);
}
