#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace pbufkit::netif {

/// Something that the user can put right. The message names the cause and the remedy.
class Failure : public std::runtime_error {
public:
    Failure(const std::string& cause, const std::string& remedy)
        : std::runtime_error(cause + ". " + remedy + ".") {}
};

inline std::string describe_errno(int number = errno) { return std::generic_category().message(number); }

inline Failure write_failure(const std::string& path, int number = errno) {
    return {"cannot write " + path + ": " + describe_errno(number),
            number == ENOSPC ? "Free some space, or write somewhere else"
                             : "Name a file in a folder that exists and that you may write to"};
}

}  // namespace pbufkit::netif
