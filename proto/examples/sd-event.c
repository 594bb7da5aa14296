/* Ticks three times inside an sd-event loop.
 * cc sd-event.c $(pkg-config --cflags --libs libtq libsystemd) */
#include <stdio.h>
#include <string.h>
#include <systemd/sd-event.h>
#include <tq.h>

static void on_tick(TqClient *client, TqTimerId timer, const TqMessage *event, void *loop) {
    static int ticks;
    (void)event;

    printf("tick %d\n", ++ticks);
    if (ticks == 3) {
        tq_cancel(client, timer);
        sd_event_exit(loop, 0);
    }
}

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *client) {
    (void)fd, (void)events;

    int result = tq_dispatch(client, 0);
    return result < 0 ? sd_event_exit(sd_event_source_get_event(source), result) : 0;
}

static int run(sd_event *loop, TqClient *client) {
    int fd = tq_get_fd(client);
    int result = fd < 0 ? fd : sd_event_add_io(loop, NULL, fd, EPOLLIN, on_ready, client);
    if (result >= 0)
        result = tq_run_every(client, 100 * TQ_MSEC, on_tick, loop, NULL);
    return result < 0 ? result : sd_event_loop(loop);
}

int main(void) {
    sd_event *loop = NULL;
    TqClient *client = NULL;

    int result = sd_event_new(&loop);
    if (result >= 0)
        result = tq_connect(NULL, &client);
    if (result >= 0)
        result = run(loop, client);
    if (result < 0)
        fprintf(stderr, "sd-event: %s\n", strerror(-result));

    sd_event_unref(loop);
    tq_close(client);
    return result < 0;
}
