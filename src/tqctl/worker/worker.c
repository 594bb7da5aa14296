#include "tqctl/worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json_write.h"
#include "tqctl/output/times.h"
#include "tqctl/worker/consumer.h"
#include "tqctl/worker/pool.h"

#define DEFAULT_KILL_AFTER (5 * SECOND)

const Option timeout_option = {"timeout", "DURATION",
                               .help = "End a job that has run this long, with SIGTERM"};
const Option kill_after_option = {"kill-after", "DURATION",
                                  .help = "Send SIGKILL this long after SIGTERM (default 5s)"};
const Option fail_on_option = {"fail-on", "STATUS", "Do not retry after these, as in 2 or 64-78",
                               .repeatable = true};

typedef struct Worker {
    const Arguments *arguments;
    Pool *pool;
    bool output_failed;
} Worker;

/* One attempt at one delivery. */
typedef struct Run {
    Delivery *delivery;
    Slot *slot;
    TqMessage *event;
    char *title;
    Micros started;
} Run;

Micros option_timeout(const Arguments *arguments) {
    Micros timeout = option_duration(arguments, &timeout_option, 0);
    if (has_option(arguments, &timeout_option) && timeout <= 0)
        fail(STATUS_USAGE, "--timeout must be above 0; leave it out for no limit");
    return timeout;
}

Statuses option_fail_on(const Arguments *arguments) {
    Statuses statuses = {0};
    for (const Given *given = arguments->given; given < arguments->given + arguments->given_count;
         given++)
        if (given->option == &fail_on_option && !statuses_parse(given->value, &statuses))
            fail(STATUS_USAGE,
                 "--fail-on takes exit statuses from 1 to 255, as in 2 or 2,64-78, not \"%s\"",
                 given->value);
    return statuses;
}

static void print_string_field(const char *field, Span text) {
    Buffer json = {0};
    json_write_string(&json, text);
    must(json.failed ? NULL : json.memory);
    printf(",\"%s\":%.*s", field, (int)buffer_length(&json), json.memory);
    buffer_free(&json);
}

static void log_as_json(const Run *run, const Report *report, Micros length) {
    static const char *const outcomes[] = {
        [VERDICT_ACK] = "acked",        [VERDICT_RETRY] = "retried", [VERDICT_FAIL] = "failed",
        [VERDICT_RELEASE] = "released", [VERDICT_SKIP] = "skipped",
    };
    bool ok = report->verdict == VERDICT_ACK && !delivery_is_lost(run->delivery);
    printf("{\"id\":%lld,\"due_us\":%lld,\"attempt\":%lld,\"ok\":%s",
           message_number(run->event, "id"), message_number(run->event, "due_us"),
           message_number(run->event, "attempt"), ok ? "true" : "false");
    if (!ok)
        print_string_field("reason", span_of(report->reason));
    if (tq_message_get(run->event, "name"))
        print_string_field("name", message_text(run->event, "name"));
    printf(",\"outcome\":\"%s\",\"duration_us\":%lld}\n",
           delivery_is_lost(run->delivery) ? "lost" : outcomes[report->verdict], (long long)length);
}

/* Returns false if the output has failed. */
static bool log_run(const Worker *worker, const Run *run, const Report *report) {
    Micros length = clock_elapsed() - run->started;
    if (has_option(worker->arguments, &json_option)) {
        log_as_json(run, report, length);
        return fflush(stdout) == 0 && !ferror(stdout);
    }
    if (wants_confirmation(worker->arguments) &&
        !(report->unlogged && report->verdict == VERDICT_ACK))
        notice("%s: %s (%s)%s%s", run->title, report->reason, rough_duration_text(length).text,
               *report->line ? ": " : "", report->line);
    return !(ferror(stderr) && errno == EPIPE);
}

