/*
 * A workload through libtq. Names, payloads and times in words are made before the clock starts;
 * building each request and reading its reply are the library's work, and are timed.
 */
#pragma once

#include "client.h"
#include "libtq/tq.h"

typedef struct Library {
    Server *server;
    Context context;
    TqClient **connections; /* timer t belongs to connection t % count */
    size_t count;
    size_t population;
    size_t expiries;
} Library;

void library_open(Library *library, Server *server, Shape shape, size_t count);
void library_close(Library *library);

/* As client_run(). With a batch above 1 the requests have no callbacks, so libtq merges them. */
double library_run(Library *library, Operation operation, size_t count, Pace pace);
