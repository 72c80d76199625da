#pragma once

#include <cerrno>
#include <system_error>

#include "pbufkit/netif/failure.hpp"

namespace pbufkit::detail {

inline std::string describe_errno(int number = errno) { return std::generic_category().message(number); }

inline netif::Failure write_failure(const std::string& path, int number = errno) {
    return {"cannot write " + path + ": " + describe_errno(number),
            number == ENOSPC ? "Free some space, or write somewhere else"
                             : "Name a file in a folder that exists and that you may write to"};
}

}  // namespace pbufkit::detail