static void finish(Worker *worker, Consumer *consumer, Run *run, const Report *report) {
    bool logged = log_run(worker, run, report);
    /* Before the settlement, which would make room for another job. */
    if ((!logged || report->verdict == VERDICT_RELEASE) && !worker->output_failed) {
        notice("stopping, since the output cannot be written");
        worker->output_failed = true;
        consumer_stop(consumer, STATUS_FAILED);
    }
    consumer_settle(consumer, run->delivery, report->verdict, report->reason, report->result);
    tq_message_free(run->event);
    free(run->title);
    free(run);
}

static char *title_of(const TqMessage *event) {
    Span name = message_text(event, "name");
    return string_format("timer %lld%s%s%s, attempt %lld", message_number(event, "id"),
                         name.length ? " \"" : "", name.bytes, name.length ? "\"" : "",
                         message_number(event, "attempt"));
}

static void start_run(void *context, Consumer *consumer, Delivery *delivery,
                      const TqMessage *event) {
    Worker *worker = context;
    if (worker->output_failed) {
        consumer_settle(consumer, delivery, VERDICT_RELEASE, NULL, NULL);
        return;
    }
    Run *run = must(malloc(sizeof *run));
    *run = (Run){delivery, .event = must(tq_message_copy(event)), .title = title_of(event),
                 .started = clock_elapsed()};
    delivery_set_task(delivery, run);
    run->slot = pool_start(worker->pool, message_json(event, NULL), run);
    if (!run->slot) {
        Report report = {.verdict = VERDICT_RETRY};
        snprintf(report.reason, sizeof report.reason, "cannot run the command: %m");
        finish(worker, consumer, run, &report);
    }
}

static void finish_runs(void *context, Consumer *consumer) {
    Worker *worker = context;
    Report report;
    for (Run *run; (run = pool_next_report(worker->pool, &report));)
        finish(worker, consumer, run, &report);
}

static void reap_children(void) {
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

static void stop_runs(void *context) {
    pool_stop_all(((Worker *)context)->pool);
}

static void stop_lost_run(void *task) {
    Run *run = task;
    notice("%s: stopping it, since it was cancelled or another worker has it", run->title);
    slot_stop(run->slot);
}

static void log_overrun(void *task) {
    notice("%s: still running at its next expiry, which waits for it", ((Run *)task)->title);
}

/* Else the first socket would become the place where messages go. */
static void open_standard_descriptors(void) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            fail(STATUS_FAILED, "cannot open /dev/null: %m");
}

/* A job's two streams stay in order only if they share a pipe, as they can if they end up in one
 * place anyway. */
static bool outputs_are_one_file(void) {
    struct stat out, errors;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           out.st_dev == errors.st_dev && out.st_ino == errors.st_ino;
}

Status worker_run(const Arguments *arguments, const WorkerOptions *options) {
    open_standard_descriptors();
    bool merges = has_option(arguments, &json_option) || outputs_are_one_file();
    Keeper keeper = keeper_open(options->queue, arguments);
    SupervisorOptions supervision = {
        .prepare = options->prepare,
        .arguments = arguments,
        .timeout = option_timeout(arguments),
        .kill_after = option_duration(arguments, &kill_after_option, DEFAULT_KILL_AFTER),
        .fails_on = option_fail_on(arguments),
        .outputs = {merges ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO},
        .keeper = keeper.reading,
    };
    Worker worker = {.arguments = arguments, .pool = pool_new(&supervision)};
    ConsumerOptions consuming = {
        .queue = options->queue,
        .capacity = options->jobs,
        .lease = options->lease,
        .fd = pool_fd(worker.pool),
        .keeper = &keeper,
        .context = &worker,
        .deliver = start_run,
        .on_first_connection = options->on_first_connection,
        .on_readable = finish_runs,
        .on_child = reap_children,
        .on_impatience = stop_runs,
        .on_lost = stop_lost_run,
        .on_overrun = log_overrun,
    };
    Status status = consumer_run(arguments, &consuming);
    pool_free(worker.pool);
    keeper_close(&keeper);
    clearerr(stdout); /* a failure has been reported */
    return status;
}
