/* A user's program, built from the installed files alone. It succeeds once a timer has fired. */
#include <tq.h>

static void on_expiry(TqClient *client, TqTimerId timer, const TqMessage *event, void *userdata) {
    (void)timer;
    (void)event;
    *(bool *)userdata = true;
    tq_quit(client);
}

int main(void) {
    TqClient *client = NULL;
    bool fired = false;
    if (tq_connect(NULL, &client) == 0 &&
        tq_run_after(client, TQ_MSEC, on_expiry, &fired, NULL) >= 0)
        tq_loop(client);
    tq_close(client);
    return fired ? 0 : 1;
}
