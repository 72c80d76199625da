#include "support/interrupt.hpp"

#include <csignal>

namespace pbufkit::app {

void catch_interrupts() {
    struct sigaction action {};  // Without SA_RESTART, so that a wait for standard input ends too.
    action.sa_handler = [](int /*number*/) { is_interrupted = true; };
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction before {};
        sigaction(number, nullptr, &before);
        if (number != SIGHUP || before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
    }
    (void)std::signal(SIGXFSZ, [](int /*number*/) {});  // The write then fails, and is reported.
}

Failure interruption() { return {"it was interrupted", "Run it again, and let it finish"}; }

}  // namespace pbufkit::app
