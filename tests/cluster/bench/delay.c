/* tqd-delay FROM TO MICROSECONDS: relays one loopback port to another, that much later each way. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cluster/clock.h"

#define CHUNKS 256

typedef struct Chunk {
    Micros due;
    ssize_t length;
    char bytes[64 * 1024];
} Chunk;

static _Noreturn void relay(int from, int to, Micros delay) {
    static Chunk chunks[CHUNKS];
    prctl(PR_SET_TIMERSLACK, 1);
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (size_t sent = 0, received = 0;;) {
        const Chunk *oldest = &chunks[sent % CHUNKS];
        Micros wait = sent < received ? MAX(oldest->due - clock_now(), 0) : SECOND / 2;
        struct pollfd input = {received - sent < CHUNKS ? from : -1, POLLIN, 0};
        if (wait == 0) {
            if (oldest->length <= 0 || write(to, oldest->bytes, (size_t)oldest->length) < 0)
                break;
            if (++sent == received)
                sent = received = 0;
        } else if (ppoll(&input, 1, &(struct timespec){0, (long)wait * 1000}, NULL) > 0) {
            Chunk *chunk = &chunks[received++ % CHUNKS];
            chunk->length = read(from, chunk->bytes, sizeof chunk->bytes);
            chunk->due = clock_now() + delay;
        }
    }
    shutdown(to, SHUT_WR);
    _exit(EXIT_SUCCESS);
}

static struct sockaddr_in loopback(const char *port) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)atoi(port)),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int main(int argc, char **argv) {
    if (argc != 4)
        return EXIT_FAILURE;
    struct sockaddr_in front = loopback(argv[1]), back = loopback(argv[2]);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&front, sizeof front) < 0 || listen(listener, 128) < 0)
        return EXIT_FAILURE;
    signal(SIGCHLD, SIG_IGN);
    for (int client; (client = accept(listener, NULL, NULL)) >= 0;) {
        int server = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(server, (struct sockaddr *)&back, sizeof back) == 0) {
            if (fork() == 0)
                relay(client, server, atoi(argv[3]));
            if (fork() == 0)
                relay(server, client, atoi(argv[3]));
        }
        close(client);
        close(server);
    }
    return EXIT_FAILURE;
}
