/* libtq from C++, with lambdas as callbacks and smart pointers as owners. */
#include <iostream>
#include <memory>
#include <string>

#include "libtq/tq.h"

int main() {
    TqClient *connected = nullptr;
    if (tq_connect(nullptr, &connected) < 0)
        return 1;
    std::unique_ptr<TqClient, decltype(&tq_close)> client(connected, tq_close);
    std::unique_ptr<TqRequest, decltype(&tq_request_free)> request(tq_request_new("schedule"),
                                                                   tq_request_free);
    tq_request_set_micros(request.get(), "after", 10 * TQ_MSEC);
    tq_request_set_string(request.get(), "data", "from C++");

    std::string received;
    auto keep = [](TqClient *self, TqTimerId, const TqMessage *event, void *text) {
        *static_cast<std::string *>(text) = tq_message_get_string(event, "data", nullptr);
        tq_quit(self);
    };
    if (tq_run(client.get(), request.get(), keep, &received, nullptr) < 0 ||
        tq_loop(client.get()) < 0)
        return 1;
    std::cout << received << '\n';
}
