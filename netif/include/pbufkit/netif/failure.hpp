#pragma once

#include <stdexcept>
#include <string>

namespace pbufkit::netif {

/// Something that the user can put right. The message names the cause and the remedy.
class Failure : public std::runtime_error {
public:
    Failure(const std::string& cause, const std::string& remedy)
        : std::runtime_error(cause + ". " + remedy + ".") {}
};

}  // namespace pbufkit::netif
