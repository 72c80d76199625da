#include <cstdio>
#include <exception>
#include <new>

#include "command_line.hpp"
#include "render/page.hpp"
#include "support/interrupt.hpp"

int main(int count, char** arguments) {
    pbufkit::app::catch_interrupts();
    try {
        return pbufkit::app::run_command_line(count, arguments);
    } catch (const std::bad_alloc&) {
        (void)std::fputs("pbufkit: this computer has too little memory for that. Give smaller sizes.\n",
                         stderr);
    } catch (const std::exception& error) {
        // Ctrl-C makes reads and child processes fail, and those failures are not the cause.
        const std::string message =
            pbufkit::app::is_interrupted ? pbufkit::app::interruption().what() : error.what();
        (void)std::fprintf(stderr, "pbufkit: %s\n", pbufkit::app::printable(message).c_str());
    }
    return pbufkit::app::status::failed;
}
