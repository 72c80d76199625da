#include <cstdio>
#include <exception>
#include <new>

#include "cli/commands.hpp"
#include "report/page.hpp"

int main(int count, char** arguments) {
    try {
        return pbufkit::app::run_command_line(count, arguments);
    } catch (const std::bad_alloc&) {
        (void)std::fputs("pbufkit: this computer has too little memory for that. Give smaller sizes.\n",
                         stderr);
    } catch (const std::exception& error) {
        (void)std::fprintf(stderr, "pbufkit: %s\n", pbufkit::app::printable(error.what()).c_str());
    }
    return pbufkit::app::status::failed;
}
