/* The Node and Python packages, beside each language's usual job queue on Redis. */
#include "bench.h"
#include "external.h"
#include "sections.h"
#include "server.h"

/* The program gets one argument of its own, then the system's name and its socket. */
static void race(const char *program, const char *argument, const char *peer) {
    for (size_t i = 0; i < 2; i++) {
        Server server = {.product = turn(i, 2) ? REDIS : TQD, .durable = true};
        if (!product_is_wanted(server.product))
            continue;
        server_start(&server);
        const char *system = server.product == TQD ? "tqd" : peer;
        record_from((Launch){.arguments = ARGUMENTS(program, argument, system, server.socket)});
        server_stop(&server);
    }
}

SECTION(node, .place = 50, .title = "From Node",
        .method = "One process, 200-byte payloads, and a sync before each confirmation on both "
                  "sides. BullMQ has a Unix socket with auto-pipelining and bulks of 500, and "
                  "removes finished jobs; its Redis has `hz 500`. "
                  "Both workers have a concurrency of 256. Lateness is of "
                  "300 jobs that are due 3 ms apart, from the deadline to the handler.") {
    race(SOURCE_DIR "/tests/node/bench/run", BUILD_DIR "/node-bench", "bullmq");
}

SECTION(python, .place = 51, .title = "From Python",
        .method = "200-byte payloads, and a sync before each confirmation on both sides. RQ uses a "
                  "Unix socket, hiredis and `enqueue_many`, keeps no results, and has two "
                  "`SimpleWorker` processes for each core. tqd has one, with a prefetch of 256.") {
    race("/usr/bin/python3", SOURCE_DIR "/tests/python/bench.py", "rq");
}
